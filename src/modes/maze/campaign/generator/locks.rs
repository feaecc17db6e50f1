//! Places a floor's locks and their triggers: keys, levers, arenas and bosses.

use bevy::prelude::*;

use super::{
    BOSS_FLOOR_INTERVAL, FloorGenerator,
    carve::HAZARD_POOL_DEPTH,
    layout::{LockKind, Room, RoomRole},
    text_builder::LegendEntry,
};
use crate::world::CARDINAL_DIRECTIONS;

const BOSS_NAMES: [&str; 3] = ["matriarch", "oracle", "warden"];
// A floor has at most one arena or boss room, so these signal names need no room index.
const COMBAT_START_SIGNAL: &str = "begun";
const COMBAT_END_SIGNAL: &str = "cleared";
/// Delay between a signal and the enemy spawns that it triggers.
const SPAWN_DELAY_SECONDS: f64 = 0.7;

impl FloorGenerator {
    pub(super) fn build_locks(&mut self) {
        for index in 0..self.rooms.len() {
            self.place_lock(index);
        }
        for index in 0..self.rooms.len() {
            match self.rooms[index].role {
                RoomRole::LockTrigger(locked_index) => self.place_lock_trigger(index, locked_index),
                RoomRole::Arena => self.build_arena(index),
                RoomRole::Boss => self.build_boss_room(index),
                _ => {}
            }
        }
    }

    /// Places the lock of the room at `index`, if it has one, in its parent's doorway.
    fn place_lock(&mut self, index: usize) {
        let room = &self.rooms[index];
        let Some((lock, parent_index)) = room.lock.zip(room.parent_index) else { return };
        let parent = &self.rooms[parent_index];
        let direction = room.slot - parent.slot;
        let doorway = parent.compute_doorway_cell(direction);
        let open_tile = self.grid.get_tile(doorway);
        let (signal, hint) = match lock {
            LockKind::Key(colour) => {
                self.grid.set_tile(doorway, open_tile.with_property("door", colour.to_string()));
                return;
            }
            LockKind::Lever => (format!("lever_{index}"), "FIND THE LEVER"),
            LockKind::Combat => (COMBAT_END_SIGNAL.to_owned(), "WIN THE FIGHT"),
        };
        let gate_tile = open_tile.clone().with_property("grate", "bars");
        let gate_tile = self.grid.add_transition(gate_tile, &signal, open_tile);
        self.grid.set_tile(doorway, gate_tile);
        let hint_tile = LegendEntry::from_symbol('#').with_property("words", hint);
        self.grid.set_tile(doorway + direction.perp(), hint_tile);
    }

    /// Places the key or lever for the room at `locked_index` in the room at `index`. Collecting or
    /// using it starts an ambush.
    fn place_lock_trigger(&mut self, index: usize, locked_index: usize) {
        let room = &self.rooms[index];
        let signal = format!("lever_{locked_index}");
        if let Some(LockKind::Key(colour)) = self.rooms[locked_index].lock {
            let key_tile = room
                .create_floor_tile()
                .with_property("thing", format!("{colour}_key"))
                .with_property("sends", &*signal);
            self.grid.set_tile(room.centre + IVec2::Y, key_tile);
        } else {
            let off_tile = LegendEntry::from_symbol('#')
                .with_property("panel", "switch_off")
                .with_property("sends", &*signal);
            let on_tile = LegendEntry::from_symbol('#').with_property("panel", "switch_on");
            let lever_tile = self.grid.add_transition(off_tile, &signal, on_tile);
            self.grid.set_tile(room.compute_doorway_cell(IVec2::NEG_Y) + IVec2::X, lever_tile);
        }
        self.place_ambush(index, &signal, self.depth.min(8) / 2, None);
    }

    /// Places up to `enemy_count` spawn tiles near the walls of the room at `index`. The enemies
    /// spawn on `start_signal`, and send `end_signal` when all are dead.
    pub(super) fn place_ambush(
        &mut self,
        index: usize,
        start_signal: &str,
        enemy_count: u32,
        end_signal: Option<&str>,
    ) {
        // At most three enemy kinds, which keeps the encounter predictable and the legend short.
        let enemy_names = [self.choose_enemy(), self.choose_enemy(), "gnasher"];
        let min_distance = self.rooms[index].half_size.min_element() - 1;
        for enemy_name in enemy_names.into_iter().cycle().take(enemy_count as usize) {
            let Some(cell) = self.choose_empty_cell(index, min_distance) else { continue };
            let floor_tile = self.grid.get_tile(cell);
            let enemy_tile = floor_tile
                .clone()
                .with_property("thing", enemy_name)
                .with_property("sends", end_signal.unwrap_or_default());
            let spawn_tile = floor_tile.with_property("delay", SPAWN_DELAY_SECONDS);
            let spawn_tile = self.grid.add_transition(spawn_tile, start_signal, enemy_tile);
            self.grid.set_tile(cell, spawn_tile);
        }
    }

