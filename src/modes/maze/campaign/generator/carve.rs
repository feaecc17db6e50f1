//! Writes the rooms, corridors, stairs and upgrade room into the tile grid.

use bevy::prelude::*;
use rand::RngExt;

use super::{
    FloorGenerator, UpgradeOffer,
    layout::{Room, RoomRole},
    text_builder::LegendEntry,
};

/// Height of a ledge above its room's floor, in cells.
const LEDGE_HEIGHT: f32 = 0.5;
/// Depth of a hazard pool below its room's floor, in cells.
pub(super) const HAZARD_POOL_DEPTH: f32 = 0.1;
/// Corridor floor heights are rounded to a multiple of this value, in cells.
const STAIR_STEP_HEIGHT: f32 = 0.25;
const UPGRADE_COLLECTED_SIGNAL: &str = "chosen";

impl FloorGenerator {
    pub(super) fn carve_layout(&mut self) {
        for index in 0..self.rooms.len() {
            self.carve_room(index);
            (0..index).for_each(|other_index| self.connect_rooms(index, other_index));
        }
    }

    /// Writes the floor and lights of the room at `index`, with hazards, ledges or pillars in the
    /// corners of a hall.
    fn carve_room(&mut self, index: usize) {
        let room = &self.rooms[index];
        let corner_tile = match self.rng.random_range(0..4) {
            _ if !room.is_hall() || matches!(room.role, RoomRole::Boss | RoomRole::Treasure) => {
                None
            }
            0 if room.role != RoomRole::Arena => {
                Some(LegendEntry::from_floor_height('~', room.floor_height - HAZARD_POOL_DEPTH))
            }
            1 if room.role != RoomRole::Arena => {
                Some(LegendEntry::from_floor_height('=', room.floor_height + LEDGE_HEIGHT))
            }
            _ => Some(LegendEntry::from_symbol('%')),
        };
        for y in -room.half_size.y..=room.half_size.y {
            for x in -room.half_size.x..=room.half_size.x {
                // Keep the central rows and columns clear, since they connect the doorways.
                let offset = IVec2::new(x, y);
                let tile = corner_tile.clone().filter(|tile| match tile.base_symbol {
                    '%' => offset.abs() == IVec2::splat(2),
                    _ => offset.abs().min_element() >= 2,
                });
                self.grid.set_tile(room.centre + offset, tile.unwrap_or(room.create_floor_tile()));
            }
        }
        let light_offset = room.half_size.with_y(1) * IVec2::new(1, -1);
        let zone_light = if room.zone.is_multiple_of(2) { "torch" } else { "lamp" };
        self.grid.place_thing(room.centre + light_offset, "torch");
        self.grid.place_thing(room.centre - light_offset, zone_light);
    }

    /// Carves a corridor between the adjacent rooms at `index` and `other_index`: always for a tree
    /// edge, and randomly within a zone to create cycles. A wall without a corridor may get a
    /// secret treasure alcove.
    fn connect_rooms(&mut self, index: usize, other_index: usize) {
        let room = &self.rooms[index];
        let other_room = &self.rooms[other_index];
        let direction = other_room.slot - room.slot;
        if direction.length_squared() != 1 {
            return;
        }
        let doorway = room.compute_doorway_cell(direction);
        let floor_tile = LegendEntry::from_floor_height('.', room.floor_height);
        let length =
            (other_room.compute_doorway_cell(-direction) - doorway).abs().max_element() + 1;
        if room.parent_index == Some(other_index)
            || (room.zone == other_room.zone && self.rng.random_bool(0.45))
        {
            for step in 0..length {
                let fraction = (step + 1) as f32 / (length + 1) as f32;
                let height = room.floor_height.lerp(other_room.floor_height, fraction);
                let rounded_height = (height / STAIR_STEP_HEIGHT).round() * STAIR_STEP_HEIGHT;
                let stair_tile = LegendEntry::from_floor_height('.', rounded_height);
                self.grid.set_tile(doorway + direction * step, stair_tile);
            }
            if room.floor_height == other_room.floor_height && self.rng.random_bool(0.7) {
                self.grid.set_tile(doorway + direction, floor_tile.with_property("door", "plain"));
            }
        } else if length >= 4 && self.rng.random_bool(0.4) {
            // The `runes` texture lets the player distinguish the secret door from a wall.
            let door_tile = floor_tile
                .clone()
                .with_property("door", "secret")
                .with_property("side_texture", "runes");
            let treasure_tile = floor_tile.clone().with_property("thing", "treasure");
            let armour_tile = floor_tile.with_property("thing", "armour");
            self.grid.set_tile(doorway, door_tile);
            self.grid.set_tile(doorway + direction, treasure_tile);
            self.grid.set_tile(doorway + direction * 2, armour_tile);
        }
    }

    /// Places the player's start in the first room if `offers` is empty, and otherwise in an
    /// upgrade room to its west.
    pub(super) fn build_start_area(&mut self, offers: &[UpgradeOffer]) {
        let Room { centre, half_size, .. } = self.rooms[0];
        if offers.is_empty() {
            self.grid.set_tile(centre, LegendEntry::from_symbol('@'));
            self.grid.place_thing(centre + IVec2::X, "scatter");
            return;
        }
        let floor_tile = LegendEntry::from_symbol('.');
        let to_cell = |x, y_offset| IVec2::new(x, centre.y + y_offset);
        for x in [1, 2, 3, 4, 6] {
            for y_offset in -2..=2 {
                self.grid.set_tile(to_cell(x, y_offset), floor_tile.clone());
            }
        }
        for x in 7..centre.x - half_size.x {
            self.grid.set_tile(to_cell(x, 0), floor_tile.clone());
        }
        self.grid.set_tile(
            to_cell(1, 0),
            LegendEntry::from_symbol('@').with_property("sign", "Take one, and the way opens"),
        );
        for (offer, y_offset) in offers.iter().zip([0, -2, 2]) {
            let upgrade_tile = floor_tile
                .clone()
                .with_property("floor_texture", "plate")
                .with_property("sends", UPGRADE_COLLECTED_SIGNAL)
                .with_property("thing", &*offer.thing_name);
            self.grid.set_tile(to_cell(4, y_offset), upgrade_tile);
            let wall_tile = LegendEntry::from_symbol('%')
                .with_property("words", &*offer.wall_text)
                .with_property("speed", 4);
            let wall_tile =
                self.grid.add_transition(wall_tile, UPGRADE_COLLECTED_SIGNAL, floor_tile.clone());
            self.grid.set_tile(to_cell(5, y_offset), wall_tile);
        }
    }
}
