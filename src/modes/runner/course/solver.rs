//! Fairness solver: a depth-first search of the hero's physics for a tap sequence that passes a set
//! of pieces.
//!
//! Each tap may occur on any tick of an input window. A search node therefore holds every hero
//! state reachable so far, and a solution must be valid for all of them.

use bevy::prelude::*;
use pathfinding::directed::dfs::dfs;

use crate::modes::runner::{
    CoursePattern, Hero, HeroInput, Pace, Piece, PieceKinds, UNITS_PER_PIXEL,
};

/// The minimum length of course visible ahead of the hero at any screen size, in pixels.
pub const MIN_VISIBLE_PIXELS: i32 = 138;
/// The minimum height visible above the ground at any screen size.
const MIN_VISIBLE_HEIGHT_PIXELS: i32 = 84;
/// The minimum time (600 ms) for which a hazard must be visible before it reaches the hero.
const MIN_VISIBLE_TICKS: usize = 36;
/// How early a solution may start before its pattern. Patterns are at least `LEAD_IN_TICKS +
/// LEAD_OUT_TICKS` apart, so solutions for each pattern concatenate into a solution for any course.
pub(crate) const LEAD_IN_TICKS: u32 = 28;
/// How late a solution may end after its pattern.
pub(crate) const LEAD_OUT_TICKS: u32 = 30;
/// Search budget: the number of node expansions allowed per tick of the solved interval.
const MAX_EXPANSIONS_PER_TICK: u32 = 400;

/// The condition that a solution from [`find_tap_sequence`] must satisfy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SolverGoal {
    /// Avoid every hit, with 100 ms of timing tolerance on each tap.
    AvoidHits,
    /// Avoid every hit and collect every coin, with 50 ms of timing tolerance on each tap.
    CollectAllCoins,
}

impl SolverGoal {
    /// Returns the number of consecutive ticks on which each tap may occur.
    pub fn input_window_ticks(self) -> u32 {
        match self {
            Self::AvoidHits => 7,
            Self::CollectAllCoins => 4,
        }
    }
}

/// The action that one tap of a solution triggers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TapAction {
    /// A tap of the jump action.
    Jump,
    /// A tap of the crouch action.
    Crouch,
}

/// A hero state and a bitmask of the collected coins that have not yet scrolled past.
type SearchState = (Hero, u64);

/// The sorted, deduplicated set of hero states that are reachable on `tick`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct SearchNode {
    tick: u32,
    states: Vec<SearchState>,
    /// The tap that produced this node from its parent, or `None` for a one-tick wait.
    tap: Option<TapAction>,
}

/// Searches for taps that satisfy `goal` among `pieces`, with the hero running on the ground at
/// both `start_tick` and `end_tick`.
///
/// Returns each tap with the first tick of its input window, or `None` if no solution is found
/// within the search budget.
pub fn find_tap_sequence(
    pieces: &[Piece],
    start_tick: u32,
    end_tick: u32,
    goal: SolverGoal,
) -> Option<Vec<(TapAction, u32)>> {
    let mut remaining_expansions = MAX_EXPANSIONS_PER_TICK * end_tick.saturating_sub(start_tick);
    let expand_node = |node: &SearchNode| {
        let is_near = |piece: &&Piece| {
            piece.arrival < node.tick + 40 && node.tick < piece.arrival + piece.duration_ticks + 60
        };
        let nearby_pieces: Vec<_> =
            pieces.iter().filter(|piece| is_near(piece) && !piece.kind.is_prize).collect();
        let coins = (0..).zip(pieces).filter(|(_, piece)| {
            goal == SolverGoal::CollectAllCoins && is_near(piece) && piece.kind.is_coin()
        });
        let coins: Vec<_> = coins.map(|(index, coin)| (1 << (index % u64::BITS), coin)).collect();
        let can_jump = node.states.iter().all(|(hero, _)| !hero.has_double_jumped());
        let can_crouch =
            node.states.iter().all(|(hero, _)| hero.is_grounded() && !hero.is_ducking());
        remaining_expansions = remaining_expansions.saturating_sub(1);
        let moves = [
            (None, true),
            (Some(TapAction::Jump), can_jump),
            (Some(TapAction::Crouch), can_crouch),
        ];
        let moves =
            moves.into_iter().filter(|&(_, is_allowed)| is_allowed && remaining_expansions > 0);
        let nodes = moves
            .filter_map(|(tap, _)| simulate_successor(node, tap, goal, &nearby_pieces, &coins));
        nodes.filter(|next| next.tick <= end_tick).collect::<Vec<_>>()
    };
    let root = SearchNode { tick: start_tick, states: vec![default()], tap: None };
    let path = dfs(root, expand_node, |node| node.tick == end_tick && node.states == [default()])?;
    Some(
        path.iter()
            .filter_map(|node| Some((node.tap?, node.tick - goal.input_window_ticks())))
            .collect(),
    )
}

