//! Traversal rules for cells whose tile can change.

use bevy::prelude::*;

use super::{Body, DoorType, KeyColourSet, Tile};

/// An optimistic bound on the traversability of a cell that can be any of a set of tiles, or at
/// any height between them. It is exact for a set of one tile. Barrier tiles are ignored.
#[derive(Clone, Debug)]
pub(super) struct TraversalBounds {
    lowest_floor: f32,
    highest_floor: f32,
    highest_ceiling: f32,
    /// The `door` of each tile that is not a barrier.
    doors: Vec<Option<DoorType>>,
    /// The destination cell of each tile that is a teleporter.
    pub teleport_targets: Vec<IVec2>,
    /// Whether at least one tile is not a teleporter.
    pub is_crossable: bool,
    /// Whether every tile is a hazard or a pressure plate, which safe routes avoid.
    pub has_cost_penalty: bool,
}

impl TraversalBounds {
    pub fn from_tiles<'a>(tiles: impl IntoIterator<Item = &'a Tile>) -> Self {
        let mut merged = Self {
            lowest_floor: f32::INFINITY,
            highest_floor: f32::NEG_INFINITY,
            highest_ceiling: f32::NEG_INFINITY,
            doors: Vec::new(),
            teleport_targets: Vec::new(),
            is_crossable: false,
            has_cost_penalty: true,
        };
        for tile in tiles.into_iter().filter(|tile| !tile.is_barrier()) {
            merged.lowest_floor = merged.lowest_floor.min(tile.floor);
            merged.highest_floor = merged.highest_floor.max(tile.floor);
            merged.highest_ceiling = merged.highest_ceiling.max(tile.ceiling);
            merged.doors.push(tile.door);
            merged.teleport_targets.extend(tile.triggers.teleport.map(|teleport| teleport.cell));
            merged.is_crossable |= tile.triggers.teleport.is_none();
            merged.has_cost_penalty &= tile.damage_per_second > 0 || tile.plate_signal().is_some();
        }
        merged
    }

    /// Returns whether at least one tile is not a barrier.
    pub fn can_be_entered(&self) -> bool {
        !self.doors.is_empty()
    }

    /// Returns whether a player who holds `keys` can move to `target` in the best case.
    pub fn can_traverse_to(&self, target: &Self, keys: KeyColourSet) -> bool {
        let is_unlocked = |door: &Option<DoorType>| !matches!(door, Some(DoorType::Locked(key)) if !keys.contains_key(*key));
        let step_height = target.lowest_floor - self.highest_floor;
        let ceiling = self.highest_ceiling.min(target.highest_ceiling);
        let clearance = ceiling - self.lowest_floor.max(target.lowest_floor);
        target.doors.iter().any(is_unlocked)
            && step_height <= Body::MAX_CLIMB_HEIGHT + Body::HEIGHT_EPSILON
            && clearance >= Body::HEIGHT - Body::HEIGHT_EPSILON
    }
}
