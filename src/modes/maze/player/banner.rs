//! The HUD message line, which shows gameplay notifications and sign text.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::exploration::ExplorationSystems;
use crate::{
    engine::{RegisterSaved, Run},
    modes::maze::{MODE, MazeSystems, Player},
    world::{Body, Level},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(FixedUpdate, show_sign_text.in_set(MazeSystems::Act).after(ExplorationSystems))
        .register_saved(MODE)
        .resource::<Banner>("banner");
}

const BASE_DURATION_TICKS: u32 = 80;
const DURATION_TICKS_PER_BYTE: u32 = 2;
/// Text beyond this length does not extend the duration.
const MAX_TIMED_BYTES: usize = 200;

/// Resource that holds the current one-line HUD message.
///
/// A `{name}` placeholder in the text is replaced by the key bound to the action `name`.
#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Banner {
    pub(crate) text: String,
    #[serde(rename = "until")]
    pub(crate) expiry_tick: u32,
    /// Whether sign text is suppressed until `expiry_tick`.
    #[serde(default, rename = "outlasts_signs")]
    has_priority_over_signs: bool,
}

impl Banner {
    /// Creates a banner that shows `text` from `current_tick`, for a duration that increases with
    /// the length of `text`.
    pub fn new(text: &str, current_tick: u32) -> Self {
        let reading_ticks = DURATION_TICKS_PER_BYTE * text.len().min(MAX_TIMED_BYTES) as u32;
        let expiry_tick = current_tick + BASE_DURATION_TICKS + reading_ticks;
        Self { text: text.to_owned(), expiry_tick, has_priority_over_signs: false }
    }

    /// Prevents sign text from replacing this banner before it expires.
    pub(crate) fn with_priority_over_signs(self) -> Self {
        Self { has_priority_over_signs: true, ..self }
    }

    /// Appends `text` if the banner was set on `current_tick`, and replaces the banner otherwise.
    pub(crate) fn append_message(&mut self, text: &str, current_tick: u32) {
        let was_set_this_tick = *self == Self::new(&self.text, current_tick);
        *self = if was_set_this_tick {
            let previous_text = self.text.trim_end_matches(['.', '!']);
            Self::new(&format!("{previous_text}. {text}"), current_tick)
        } else {
            Self::new(text, current_tick)
        };
    }
}

/// Shows the sign text of the player's tile, unless a banner with priority is still displayed.
pub(crate) fn show_sign_text(
    run: Res<Run>,
    level: Res<Level>,
    player: Single<&Body, With<Player>>,
    mut banner: ResMut<Banner>,
) {
    let is_suppressed = banner.has_priority_over_signs && run.tick < banner.expiry_tick;
    if let Some(text) = &level.tile_at(player.position).sign_text
        && !is_suppressed
    {
        *banner = Banner::new(text, run.tick);
    }
}