/// Simulates `tap` at every delay in its input window, or a one-tick wait if `tap` is `None`.
/// Returns the successor of `node`, or `None` if any resulting state violates `goal`.
fn simulate_successor(
    node: &SearchNode,
    tap: Option<TapAction>,
    goal: SolverGoal,
    pieces: &[&Piece],
    coins: &[(u64, &Piece)],
) -> Option<SearchNode> {
    let tick_count = if tap.is_some() { goal.input_window_ticks() } else { 1 };
    let mut states = Vec::new();
    for ((mut hero, mut collected_mask), delay) in
        node.states.iter().flat_map(|&state| (0..tick_count).map(move |delay| (state, delay)))
    {
        for step in 0..tick_count {
            let is_jump_tapped = step == delay && tap == Some(TapAction::Jump);
            let is_crouch_tapped = step == delay && tap == Some(TapAction::Crouch);
            let tick = node.tick + step + 1;
            hero.step(
                HeroInput {
                    jump_pressed: is_jump_tapped,
                    jump_held: is_jump_tapped,
                    crouch_pressed: is_crouch_tapped,
                    crouch_held: is_crouch_tapped,
                    is_tap_only: true,
                },
                pieces,
                tick,
            );
            let is_hit_by = |piece: &&Piece| {
                (piece.kind.is_hazard() || piece.kind.is_solid())
                    && hero.collides_with_piece(piece, tick)
            };
            if hero.has_fallen() || pieces.iter().any(is_hit_by) {
                return None;
            }
            for &(bit, coin) in coins {
                let has_passed = |tick| coin.compute_bounds(tick).max.x <= hero.bounds().min.x;
                if hero.collides_with_piece(coin, tick) {
                    collected_mask |= bit;
                } else if has_passed(tick) && !has_passed(tick - 1) {
                    (collected_mask & bit != 0).then_some(())?;
                    collected_mask &= !bit;
                }
            }
        }
        states.push((hero, collected_mask));
    }
    states.sort_unstable();
    states.dedup();
    Some(SearchNode { tick: node.tick + tick_count, states, tap })
}

impl CoursePattern {
    /// Checks that the pattern's hazards are visible in time and that `goal` is achievable in speed
    /// `stage`. Returns an error message, or `None` if the pattern is fair.
    pub fn find_fairness_error(
        &self,
        kinds: &PieceKinds,
        stage: usize,
        goal: SolverGoal,
    ) -> Option<String> {
        const START_TICK: u32 = 300;
        let pieces = self.create_pieces(START_TICK, Pace::from_stage(stage), kinds);
        let is_visible_too_briefly = |piece: &&Piece| {
            let visible_range =
                Hero::default().bounds().max.x..MIN_VISIBLE_PIXELS * UNITS_PER_PIXEL;
            let is_visible = |bounds: &IRect| {
                visible_range.contains(&bounds.min.x)
                    && bounds.min.y < MIN_VISIBLE_HEIGHT_PIXELS * UNITS_PER_PIXEL
            };
            (0..piece.arrival).map(|tick| piece.compute_bounds(tick)).filter(is_visible).count()
                < MIN_VISIBLE_TICKS
        };
        if let Some(piece) =
            pieces.iter().filter(|piece| piece.kind.is_hazard()).find(is_visible_too_briefly)
        {
            let name = piece.kind.name;
            let offset_ticks = piece.arrival - START_TICK;
            return Some(format!(
                "in stage {stage} the {name} at tick {offset_ticks} is visible for less than 600 ms"
            ));
        }
        let solution = find_tap_sequence(
            &pieces,
            START_TICK - LEAD_IN_TICKS,
            START_TICK + self.compute_duration_ticks() + LEAD_OUT_TICKS,
            goal,
        );
        let requirement = match goal {
            SolverGoal::AvoidHits => "avoids every hit with 100 ms of tolerance",
            SolverGoal::CollectAllCoins => "collects every coin with 50 ms of tolerance",
        };
        solution.is_none().then(|| {
            format!(
                "in stage {stage} no tap sequence was found that {requirement} and ends on the \
                 ground within 500 ms"
            )
        })
    }

    /// Checks [`SolverGoal::AvoidHits`] in every stage from `min_stage` upwards. Returns the first
    /// error message, or `None` if the pattern is fair or has no `min_stage`.
    pub fn find_fairness_error_in_any_stage(&self, kinds: &PieceKinds) -> Option<String> {
        (self.min_stage?..Pace::STAGE_SPEEDS.len())
            .find_map(|stage| self.find_fairness_error(kinds, stage, SolverGoal::AvoidHits))
    }
}
