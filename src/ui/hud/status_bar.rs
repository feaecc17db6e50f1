//! The status bar, and the items that plugins add to it.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::wrap_text;
use crate::{
    canvas::{Rgb, Screen},
    engine::{Bindings, GameSystems, Phase, Redraw, Run},
    ui::theme::{GOLD, MUTED_TEXT, PANEL_BACKGROUND},
};

pub fn plugin(app: &mut App) {
    app.init_resource::<VisibleStatusItems>()
        .add_systems(Update, collect_status_items.in_set(GameSystems::Watch));
}

/// A component that adds text to the status bar, after the mode's fields. On an entity that belongs
/// to a mode, it is shown only in that mode.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct StatusItem {
    /// The item's text, in which `{name}` expands to the key of the action `name`. An item with
    /// empty text is omitted.
    pub text: String,
    /// The foreground colour of the text.
    pub ink: Rgb,
}

/// A copy of the enabled [`StatusItem`]s, used to draw them and to detect changes.
#[derive(Resource, Default)]
struct VisibleStatusItems(Vec<StatusItem>);

fn collect_status_items(
    items: Query<&StatusItem>,
    mut visible_items: ResMut<VisibleStatusItems>,
    mut redraw: ResMut<Redraw>,
) {
    if !items.iter().eq(&visible_items.0) {
        visible_items.0 = items.iter().cloned().collect();
        redraw.request();
    }
}

/// A system parameter that draws the bottom row of the screen: a mode's status fields and key
/// hints.
#[derive(SystemParam)]
pub struct StatusBar<'w> {
    /// The screen, for drawing the rest of the HUD.
    pub screen: ResMut<'w, Screen>,
    bindings: Res<'w, Bindings>,
    run: Res<'w, Run>,
    items: Res<'w, VisibleStatusItems>,
    phase: Res<'w, State<Phase>>,
}

impl StatusBar<'_> {
    /// Draws the (text, colour) `fields` on the left. On the right, draws as many `hints` as fit
    /// before the help and pause hints. In a hint, `{name}` expands to the key of the action
    /// `name`.
    pub fn draw(&mut self, fields: &[(&str, Rgb)], hints: &[&str]) {
        let size = self.screen.size();
        let mut cursor = IVec2::new(0, size.y - 1);
        self.screen.fill_rect(cursor, size.with_y(1), PANEL_BACKGROUND);
        let expand_keys =
            |text: &str| self.bindings.expand_key_placeholders(Some(self.run.mode), text);
        let mut print_field = |text: &str, foreground| {
            if !text.is_empty() {
                cursor = self.screen.print(cursor + IVec2::X, text, foreground, PANEL_BACKGROUND);
                cursor.x += 1;
            }
        };
        for &(text, foreground) in fields {
            print_field(text, foreground);
        }
        for item in &self.items.0 {
            print_field(&expand_keys(&item.text), item.ink);
        }
        // Menus and replays draw separate key hints.
        if *self.phase != Phase::Playing || self.run.is_replay() {
            return;
        }
        let mut free_columns = size.x - cursor.x;
        let mut fit_hint = |hint: &&str| {
            let hint = expand_keys(hint);
            free_columns -= hint.chars().count() as i32 + 2;
            (free_columns >= 0).then_some(hint)
        };
        let standard_hints: Vec<_> =
            ["{keys} keys", "{pause} menu"].iter().filter_map(&mut fit_hint).collect();
        let line =
            hints.iter().filter_map(fit_hint).chain(standard_hints).collect::<Vec<_>>().join("  ");
        self.screen.print(
            cursor.with_x(size.x - 1 - line.chars().count() as i32),
            &line,
            MUTED_TEXT,
            PANEL_BACKGROUND,
        );
    }

    /// Draws `text` centred and wrapped, starting at row `y`, with `{name}` placeholders expanded
    /// as in [`StatusBar::draw`]. Draws nothing once the run is over.
    pub fn draw_banner(&mut self, y: i32, text: &str) {
        if self.run.is_over() {
            return;
        }
        let text = self.bindings.expand_key_placeholders(Some(self.run.mode), text);
        for (y, line) in (y..).zip(wrap_text(&text, self.screen.size().x - 6)) {
            self.screen.print_centred_text(y, &format!(" {line} "), GOLD, PANEL_BACKGROUND);
        }
    }
}
