//! Generates a floor's room tree, and assigns each room a role, a zone and an optional lock.

use std::iter;

use bevy::prelude::*;
use rand::{
    RngExt,
    seq::{IndexedRandom, SliceRandom},
};
use rand_pcg::Pcg32;

use super::{BOSS_FLOOR_INTERVAL, text_builder::LegendEntry};
use crate::world::{CARDINAL_DIRECTIONS, KeyColour};

/// Side length of a grid slot. Rooms are 5 to 9 cells wide, so a corridor fits between any two.
const SLOT_SIZE_CELLS: i32 = 12;
/// Centre cell of the first room. The margin to its west is reserved for the upgrade room.
const FIRST_ROOM_CENTRE: IVec2 = IVec2::new(12, 10);
/// Room floor heights, in cells. The stairs of the shortest corridor can span the whole range.
const FLOOR_HEIGHTS: [f32; 3] = [0.0, -0.5, -1.0];

/// The gameplay purpose of a room, which determines its contents.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RoomRole {
    Normal,
    Start,
    Exit,
    /// Closes when its reward is collected, and reopens when all spawned enemies are dead.
    Arena,
    Boss,
    Treasure,
    /// Contains the key or lever for the lock of the room at this index.
    LockTrigger(usize),
}

/// The condition that opens the corridor from a room's parent to the room.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LockKind {
    Key(KeyColour),
    Lever,
    Combat,
}

/// A rectangular room, which is a node of the floor's spanning tree.
pub(super) struct Room {
    /// Coordinates in the slot grid.
    pub slot: IVec2,
    pub centre: IVec2,
    /// Distance from `centre` to the outermost floor cell on each axis, in cells.
    pub half_size: IVec2,
    pub floor_height: f32,
    pub parent_index: Option<usize>,
    /// The number of locks between the start room and this room.
    pub zone: usize,
    pub role: RoomRole,
    pub lock: Option<LockKind>,
}

impl Room {
    fn new(slot: IVec2, half_size: IVec2, floor_height: f32, parent_index: Option<usize>) -> Self {
        Self {
            slot,
            centre: FIRST_ROOM_CENTRE + slot * SLOT_SIZE_CELLS,
            half_size,
            floor_height,
            parent_index,
            zone: 0,
            role: RoomRole::Normal,
            lock: None,
        }
    }

    /// Returns whether the room is large enough for a high ceiling. Start and exit rooms are
    /// excluded, because the start and exit tiles use the standard floor.
    pub fn is_hall(&self) -> bool {
        self.half_size.min_element() >= 3 && !matches!(self.role, RoomRole::Start | RoomRole::Exit)
    }

    pub fn create_floor_tile(&self) -> LegendEntry {
        LegendEntry::from_floor_height(if self.is_hall() { ',' } else { '.' }, self.floor_height)
    }

    /// Returns the first corridor cell outside the room in the cardinal `direction`.
    pub fn compute_doorway_cell(&self, direction: IVec2) -> IVec2 {
        self.centre + direction * (self.half_size + 1)
    }
}

