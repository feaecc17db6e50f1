//! Hero colour schemes, unlocked with missions and coins. Loaded from `assets/colours.toml` and
//! from packs.

use bevy::prelude::*;
use serde::Deserialize;

use super::{missions::MissionRegistry, progress::RunnerProgress, progress_store::ProgressStore};
use crate::{
    canvas::Rgb,
    content::{ContentKind, Registry},
    engine::Notice,
    formats::Gallery,
    modes::runner::{MODE, choices::format_title},
    packs::{PackReader, RegisterPackContent},
    ui::{MenuRow, MenuSection, RegisterPage},
};

pub(super) fn plugin(app: &mut App) {
    app.register_registry(HeroColourRegistry::default(), load_colours)
        .register_rows(MenuSection::list_mode_sections(MODE), list_colours_submenu_rows);
}

fn list_colours_submenu_rows() -> Vec<MenuRow> {
    vec![MenuRow::new("Colours").with_submenu(build_colours_page)]
}

/// An unlockable palette swap for the hero's sprites.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct HeroColourScheme {
    name: String,
    /// The number of completed missions required to unlock the colour.
    #[serde(rename = "missions")]
    required_mission_count: usize,
    #[serde(rename = "coins")]
    coin_cost: u32,
    /// `[original, replacement]` colour pairs applied to the hero's sprites.
    #[serde(rename = "swap")]
    palette_swaps: Vec<[Rgb; 2]>,
}

impl ContentKind for HeroColourScheme {
    const TYPE_NAME: &str = "colour";

    fn name(&self) -> &str {
        &self.name
    }
}

pub(crate) type HeroColourRegistry = Registry<HeroColourScheme>;

impl HeroColourScheme {
    pub fn remap_colour(&self, colour: Rgb) -> Rgb {
        self.palette_swaps.iter().find(|[old, _]| *old == colour).map_or(colour, |&[_, new]| new)
    }

    /// Returns `true` if the colour is unlocked, affordable, not the default and not yet purchased.
    pub fn is_newly_available(&self, progress: &RunnerProgress) -> bool {
        let is_unlockable = progress.completed_missions.len() >= self.required_mission_count
            && progress.coins >= self.coin_cost;
        is_unlockable
            && !self.palette_swaps.is_empty()
            && !progress.purchased_colours.contains(&self.name)
    }

    /// Returns the cost in coins, which is 0 if the colour is already purchased.
    fn compute_price(&self, progress: &RunnerProgress) -> u32 {
        if progress.purchased_colours.contains(&self.name) { 0 } else { self.coin_cost }
    }
}

fn load_colours(colours: &mut HeroColourRegistry, pack: &mut PackReader, world: &World) {
    let hero_frame = world.resource::<Gallery>().get("hero_run").frame(0);
    let iter_pixels = || (0..hero_frame.size.x).flat_map(|x| hero_frame.column(x));
    pack.read_entries("colours.toml", colours, |colour, entry| {
        entry.validate_range(
            "missions",
            colour.required_mission_count,
            0..=world.resource::<MissionRegistry>().iter_names().count(),
        );
        for &[old, _] in &colour.palette_swaps {
            if !iter_pixels().any(|pixel| pixel.colour() == old) {
                entry.report_error(
                    "swap",
                    format!("sprite `hero_run` does not contain the colour #{:06x}", old.0),
                );
            }
        }
    });
}

fn build_colours_page(
    colours: Res<HeroColourRegistry>,
    progress: Res<RunnerProgress>,
) -> Vec<MenuRow> {
    let selected = colours.find_by_name(&progress.colour).or(colours.iter().next());
    let create_row = |colour: &std::sync::Arc<HeroColourScheme>| {
        let row = MenuRow::new(format_title(&colour.name));
        let row_colour = colour.clone();
        let value = match colour.compute_price(&progress) {
            _ if progress.completed_missions.len() < colour.required_mission_count => {
                return row.with_value(format!("after {} missions", colour.required_mission_count));
            }
            _ if selected.is_some_and(|selected| selected.name == colour.name) => {
                "selected".to_owned()
            }
            0 => String::new(),
            price => format!("{price} coins"),
        };
        row.with_value(value)
            .on_pick(move |store: ProgressStore| purchase_and_select_colour(&row_colour, store))
    };
    let balance_row = MenuRow::new("Balance").with_value(format!("{} coins", progress.coins));
    [balance_row, MenuRow::new("")].into_iter().chain(colours.iter().map(create_row)).collect()
}

/// Purchases `colour` if necessary and selects it. Shows a notice if the coin balance is too low.
fn purchase_and_select_colour(colour: &HeroColourScheme, mut store: ProgressStore) {
    store.update_progress(|progress| {
        if let Some(remaining_coins) = progress.coins.checked_sub(colour.compute_price(progress)) {
            progress.coins = remaining_coins;
            progress.colour = colour.name.clone();
            progress.purchased_colours.insert(colour.name.clone());
        }
    });
    if let shortfall @ 1.. =
        colour.compute_price(&store.progress).saturating_sub(store.progress.coins)
    {
        store.notices.write(Notice::Info(format!("Not enough coins: {shortfall} more needed")));
    }
}
