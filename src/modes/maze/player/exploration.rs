//! Fog of war: tracks the cells that the player has seen, for the map.

use std::{f32::consts::TAU, mem};

use bevy::prelude::*;
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::health::LastHit;
use crate::{
    engine::{Actions, GameSystems, RegisterSaved, Run},
    modes::maze::{MODE, MazeSystems, Player, combat::damage::PlayerDamageSystems, controls::MAP},
    world::{Body, GridRay, Level},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        (toggle_map, reveal_visible_cells)
            .chain()
            .in_set(MazeSystems::Act)
            .in_set(ExplorationSystems)
            .after(PlayerDamageSystems),
    )
    .add_systems(
        Update,
        reveal_visible_cells
            .in_set(MODE.set(GameSystems::Watch))
            .run_if(resource_exists_and_changed::<Level>),
    )
    .register_saved(MODE)
    .resource_as("explored", SavedExploration::from_state, SavedExploration::restore_state);
}

/// Maximum distance from the player at which cells are revealed, in cells.
const REVEAL_RADIUS: f32 = 14.0;
const REVEAL_RAY_COUNT: u32 = 240;

/// The systems that update [`ExplorationState`] on each tick.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ExplorationSystems;

/// The set of explored cells, and whether the full-screen map is open.
#[derive(Resource)]
pub(crate) struct ExplorationState {
    /// One bit per cell, in row-major order.
    explored_cells: FixedBitSet,
    /// Cache key of the last visibility scan: the player's cell and the number of unblocked cells
    /// around it.
    last_scan_key: Option<(IVec2, usize)>,
    pub is_map_open: bool,
}

impl ExplorationState {
    pub fn new(level: &Level) -> Self {
        Self {
            explored_cells: FixedBitSet::with_capacity(level.size().element_product() as usize),
            last_scan_key: None,
            is_map_open: false,
        }
    }

    pub fn is_explored(&self, level: &Level, cell: IVec2) -> bool {
        level.compute_cell_index(cell).is_some_and(|index| self.explored_cells[index])
    }
}

/// The serialised form of [`ExplorationState`].
#[derive(Serialize, Deserialize)]
struct SavedExploration {
    /// The row-major index of each explored cell.
    #[serde(rename = "seen")]
    explored_indices: Vec<usize>,
    #[serde(rename = "from")]
    last_scan_key: Option<(IVec2, usize)>,
    #[serde(rename = "map_is_open")]
    is_map_open: bool,
}

impl SavedExploration {
    fn from_state(state: &ExplorationState) -> Self {
        Self {
            explored_indices: state.explored_cells.ones().collect(),
            last_scan_key: state.last_scan_key,
            is_map_open: state.is_map_open,
        }
    }

    fn restore_state(self, state: &mut ExplorationState) -> Result {
        let cell_count = state.explored_cells.len();
        if let Some(index) = self.explored_indices.iter().find(|&&index| index >= cell_count) {
            let message = format!("cell index {index} is out of bounds for {cell_count} cells");
            return Err(message.into());
        }
        state.explored_cells.extend(self.explored_indices);
        state.last_scan_key = self.last_scan_key;
        state.is_map_open = self.is_map_open;
        Ok(())
    }
}

/// Toggles the full-screen map on [`MAP`]. The map does not pause the game, so a hit closes it.
fn toggle_map(
    actions: Res<Actions>,
    run: Res<Run>,
    last_hit: Option<Single<&LastHit>>,
    mut state: ResMut<ExplorationState>,
) {
    let was_hit_last_tick = last_hit.is_some_and(|hit| hit.tick + 1 == run.tick);
    state.is_map_open = (state.is_map_open && !was_hit_last_tick) ^ actions.pressed(MAP);
}

fn reveal_visible_cells(
    level: Res<Level>,
    player: Single<&Body, With<Player>>,
    mut state: ResMut<ExplorationState>,
    mut last_revision: Local<u32>,
) {
    // Rescan only if the player's cell, a nearby door or the level geometry has changed.
    let cell = Level::cell_at(player.position);
    let unblocked_count =
        Level::iter_cells_around(cell, 2).filter(|&neighbour| !level.is_blocked(neighbour)).count();
    let scan_key = Some((cell, unblocked_count));
    let is_same_revision = mem::replace(&mut *last_revision, level.revision()) == level.revision();
    if is_same_revision && state.last_scan_key == scan_key {
        return;
    }
    state.last_scan_key = scan_key;
    for ray_index in 0..REVEAL_RAY_COUNT {
        let direction = Vec2::from_angle(ray_index as f32 / REVEAL_RAY_COUNT as f32 * TAU);
        let mut ray = GridRay::new(cell.as_vec2() + 0.5, direction);
        while let Some(index) =
            level.compute_cell_index(ray.cell).filter(|_| ray.distance < REVEAL_RADIUS)
        {
            state.explored_cells.insert(index);
            if level.is_opaque(ray.cell) {
                break;
            }
            ray.advance_to_next_cell();
        }
    }
}
