//! Feeds the runner solver's tap sequence to the game, like a terminal without key release events.

use glyphdelve::{
    engine::Input,
    modes::runner::{Course, Piece, SolverGoal, TapAction, find_tap_sequence},
    prelude::*,
};
use rand::SeedableRng;

/// Solves the current runner run and sends the taps that are due before `end_tick - 60`, each at a
/// random tick within the input window of `goal`. Stops early if the run ends.
pub fn play_solution(sim: &mut Sim, end_tick: u32, goal: SolverGoal) {
    let world = sim.app.world();
    let run = world.resource::<Run>();
    let mut course = match run.launch.level.split(' ').next() {
        Some("endless" | "daily") => Course::new_endless(run.launch.seed),
        _ => Course::new_classic(run.launch.seed),
    };
    let mut pieces: Vec<Piece> =
        world.resource::<Course>().iter_pending_pieces().cloned().collect();
    if pieces.is_empty() {
        pieces.extend(std::iter::from_fn(|| {
            course.pop_due_piece(end_tick, world.resource(), world.resource())
        }));
        pieces.extend(course.iter_pending_pieces().cloned());
    }
    let search_end_tick =
        pieces.iter().map(|piece| piece.arrival + piece.duration_ticks).max().unwrap() + 60;
    let taps = find_tap_sequence(&pieces, run.tick, search_end_tick, goal)
        .expect("the course should be solvable");
    let mut rng = rand_pcg::Pcg32::seed_from_u64(1);
    sim.send(Input::InferReleases(true));
    for (tap, tick) in taps.into_iter().filter(|&(_, tick)| tick < end_tick - 60) {
        sim.advance(
            tick + rng.random_range(0..goal.input_window_ticks())
                - sim.app.world().resource::<Run>().tick,
        );
        if sim.app.world().resource::<Run>().is_over() {
            return;
        }
        let key = if tap == TapAction::Jump { Key::Space } else { Key::S };
        sim.send(Input::Press(key));
        sim.send(Input::Release(key));
    }
}
