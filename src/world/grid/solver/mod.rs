//! Proves whether a level is solvable, given its keys, doors, heights, signals and teleporters.
//!
//! There are two searches. [`StateSpaceSearch`] is an under-approximation: it simulates a player
//! who waits for each transition, so every solution that it finds is valid.
//! [`RelaxedReachability`] is an over-approximation, so a cell that it does not reach is
//! unreachable. If the two disagree, the result is inconclusive.

mod obstruction;
mod reachability;
mod search;
mod solver_entity;
mod state;

use bevy::prelude::*;

pub use obstruction::Obstruction;
pub use solver_entity::SolverEntity;

use self::{
    reachability::RelaxedReachability,
    search::{SearchScope, StateSpaceSearch},
};
use super::{
    KeyColour, KeyColourSet, Level, Route, Tile, route::RouteStrategy, traversal::TraversalBounds,
};

/// The result of [`Level::check_solvability`] for a level that is not proved unsolvable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Solvability {
    /// The level has no exit, and is for free exploration.
    NoExit,
    /// An exit is reachable.
    Solvable,
    /// The search exceeded its state limit, or was cancelled.
    TooManyStates,
    /// The search found no solution, but one that depends on timing or a long shot may exist.
    Inconclusive,
}

/// The next action on a solution of a level, as returned by [`Level::find_next_objective`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Objective {
    /// The cell in which the player must stand.
    pub cell: IVec2,
    /// The action to perform in `cell`.
    pub kind: ObjectiveKind,
}

/// The type of action that an [`Objective`] requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectiveKind {
    /// Enter an exit.
    Exit,
    /// Collect the key of the given colour, or kill the enemy that drops it.
    Key(KeyColour),
    /// Use a wall switch.
    Switch,
    /// Step on a pressure plate.
    Plate,
    /// Collect a pickup that sends a signal.
    Pickup,
    /// Kill one or more enemies.
    Enemies,
}

impl Level {
    /// Checks whether a player can reach an exit from the start cell.
    ///
    /// # Errors
    ///
    /// Returns an [`Obstruction`] only if every exit is proved unreachable.
    pub fn check_solvability(&self) -> Result<Solvability, Obstruction> {
        let exits = self.collect_possible_exits();
        if exits.is_empty() {
            return Ok(Solvability::NoExit);
        }
        let search = StateSpaceSearch::search_from_start(self, SearchScope::FirstSolution);
        if search.first_objective.is_some() {
            return Ok(Solvability::Solvable);
        }
        if crate::cancellation::is_cancelled() {
            return Ok(Solvability::TooManyStates);
        }
        if search.is_complete && search.is_exact {
            return Err(Obstruction::diagnose_unreachable_exits(self, &exits, |cell| {
                search.has_reached(cell)
            }));
        }
        let relaxed = RelaxedReachability::analyse_level(self);
        match exits.iter().any(|&exit| relaxed.is_reachable_exit(exit)) {
            true if search.is_complete => Ok(Solvability::Inconclusive),
            true => Ok(Solvability::TooManyStates),
            false => Err(Obstruction::diagnose_unreachable_exits(self, &exits, |cell| {
                relaxed.has_reached(cell)
            })),
        }
    }

    /// Finds a reachable cell from which no exit is reachable, such as the bottom of a deep pit.
    ///
    /// Returns `None` if there is none, if the level has no exit, or if the search exceeds its
    /// limits.
    pub fn find_softlock(&self) -> Option<IVec2> {
        self.collect_possible_exits().first()?;
        Some(StateSpaceSearch::search_from_start(self, SearchScope::Exhaustive))
            .filter(|search| search.is_complete)?
            .find_softlock()
    }

    /// Finds the shortest route from the start cell to an exit, or returns `None` if there is none.
    ///
    /// Every door is treated as open, and every mechanism as any tile that the player can make it
    /// become. The route therefore omits the detours to keys and switches.
    pub fn find_shortest_exit_route(&self) -> Option<Route> {
        let search = (!self.mechanisms.is_empty())
            .then(|| StateSpaceSearch::search_from_start(self, SearchScope::Exhaustive));
        let tile_variants = match search {
            None => (0..self.legend.len()).map(|index| vec![index]).collect(),
            Some(search) if search.first_objective.is_some() => search.collect_tile_variants(),
            Some(_) => RelaxedReachability::analyse_level(self).tile_variants,
        };
        let mut exits = self.collect_possible_exits();
        let can_become_exit = |tile_index: usize| {
            tile_variants[tile_index].iter().any(|&variant| self.legend[variant].is_exit)
        };
        exits.retain(|&exit| can_become_exit(self.tile_index(exit)) || self.is_exit_override(exit));
        let traversal_table = self.build_traversal_table(&tile_variants);
        let strategy = RouteStrategy::Shortest;
        self.run_a_star(&traversal_table, self.start, &exits, KeyColourSet::FULL, strategy)
    }

    /// Finds the next objective for a player in `cell` who holds `keys`. `entities` lists the
    /// remaining pickups and enemies. Returns `None` if the search finds no solution.
    pub fn find_next_objective(
        &self,
        cell: IVec2,
        keys: KeyColourSet,
        entities: Vec<SolverEntity>,
    ) -> Option<Objective> {
        StateSpaceSearch::search_from_cell(self, cell, keys, entities, SearchScope::FirstSolution)
            .first_objective
    }

    /// Returns whether `cell` is an exit because of a command-line override instead of its tile.
    fn is_exit_override(&self, cell: IVec2) -> bool {
        self.exits.first() == Some(&cell) && !self.tile(cell).is_exit
    }

    /// Returns the current exits, and the cells that a sequence of transitions can make exits.
    fn collect_possible_exits(&self) -> Vec<IVec2> {
        let exit_mechanisms = self.mechanisms.iter().filter(|mechanism| {
            let symbol = self.legend[mechanism.tile_index].symbol;
            self.iter_reachable_tiles(symbol).any(|tile| tile.is_exit)
        });
        let future_exits = exit_mechanisms.flat_map(|mechanism| &mechanism.cells);
        self.exits.iter().chain(future_exits).copied().collect()
    }

    /// Iterates over the legend tile for `symbol`, and every tile that it can become through a
    /// sequence of transitions.
    pub fn iter_reachable_tiles(&self, symbol: char) -> impl Iterator<Item = &Tile> {
        let collect_successors = |&symbol: &char| {
            self.find_legend_tile(symbol).triggers.iter_successor_symbols().collect::<Vec<_>>()
        };
        pathfinding::directed::bfs::bfs_reach(symbol, collect_successors)
            .map(|symbol| self.find_legend_tile(symbol))
    }

    /// Builds a [`TraversalBounds`] for each of [`Level::tiles`]. `tile_variants` lists the legend
    /// indices that each tile can have.
    fn build_traversal_table(&self, tile_variants: &[Vec<usize>]) -> Vec<TraversalBounds> {
        let merge_variants = |variants: &Vec<usize>| {
            TraversalBounds::from_tiles(variants.iter().map(|&index| &self.legend[index]))
        };
        tile_variants.iter().map(merge_variants).collect()
    }
}

impl Solvability {
    /// Returns a message that explains why solvability is unknown, or `None` if it is known.
    pub fn inconclusive_reason(self) -> Option<&'static str> {
        match self {
            Self::NoExit | Self::Solvable => None,
            Self::TooManyStates => {
                Some("solvability is unknown: the signals produce too many states to search")
            }
            Self::Inconclusive => Some(
                "solvability is unknown: no route to the exit was found, but precise timing or a \
                 long-range shot might open one",
            ),
        }
    }
}
