//! Places enemies, pickups and treasure in a floor's rooms.

use bevy::prelude::*;
use rand::{RngExt, seq::IndexedRandom};

use super::{FloorGenerator, layout::RoomRole, text_builder::LegendEntry};

/// `(enemy name, minimum depth)` pairs, sorted by depth. A repeated name has a greater weight.
const ENEMY_SPAWN_TABLE: [(&str, u32); 11] = [
    ("gnasher", 1),
    ("gnasher", 1),
    ("hexer", 1),
    ("bat", 2),
    ("ram", 3),
    ("bloat", 3),
    ("golem", 4),
    ("sentinel", 6),
    ("shaman", 7),
    ("golem", 11),
    ("sentinel", 11),
];
/// `(ammunition pickup name, minimum depth)` pairs, sorted by depth.
const AMMO_SPAWN_TABLE: [(&str, u32); 4] =
    [("ammo", 1), ("needles", 2), ("prisms", 3), ("pots", 4)];
/// The arena rewards for depths 2, 3 and 4.
const GUARANTEED_WEAPONS: [&str; 3] = ["stinger", "lance", "firepot"];
/// The arena rewards for greater depths. Treasure rooms use only indices `1..4`.
const RANDOM_REWARDS: [&str; 6] = ["storm", "fury", "ward", "armour", "lance", "firepot"];
/// Height of the treasure ledge above its room's floor, in cells.
const TREASURE_LEDGE_HEIGHT: f32 = 1.25;
const TREASURE_COLLECTED_SIGNAL: &str = "robbed";
const LIFT_SIGNAL: &str = "lift";

/// The number of things of each category to place in one room.
struct SpawnCounts {
    enemies: u32,
    health: u32,
    ammo: u32,
}

impl FloorGenerator {
    pub(super) fn populate_rooms(&mut self) {
        for index in 0..self.rooms.len() {
            let counts = self.choose_spawn_counts(index);
            let room = &self.rooms[index];
            match room.role {
                RoomRole::Exit => {
                    let exit_tile = LegendEntry::from_floor_height('>', room.floor_height);
                    self.grid.set_tile(room.centre, exit_tile);
                }
                RoomRole::Treasure => self.build_treasure_ledge(index),
                _ => {}
            }
            let mut names: Vec<_> = (0..counts.enemies).map(|_| self.choose_enemy()).collect();
            names.extend((0..counts.ammo).map(|_| self.sample_spawn_table(&AMMO_SPAWN_TABLE)));
            names.extend((0..counts.health).map(|_| "health"));
            names.extend((counts.enemies > 2 && self.rng.random_bool(0.4)).then_some("keg"));
            for name in names {
                if let Some(cell) = self.choose_empty_cell(index, 1) {
                    self.grid.place_thing(cell, name);
                }
            }
        }
    }

    fn choose_spawn_counts(&mut self, index: usize) -> SpawnCounts {
        // Sampled even where it is unused: skipping the RNG call would change every seed's floor.
        let enemies = self.rng.random_range(1..=2) + self.depth.min(15) / 3;
        match self.rooms[index].role {
            _ if index == 0 => SpawnCounts {
                enemies: 0,
                health: u32::from(self.depth > 1),
                ammo: self.depth.min(4) / 2,
            },
            RoomRole::Boss => SpawnCounts { enemies: 0, health: 2, ammo: 12 },
            RoomRole::Arena => SpawnCounts { enemies: 0, health: 2, ammo: 2 },
            // Only a boss floor has three rooms.
            RoomRole::Exit if self.rooms.len() == 3 => {
                SpawnCounts { enemies: 0, health: 3, ammo: 3 }
            }
            _ => SpawnCounts {
                enemies,
                health: u32::from(self.rng.random_bool(0.35)),
                ammo: u32::from(self.rng.random_bool(0.7)),
            },
        }
    }

    /// Builds a ledge with treasure, a reward and a lift in the room at `index`. Collecting the
    /// reward starts an ambush.
    fn build_treasure_ledge(&mut self, index: usize) {
        let reward_name = RANDOM_REWARDS[1..4].choose(&mut self.rng).copied().unwrap_or_default();
        let room = &self.rooms[index];
        let corner = room.centre + room.half_size;
        let ledge_tile =
            LegendEntry::from_floor_height('=', room.floor_height + TREASURE_LEDGE_HEIGHT);
        self.grid.set_tile(corner, ledge_tile.clone().with_property("thing", "treasure"));
        let reward_tile = ledge_tile
            .clone()
            .with_property("thing", reward_name)
            .with_property("sends", TREASURE_COLLECTED_SIGNAL);
        self.grid.set_tile(corner - IVec2::X, reward_tile);
        // The lift has no reverse transition, since the player can drop from the ledge.
        let lowered_tile = room
            .create_floor_tile()
            .with_property("floor_texture", "lift")
            .with_property("sends", LIFT_SIGNAL)
            .with_property("delay", 0.5);
        let raised_tile = ledge_tile.with_property("floor_texture", "lift");
        let lift_tile = self.grid.add_transition(lowered_tile, LIFT_SIGNAL, raised_tile);
        self.grid.set_tile(corner - IVec2::Y, lift_tile);
        self.place_ambush(index, TREASURE_COLLECTED_SIGNAL, 2 + self.depth.min(9) / 3, None);
    }

    /// Returns the name of the pickup that starts the arena encounter.
    pub(super) fn choose_arena_reward(&mut self) -> &'static str {
        GUARANTEED_WEAPONS
            .get(self.depth.saturating_sub(2) as usize)
            .or_else(|| RANDOM_REWARDS.choose(&mut self.rng))
            .copied()
            .unwrap_or_default()
    }

    pub(super) fn choose_enemy(&mut self) -> &'static str {
        self.sample_spawn_table(&ENEMY_SPAWN_TABLE)
    }

    /// Returns a uniformly sampled name from the entries of `table` that are eligible at the
    /// current depth. `table` must be sorted by minimum depth.
    fn sample_spawn_table(&mut self, table: &[(&'static str, u32)]) -> &'static str {
        let eligible_count =
            table.iter().take_while(|&&(_, min_depth)| min_depth <= self.depth).count();
        table[self.rng.random_range(0..eligible_count.max(1))].0
    }

    /// Returns a random empty floor cell of the room at `index`, at a Chebyshev distance of at
    /// least `min_distance` cells from its centre, or `None` if there is none. The central row and
    /// column, which connect the doorways, are excluded.
    pub(super) fn choose_empty_cell(&mut self, index: usize, min_distance: i32) -> Option<IVec2> {
        let room = &self.rooms[index];
        let candidates: Vec<_> = (-room.half_size.y..=room.half_size.y)
            .flat_map(|y| (-room.half_size.x..=room.half_size.x).map(move |x| IVec2::new(x, y)))
            .filter(|offset| {
                offset.abs().min_element() > 0 && offset.abs().max_element() >= min_distance
            })
            .map(|offset| room.centre + offset)
            .filter(|&cell| self.grid.get_tile(cell).is_empty_floor())
            .collect();
        candidates.choose(&mut self.rng).copied()
    }
}
