//! Diagnoses why the exits of a level are unreachable.

use bevy::prelude::*;

use crate::world::{Body, DoorType, KeyColour, Level, Tile};

/// The reason why a level is unsolvable, with the cell that blocks the route to the exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstruction {
    /// Walls disconnect the given exit from the start cell.
    #[error("walls separate it from the start")]
    Walls(IVec2),
    /// The door in the given cell needs a key that the player cannot obtain before reaching it.
    #[error("this {1} door blocks the route, and no {1} key is reachable before it")]
    LockedDoor(IVec2, KeyColour),
    /// The step up to the given cell exceeds [`Body::MAX_CLIMB_HEIGHT`].
    #[error("this ledge blocks the route: the maximum jump height is {}", Body::MAX_CLIMB_HEIGHT)]
    HighLedge(IVec2),
    /// The vertical clearance into the given cell is less than [`Body::HEIGHT`].
    #[error("this gap blocks the route: the player needs {} of headroom", Body::HEIGHT)]
    LowClearance(IVec2),
    /// The given cell is a mechanism, and none of its reachable states lets the player pass.
    #[error("this cell blocks the route, and no signal that the player can send opens it")]
    BlockingMechanism(IVec2),
}

impl Obstruction {
    /// Returns the cell at which the obstruction is reported.
    pub fn cell(self) -> IVec2 {
        let (Self::Walls(cell)
        | Self::LockedDoor(cell, _)
        | Self::HighLedge(cell)
        | Self::LowClearance(cell)
        | Self::BlockingMechanism(cell)) = self;
        cell
    }

    /// Finds the obstruction between `exits`, which must not be empty, and the cells for which
    /// `is_reached` returns `true`.
    pub(super) fn diagnose_unreachable_exits(
        level: &Level,
        exits: &[IVec2],
        is_reached: impl Fn(IVec2) -> bool,
    ) -> Self {
        let has_transitions = |tile: &Tile| tile.triggers.iter_successor_symbols().next().is_some();
        if let Some(&exit) = exits.iter().find(|&&exit| is_reached(exit)) {
            return Self::BlockingMechanism(exit);
        }
        // Search backwards from the exits: first ignoring doors, then also ignoring heights.
        let step_rules: [fn(&Tile, &Tile) -> bool; 2] = [Tile::can_traverse_to, |_, _| true];
        for can_step in step_rules {
            let mut visited = vec![false; level.cells.len()];
            let mut boundary = None;
            let mut seeds = exits.to_vec();
            while !seeds.is_empty() && boundary.is_none() {
                level.run_flood_fill(&seeds, &mut visited, |target_cell, source_cell| {
                    let source = level.tile(source_cell);
                    let target = level.tile(target_cell);
                    let is_passable = has_transitions(source)
                        || (!source.is_barrier()
                            && (has_transitions(target) || can_step(source, target)));
                    if is_passable && is_reached(source_cell) {
                        boundary.get_or_insert((source, target_cell));
                    }
                    is_passable && boundary.is_none()
                });
                // Continue from each teleporter whose destination has been visited.
                let is_visited =
                    |cell| level.compute_cell_index(cell).is_some_and(|index| visited[index]);
                let teleporters = level.cells_with(|tile| {
                    tile.triggers.teleport.is_some_and(|target| is_visited(target.cell))
                });
                seeds =
                    teleporters.map(|(cell, _)| cell).filter(|&cell| !is_visited(cell)).collect();
            }
            let Some((source, cell)) = boundary else { continue };
            let target = level.tile(cell);
            let step_height = target.floor - source.floor;
            return match target.door {
                _ if has_transitions(target) => Self::BlockingMechanism(cell),
                _ if step_height > Body::MAX_CLIMB_HEIGHT + Body::HEIGHT_EPSILON => {
                    Self::HighLedge(cell)
                }
                Some(DoorType::Locked(key)) if source.can_traverse_to(target) => {
                    Self::LockedDoor(cell, key)
                }
                _ if source.can_traverse_to(target) || has_transitions(source) => {
                    Self::BlockingMechanism(cell)
                }
                _ => Self::LowClearance(cell),
            };
        }
        Self::Walls(exits[0])
    }
}