    /// Adds a gate to each unlocked doorway of the room at `index`. The gates close on
    /// [`COMBAT_START_SIGNAL`] and open on [`COMBAT_END_SIGNAL`].
    fn place_combat_gates(&mut self, index: usize) {
        let room = &self.rooms[index];
        for direction in CARDINAL_DIRECTIONS {
            let is_locked = self.rooms.iter().any(|other_room| {
                other_room.parent_index == Some(index)
                    && other_room.lock.is_some()
                    && other_room.slot == room.slot + direction
            });
            let doorway = room.compute_doorway_cell(direction);
            let open_tile = self.grid.get_tile(doorway);
            if open_tile.is_empty_floor() && !is_locked {
                let closed_tile =
                    open_tile.clone().with_property("grate", "bars").with_property("speed", 4);
                let closed_tile =
                    self.grid.add_transition(closed_tile, COMBAT_END_SIGNAL, open_tile.clone());
                let gate_tile =
                    self.grid.add_transition(open_tile, COMBAT_START_SIGNAL, closed_tile);
                self.grid.set_tile(doorway, gate_tile);
            }
        }
    }

    fn build_arena(&mut self, index: usize) {
        let reward_name = self.choose_arena_reward();
        let room = &self.rooms[index];
        let reward_tile = room
            .create_floor_tile()
            .with_property("floor_texture", "plate")
            .with_property("sends", COMBAT_START_SIGNAL)
            .with_property("thing", reward_name);
        self.grid.set_tile(room.centre, reward_tile);
        self.place_combat_gates(index);
        let enemy_count = (3 + self.depth).min(14);
        self.place_ambush(index, COMBAT_START_SIGNAL, enemy_count, Some(COMBAT_END_SIGNAL));
    }

    /// Builds the boss encounter in the room at `index`. Half of the pillars retract in the boss's
    /// second phase, and the corners become hazards in its third.
    fn build_boss_room(&mut self, index: usize) {
        let room = &self.rooms[index];
        let Room { centre, floor_height, .. } = *room;
        let floor_tile = room.create_floor_tile();
        let boss_name =
            BOSS_NAMES[(self.depth / BOSS_FLOOR_INTERVAL + 2) as usize % BOSS_NAMES.len()];
        let reward_tile = floor_tile
            .clone()
            .with_property("floor_texture", "plate")
            .with_property("sends", COMBAT_START_SIGNAL)
            .with_property("thing", "armour");
        self.grid.set_tile(centre - IVec2::X * 3, reward_tile);
        let boss_tile = floor_tile
            .clone()
            .with_property("thing", boss_name)
            .with_property("sends", COMBAT_END_SIGNAL);
        let spawn_tile = floor_tile.clone().with_property("delay", SPAWN_DELAY_SECONDS);
        let spawn_tile = self.grid.add_transition(spawn_tile, COMBAT_START_SIGNAL, boss_tile);
        self.grid.set_tile(centre + IVec2::X * 6, spawn_tile);
        self.place_combat_gates(index);

        let pillar_tile = LegendEntry::from_symbol('%');
        let health_tile = floor_tile.clone().with_property("thing", "health");
        let retracting_pillar_tile =
            self.grid.add_transition(pillar_tile.clone(), &format!("{boss_name}_2"), health_tile);
        let hazard_tile = LegendEntry::from_floor_height('~', floor_height - HAZARD_POOL_DEPTH);
        let hazard_tile =
            self.grid.add_transition(hazard_tile, COMBAT_END_SIGNAL, floor_tile.clone());
        let grate_tile =
            floor_tile.with_property("floor_texture", "grate").with_property("delay", 1.5);
        let grate_tile =
            self.grid.add_transition(grate_tile, &format!("{boss_name}_3"), hazard_tile);
        for quadrant in [[1, 1], [1, -1], [-1, 1], [-1, -1]].map(IVec2::from) {
            let to_cell = |x, y| centre + quadrant * IVec2::new(x, y);
            self.grid.set_tile(to_cell(6, 3), pillar_tile.clone());
            self.grid.set_tile(to_cell(2, 5), retracting_pillar_tile.clone());
            for x in 6..=9 {
                for y in 6..=8 {
                    self.grid.set_tile(to_cell(x, y), grate_tile.clone());
                }
            }
        }
    }
}
