//! Draws the top page of the menu stack, and the warning for a screen that is too small.

use bevy::prelude::*;

use super::{
    Menu, MenuStack, MenuSystems,
    layout::{HORIZONTAL_PADDING, LOGO_HEIGHT, MenuLayout},
    stack::OpenPage,
};
use crate::{
    canvas::{Picture, Rgb, Screen},
    engine::{GameSystems, ScreenTooSmall, should_draw},
    ui::{
        hud::{draw_panel, wrap_text},
        theme::{GOLD, MUTED_TEXT, PANEL_BACKGROUND, TEXT},
    },
};

pub(super) fn plugin(app: &mut App) {
    let is_game_visible =
        |stack: Res<MenuStack>| stack.top_menu().is_none_or(|menu| menu.background.is_none());
    app.configure_sets(Update, GameSystems::DrawHud.run_if(is_game_visible))
        .add_systems(
            Update,
            draw_or_dim_background
                .after(GameSystems::DrawWorld)
                .before(GameSystems::Glyphs)
                .run_if(should_draw),
        )
        .add_systems(Update, draw_menu.in_set(MenuSystems::Draw));
}

/// The gradient of the logo, from top to bottom.
const LOGO_COLOURS: [Rgb; 2] = [Rgb(0xff_ee9a), Rgb(0xff_6a2a)];

fn draw_or_dim_background(stack: Res<MenuStack>, mut picture: ResMut<Picture>) {
    let Some(menu) = stack.top_menu() else { return };
    let area = picture.area();
    if let Some(art) = &menu.background {
        let frame = art.frame(0);
        let size = frame.size.as_vec2() * (area.size() / frame.size.as_vec2()).max_element();
        let top_left = Vec2::X * (area.width() - size.x) / 2.0;
        picture.fill_rows(|_| PANEL_BACKGROUND);
        picture.draw(frame, Rect::from_corners(top_left, top_left + size));
    } else if menu.dims_game {
        picture.tint(area, PANEL_BACKGROUND, 0.5);
    }
}

fn draw_menu(stack: Res<MenuStack>, too_small: Res<ScreenTooSmall>, mut screen: ResMut<Screen>) {
    if too_small.0 {
        return draw_size_warning(&mut screen);
    }
    let Some(page) = stack.0.last().filter(|page| page.menu.is_visible) else { return };
    let layout = MenuLayout::new(page, screen.size());
    draw_panel_with_labels(&mut screen, &page.menu, &layout);
    for (y, line) in (layout.top_left.y + 2..).zip(&layout.text_lines) {
        screen.print_centred_text(y, line, TEXT, PANEL_BACKGROUND);
    }
    draw_rows(&mut screen, page, &layout);
    if page.menu.shows_logo {
        draw_logo(&mut screen, layout.top_left.y - LOGO_HEIGHT);
    }
}

fn draw_size_warning(screen: &mut Screen) {
    let size = screen.size();
    let min_size = ScreenTooSmall::MIN_SIZE;
    screen.fill_rect(IVec2::ZERO, size, PANEL_BACKGROUND);
    let message = format!(
        "Needs {}x{}. Paused until there is room: this is {}x{}.",
        min_size.x, min_size.y, size.x, size.y
    );
    let lines = wrap_text(&message, size.x);
    for (y, line) in ((size.y - lines.len() as i32).max(0) / 2..).zip(&lines) {
        screen.print_centred_text(y, line, GOLD, PANEL_BACKGROUND);
    }
}

fn draw_panel_with_labels(screen: &mut Screen, menu: &Menu, layout: &MenuLayout) {
    let MenuLayout { top_left, size, first_row_y, ref visible_rows, .. } = *layout;
    draw_panel(screen, top_left, size);
    if !menu.title.is_empty() {
        screen.print_centred_text(
            top_left.y,
            &format!(" {} ", menu.title),
            menu.title_colour,
            PANEL_BACKGROUND,
        );
    }
    screen.print_centred_text(
        top_left.y + size.y - 1,
        &format!(" {} ", menu.hint),
        MUTED_TEXT,
        PANEL_BACKGROUND,
    );
    let mut draw_scroll_hint = |y, text| {
        screen.print(IVec2::new(top_left.x + size.x - 9, y), text, MUTED_TEXT, PANEL_BACKGROUND)
    };
    if visible_rows.start > 0 {
        draw_scroll_hint(first_row_y - 1, "↑ more");
    }
    if visible_rows.end < menu.rows.len() {
        draw_scroll_hint(first_row_y + visible_rows.len() as i32, "↓ more");
    }
}

fn draw_rows(screen: &mut Screen, page: &OpenPage, layout: &MenuLayout) {
    let width = (layout.size.x - HORIZONTAL_PADDING).max(0) as usize;
    for (y, index) in (layout.first_row_y..).zip(layout.visible_rows.clone()) {
        let row = &page.menu.rows[index];
        let (marker, label_colour, value_colour, background) = match row.is_selectable() {
            true if index == page.selected_index => ('>', PANEL_BACKGROUND, PANEL_BACKGROUND, GOLD),
            true => (' ', TEXT, MUTED_TEXT, PANEL_BACKGROUND),
            false => (' ', MUTED_TEXT, TEXT, PANEL_BACKGROUND),
        };
        let value = format!("{:.*} ", width * 2 / 3, row.value);
        let label_width = width.saturating_sub(value.chars().count());
        let label = format!("{marker} {:label_width$.label_width$}", row.label);
        let end =
            screen.print(IVec2::new(layout.top_left.x + 2, y), &label, label_colour, background);
        screen.print(end, &value, value_colour, background);
    }
    if let Some(row) = page.menu.rows.get(page.selected_index) {
        let y = layout.top_left.y + layout.size.y - 2;
        screen.print_centred_text(
            y,
            &format!("{:.width$}", row.description),
            MUTED_TEXT,
            PANEL_BACKGROUND,
        );
    }
}

fn draw_logo(screen: &mut Screen, top: i32) {
    let logo = include_str!("../lettering/logo.txt");
    let width = logo.lines().map(|line| line.chars().count()).max().unwrap_or(0) as i32;
    let top_left = IVec2::new((screen.size().x - width) / 2, top + 1);
    screen.fill_rect(
        top_left - IVec2::new(3, 1),
        IVec2::new(width + 6, LOGO_HEIGHT - 1),
        PANEL_BACKGROUND,
    );
    for (y, line) in (0..).zip(logo.lines()) {
        let foreground = LOGO_COLOURS[0].mix(LOGO_COLOURS[1], y as f32 / 4.0);
        screen.print(top_left + IVec2::Y * y, line, foreground, PANEL_BACKGROUND);
    }
}
