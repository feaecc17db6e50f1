//! Shows notices at the top of the screen for a few seconds.

use std::time::Duration;

use bevy::prelude::*;

use crate::{
    canvas::Screen,
    engine::{ErrorResolved, GameSystems, Notice, Redraw, RunSwitched},
    ui::{
        MenuStack, MenuSystems,
        hud::wrap_text,
        theme::{PANEL_BACKGROUND, RED, TEXT},
    },
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<VisibleNotices>()
        .add_observer(|_: On<RunSwitched>, mut visible: ResMut<VisibleNotices>| {
            visible.0.retain(|entry| matches!(entry.notice, Notice::Error(_)))
        })
        .add_systems(
            Update,
            update_visible_notices.in_set(GameSystems::Watch).after(MenuSystems::OpenRootPage),
        );
}

const INFO_DURATION: Duration = Duration::from_millis(2500);
const ERROR_DURATION: Duration = Duration::from_secs(9);
const MAX_VISIBLE_NOTICES: usize = 3;

/// The notices on screen, oldest first.
#[derive(Resource, Default)]
pub(super) struct VisibleNotices(Vec<VisibleNotice>);

struct VisibleNotice {
    notice: Notice,
    /// The elapsed real time at which the notice is removed.
    expires_at: Duration,
    /// The menu page that the notice belongs to. Leaving that page removes the notice early.
    page: Option<PageId>,
}

/// Identifies an open menu page by its depth in the stack and the time at which it opened.
type PageId = (usize, Duration);

fn update_visible_notices(
    mut notices: MessageReader<Notice>,
    mut resolutions: MessageReader<ErrorResolved>,
    time: Res<Time<Real>>,
    menu_stack: Res<MenuStack>,
    mut visible: ResMut<VisibleNotices>,
    mut redraw: ResMut<Redraw>,
) {
    let previous_count = visible.0.len();
    // Notices on the title page concern the user's files, so they are not tied to that page.
    let is_on_title = menu_stack.top_menu().is_some_and(|menu| menu.shows_logo);
    let page = menu_stack.opened_at().filter(|_| !is_on_title).map(|time| (menu_stack.len(), time));
    visible.0.retain(|entry| {
        entry.expires_at > time.elapsed() && (entry.page.is_none() || entry.page == page)
    });
    if visible.0.len() != previous_count || !notices.is_empty() {
        redraw.request();
    }
    for notice in notices.read() {
        // A new notice replaces any info notice and any duplicate. Other errors stay until they
        // expire.
        visible
            .0
            .retain(|entry| matches!(entry.notice, Notice::Error(_)) && entry.notice != *notice);
        let duration =
            if matches!(notice, Notice::Error(_)) { ERROR_DURATION } else { INFO_DURATION };
        let expires_at = time.elapsed() + duration;
        visible.0.push(VisibleNotice { notice: notice.clone(), expires_at, page });
    }
    for ErrorResolved(message) in resolutions.read() {
        visible.0.retain(|entry| !matches!(&entry.notice, Notice::Error(text) if text == message));
    }
    let excess_count = visible.0.len().saturating_sub(MAX_VISIBLE_NOTICES);
    visible.0.drain(..excess_count);
}

pub(super) fn draw_notices(visible: Res<VisibleNotices>, mut screen: ResMut<Screen>) {
    let width = screen.size().x - 4;
    let lines = visible.0.iter().flat_map(|entry| {
        let (text, foreground) = match &entry.notice {
            Notice::Info(text) => (text, TEXT),
            Notice::Error(text) => (text, RED),
        };
        wrap_text(text, width).into_iter().map(move |line| (line, foreground))
    });
    for (y, (line, foreground)) in (1..).zip(lines) {
        screen.print_centred_text(y, &format!(" {line} "), foreground, PANEL_BACKGROUND);
    }
}