/// Returns the rooms of a floor at `depth`. Index 0 is the start room, and every parent precedes
/// its children.
pub(super) fn generate_rooms(rng: &mut Pcg32, depth: u32) -> Vec<Room> {
    if depth.is_multiple_of(BOSS_FLOOR_INTERVAL) {
        return create_boss_floor_rooms();
    }
    let slot_counts = IVec2::new(
        3 + depth.min(8) as i32 / 4,
        2 + depth.min(12) as i32 / 4 + i32::from(depth > 1),
    );
    let mut rooms = generate_spanning_tree(rng, slot_counts);
    let exit_index =
        (0..rooms.len()).max_by_key(|&index| find_path_from_root(&rooms, index).len()).unwrap_or(0);
    rooms[0].role = RoomRole::Start;
    rooms[0].floor_height = 0.0;
    rooms[exit_index].role = RoomRole::Exit;

    let main_path = find_path_from_root(&rooms, exit_index);
    let path_length = main_path.len();
    let lock_count = (depth as usize / 2 + 1).min(KeyColour::ALL.len()).min(path_length / 2).max(1);
    let locked_indices: Vec<_> = (1..=lock_count)
        .map(|lock_number| (lock_number * path_length).div_ceil(lock_count + 1))
        .map(|path_index| main_path[path_index.min(path_length - 1)])
        .collect();
    for index in 1..rooms.len() {
        let parent_zone = rooms[rooms[index].parent_index.unwrap_or(0)].zone;
        rooms[index].zone = parent_zone + usize::from(locked_indices.contains(&index));
    }

    // Ranks rooms off the main path highest, with ties broken by tree depth.
    let compute_priority = |rooms: &[Room], index: usize| {
        (!main_path.contains(&index), find_path_from_root(rooms, index).len())
    };
    for (zone, (&locked_index, colour)) in locked_indices.iter().zip(KeyColour::ALL).enumerate() {
        let parent_index = rooms[locked_index].parent_index.unwrap_or(0);
        // After depth 1, the last lock requires combat, so that the player cannot skip every enemy.
        if depth > 1 && zone + 1 == lock_count && parent_index != 0 {
            rooms[parent_index].role = RoomRole::Arena;
            rooms[parent_index].half_size = IVec2::splat(4);
            rooms[locked_index].lock = Some(LockKind::Combat);
            continue;
        }
        let trigger_index = (0..rooms.len())
            .filter(|&index| rooms[index].zone == zone)
            .max_by_key(|&index| compute_priority(&rooms, index))
            .unwrap_or(0);
        rooms[trigger_index].role = RoomRole::LockTrigger(locked_index);
        rooms[locked_index].lock =
            Some(if rng.random_bool(0.4) { LockKind::Lever } else { LockKind::Key(colour) });
    }
    let treasure_index = (0..rooms.len())
        .filter(|&index| rooms[index].role == RoomRole::Normal)
        .max_by_key(|&index| compute_priority(&rooms, index));
    if let Some(index) = treasure_index {
        rooms[index].role = RoomRole::Treasure;
        rooms[index].floor_height = FLOOR_HEIGHTS[2];
    }
    rooms
}

/// Returns the fixed layout of a boss floor: the start room, the boss room and the exit room.
fn create_boss_floor_rooms() -> Vec<Room> {
    let small_half_size = IVec2::splat(3);
    let start_room = Room::new(IVec2::ZERO, small_half_size, 0.0, None);
    let boss_room = Room::new(IVec2::X, IVec2::new(9, 8), FLOOR_HEIGHTS[1], Some(0));
    let exit_room = Room::new(IVec2::X * 2, small_half_size, FLOOR_HEIGHTS[2], Some(1));
    vec![
        Room { role: RoomRole::Start, ..start_room },
        Room { role: RoomRole::Boss, centre: FIRST_ROOM_CENTRE + IVec2::X * 17, ..boss_room },
        Room {
            role: RoomRole::Exit,
            centre: FIRST_ROOM_CENTRE + IVec2::X * 34,
            zone: 1,
            lock: Some(LockKind::Combat),
            ..exit_room
        },
    ]
}

/// Creates one room per slot of a `slot_counts` grid, connected by randomised depth-first search.
fn generate_spanning_tree(rng: &mut Pcg32, slot_counts: IVec2) -> Vec<Room> {
    let mut rooms: Vec<Room> = Vec::new();
    let mut frontier = vec![(IVec2::ZERO, None)];
    while let Some((slot, parent_index)) = frontier.pop() {
        let is_in_bounds = slot.cmpge(IVec2::ZERO).all() && slot.cmplt(slot_counts).all();
        if is_in_bounds && rooms.iter().all(|room| room.slot != slot) {
            frontier.extend(CARDINAL_DIRECTIONS.map(|offset| (slot + offset, Some(rooms.len()))));
            // Shuffling two older entries with the four new ones increases the tree's branching.
            let shuffle_start = frontier.len().saturating_sub(6);
            frontier[shuffle_start..].shuffle(rng);
            let half_size = IVec2::new(rng.random_range(2..=4), rng.random_range(2..=4));
            let floor_height = FLOOR_HEIGHTS.choose(rng).copied().unwrap_or(0.0);
            rooms.push(Room::new(slot, half_size, floor_height, parent_index));
        }
    }
    rooms
}

/// Returns the room indices on the tree path from the start room to `room_index`, inclusive.
fn find_path_from_root(rooms: &[Room], room_index: usize) -> Vec<usize> {
    let mut path: Vec<_> =
        iter::successors(Some(room_index), |&index| rooms[index].parent_index).collect();
    path.reverse();
    path
}
