//! The Level page, which edits the name, size, start heading, par time and atmosphere of a level.

use bevy::prelude::*;
use serde_json::json;

use super::{
    edit_requests::{HeaderSection, LevelEditRequest},
    menu_rows::bind_edit_on_step,
};
use crate::{
    formats::Gallery,
    modes::builder::{MODE, document::edited_level::EditedLevel},
    ui::{MenuRow, MenuSection, RegisterPage},
};

pub(super) fn plugin(app: &mut App) {
    app.register_rows([MenuSection::PAUSE.for_mode(MODE)], list_settings_link);
}

fn list_settings_link(_: If<Res<EditedLevel>>) -> Vec<MenuRow> {
    vec![MenuRow::new("Level").with_submenu(build_settings_page)]
}

/// The label and the outward normal of each edge of the grid.
const GRID_EDGES: [(&str, IVec2); 4] = [
    ("Right edge", IVec2::X),
    ("Bottom edge", IVec2::Y),
    ("Left edge", IVec2::NEG_X),
    ("Top edge", IVec2::NEG_Y),
];
const AMBIENT_LIGHT_PRESETS: [(&str, &str); 5] = [
    ("bright", "#ffffff"),
    ("warm", "#d0b090"),
    ("cold", "#90a8d0"),
    ("dim", "#787078"),
    ("dark", "#38343c"),
];

fn build_settings_page(edited_level: Res<EditedLevel>, gallery: Res<Gallery>) -> Vec<MenuRow> {
    let level = &edited_level.level;
    let atmosphere = &level.atmosphere;
    let build_edge_row = |(label, edge_normal): (&str, IVec2)| {
        let size_label = format!(
            "{} {}",
            level.size().dot(edge_normal.abs()),
            if edge_normal.y == 0 { "wide" } else { "high" }
        );
        let row = MenuRow::new(label)
            .with_value(size_label)
            .with_description("Right adds a row or column of wall, and Left removes one.");
        bind_edit_on_step(row, move |cell_count| LevelEditRequest::ResizeGrid {
            edge_normal,
            cell_count,
        })
    };
    let has_sky = level.find_legend_tile('.').ceiling.is_infinite();
    let ambient_hex = String::from(atmosphere.ambient);
    let ambient_label = AMBIENT_LIGHT_PRESETS
        .iter()
        .find(|(_, colour)| *colour == ambient_hex)
        .map_or(&*ambient_hex, |(name, _)| name);
    let par_seconds = level.par_seconds.unwrap_or(0) as f32;
    let root = HeaderSection::Root;
    let mut rows =
        vec![root.build_text_row("Name", "name", Some(&level.name), "Type the level's name.")];
    rows.extend(GRID_EDGES.map(build_edge_row));
    rows.extend([
        root.build_number_row("Heading", "heading", level.heading, 45.0, 0.0..=315.0)
            .with_description("At the start: 0 is right, and 90 is down."),
        root.build_number_row("Par", "par", par_seconds, 5.0, 0.0..=3600.0)
            .with_description("The target time, in seconds."),
        root.build_name_list_row(
            "Sky",
            "sky",
            if has_sky { &atmosphere.sky } else { "none" },
            gallery.list_sky_names(),
        ),
        root.build_value_list_row(
            "Light",
            "ambient",
            ambient_label,
            AMBIENT_LIGHT_PRESETS.map(|(name, colour)| (name, json!(colour))),
        ),
        HeaderSection::Fog.build_number_row(
            "Fog distance",
            "distance",
            atmosphere.view_distance,
            2.0,
            2.0..=60.0,
        ),
        HeaderSection::Fog.build_text_row(
            "Fog colour",
            "colour",
            Some(&String::from(atmosphere.fog_colour)),
            "Type a colour, as #rrggbb.",
        ),
    ]);
    rows
}
