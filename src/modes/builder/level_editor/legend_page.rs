//! The Legend page, which edits the legend entry of the selected symbol.

use bevy::prelude::*;
use serde_json::{Value, json};

use super::{
    edit_requests::{HeaderSection, LevelEditRequest},
    menu_rows::{bind_edit_on_pick, bind_edit_on_step},
};
use crate::{
    formats::Gallery,
    modes::builder::{
        MODE,
        document::edited_level::{EditedLevel, describe_tile},
        tools::hotbar::Hotbar,
    },
    ui::{MenuRow, MenuSection, RegisterPage},
    world::{DoorType, LightSource, ThingKinds, Tile},
};

pub(super) fn plugin(app: &mut App) {
    app.register_rows([MenuSection::PAUSE.for_mode(MODE)], list_legend_link);
}

fn list_legend_link(_: If<Res<EditedLevel>>) -> Vec<MenuRow> {
    vec![MenuRow::new(PAGE_TITLE).with_submenu(build_legend_page)]
}

pub(super) const PAGE_TITLE: &str = "Legend";
const HEIGHT_STEP_CELLS: f64 = 0.25;
const DEFAULT_LIGHT_RADIUS_CELLS: f32 = 5.0;
const LIGHT_COLOUR_PRESETS: [(&str, &str); 6] = [
    ("warm", "#ffb060"),
    ("white", "#ffffff"),
    ("red", "#ff4030"),
    ("green", "#70ff80"),
    ("blue", "#60a0ff"),
    ("violet", "#c070ff"),
];

pub(super) fn build_legend_page(
    edited_level: Res<EditedLevel>,
    hotbar: Res<Hotbar>,
    gallery: Res<Gallery>,
    thing_kinds: Res<ThingKinds>,
) -> Vec<MenuRow> {
    let symbol = edited_level.get_symbol_for_block(hotbar.selected().block);
    let tile = edited_level.level.find_legend_tile(symbol);
    let section = HeaderSection::Legend(symbol);
    let cell_count = edited_level.level.cells_with(|tile| tile.symbol == symbol).count();
    let duplicate_row = MenuRow::new("Duplicate character")
        .with_description("Adds a copy that you can edit and place.");
    let mut rows = vec![
        MenuRow::new(format!("{symbol} {}", describe_tile(tile)))
            .with_value(format!("in {cell_count} cells")),
        bind_edit_on_pick(duplicate_row, LevelEditRequest::DuplicateSymbol(symbol)),
    ];
    let build_texture_row = |label, key, current_name: &str| {
        section.build_name_list_row(label, key, current_name, gallery.list_texture_names())
    };
    if tile.solid {
        rows.extend([
            build_texture_row("Texture", "wall", &tile.side_texture),
            build_height_row(section, "Outdoor height", "height", tile.height),
            section.build_text_row(
                "Wall text",
                "words",
                tile.wall_text.as_deref(),
                "Type the text to show on the wall.",
            ),
        ]);
    } else {
        rows.extend([
            build_texture_row("Floor texture", "floor_texture", &tile.floor_texture),
            build_texture_row("Ceiling texture", "ceiling_texture", &tile.ceiling_texture),
            build_texture_row("Side texture", "side_texture", &tile.side_texture),
        ]);
        rows.extend(build_geometry_rows(section, tile));
        rows.extend(build_content_rows(section, tile, &thing_kinds));
    }
    rows.extend(build_signal_rows(section, tile));
    rows
}

fn build_height_row(
    section: HeaderSection,
    label: &str,
    key: &'static str,
    current_height: f32,
) -> MenuRow {
    section.build_number_row(label, key, current_height, HEIGHT_STEP_CELLS, -16.0..=16.0)
}

/// Returns a row that shows `is_enabled`, and writes `toggled_values` to `section` when picked.
fn build_toggle_row(
    section: HeaderSection,
    label: &str,
    is_enabled: bool,
    toggled_values: Value,
) -> MenuRow {
    bind_edit_on_pick(
        MenuRow::new(label).with_value(if is_enabled { "yes" } else { "no" }),
        LevelEditRequest::SetHeaderValues(section, toggled_values),
    )
}

fn build_geometry_rows(section: HeaderSection, tile: &Tile) -> Vec<MenuRow> {
    let has_sky = tile.ceiling.is_infinite();
    let floor_row = build_height_row(section, "Floor height", "floor", tile.floor)
        .with_description("A player walks up 0.25, and jumps up 0.75.");
    let ceiling_row = build_height_row(section, "Ceiling height", "ceiling", tile.ceiling)
        .with_description("A player needs 0.75 above the floor.");
    let toggled_values = json!({ "sky": !has_sky, "ceiling": null });
    let sky_row = build_toggle_row(section, "Open to the sky", has_sky, toggled_values);
    [floor_row].into_iter().chain((!has_sky).then_some(ceiling_row)).chain([sky_row]).collect()
}

fn build_content_rows(
    section: HeaderSection,
    tile: &Tile,
    thing_kinds: &ThingKinds,
) -> Vec<MenuRow> {
    let thing_name = tile.thing.as_ref().map_or("none", |kind| &kind.name);
    let door_name = match tile.door {
        None => "none".to_owned(),
        Some(DoorType::Plain) => "plain".to_owned(),
        Some(DoorType::Secret) => "secret".to_owned(),
        Some(DoorType::Locked(key)) => key.to_string(),
    };
    let radius = tile.light.map_or(DEFAULT_LIGHT_RADIUS_CELLS, |light| light.radius);
    let light_options = LIGHT_COLOUR_PRESETS
        .map(|(name, colour)| (name, json!({ "colour": colour, "radius": radius })));
    let light_label = tile.light.map_or("none".to_owned(), |light| light.colour.into());
    let mut rows = vec![
        section.build_name_list_row(
            "Thing",
            "thing",
            thing_name,
            thing_kinds.iter().map(|kind| kind.name.as_str()),
        ),
        section.build_name_list_row(
            "Door",
            "door",
            &door_name,
            ["plain", "secret", "red", "blue", "gold"],
        ),
        section.build_value_list_row("Light", "light", &light_label, light_options),
    ];
    rows.extend(tile.light.map(|light| {
        let row = MenuRow::new("Light radius").with_value(radius.to_string());
        bind_edit_on_step(row, move |step_count| {
            let radius = (radius + step_count as f32).clamp(1.0, LightSource::MAX_RADIUS);
            let values = json!({ "light": LightSource { radius, ..light } });
            LevelEditRequest::SetHeaderValues(section, values)
        })
    }));
    let destination_symbol = tile.triggers.teleport.map(|teleport| teleport.symbol.to_string());
    rows.extend([
        section.build_text_row(
            "Sign",
            "sign",
            tile.sign_text.as_deref(),
            "Type the message to show a player on this cell.",
        ),
        section
            .build_number_row("Hazard", "hazard", tile.damage_per_second as f32, 6.0, 0.0..=996.0)
            .with_description("Damage per second."),
        build_toggle_row(
            section,
            "Checkpoint",
            tile.is_checkpoint,
            json!({ "checkpoint": !tile.is_checkpoint }),
        ),
        section.build_text_row(
            "Teleports to",
            "teleport",
            destination_symbol.as_deref(),
            "Type the destination cell's unique character.",
        ),
    ]);
    rows
}

/// Returns the rows for the existing signals of `tile`. New connections come from the wire tool.
fn build_signal_rows(section: HeaderSection, tile: &Tile) -> Vec<MenuRow> {
    let triggers = &tile.triggers;
    let output_row = triggers.output_signal.map(|signal| {
        section.build_text_row("Sends", "sends", Some(&signal), "Type the name of the signal.")
    });
    let transition_rows = triggers.signal_transitions.iter().map(|(signal, new_symbol)| {
        MenuRow::new(format!("On {signal}")).with_value(format!("becomes {new_symbol}"))
    });
    let delay_row = (!triggers.signal_transitions.is_empty()).then(|| {
        section
            .build_number_row("Delay", "delay", triggers.delay_seconds, 0.5, 0.0..=3600.0)
            .with_description("In seconds, from the signal.")
    });
    output_row.into_iter().chain(transition_rows).chain(delay_row).collect()
}
