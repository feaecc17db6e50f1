//! Tests the runner's controls, collisions, scoring and course generation.

use glyphdelve::{
    engine::Input,
    modes::runner::{Course, Health, MIN_VISIBLE_PIXELS, Pace, Piece, UNITS_PER_PIXEL},
    prelude::*,
};
use serde_json::Value;

use crate::support::*;

#[derive(Debug, PartialEq)]
struct JumpArc {
    /// The maximum height, in pixels.
    peak_height: f64,
    airborne_ticks: u32,
}

/// Presses the jump key, releases it after `hold_ticks`, and advances `sim` until the hero lands.
/// Returns the measured arc.
fn measure_jump(sim: &mut Sim, hold_ticks: u32) -> JumpArc {
    sim.send(Input::Press(Key::Space));
    let mut arc = JumpArc { peak_height: 0.0, airborne_ticks: 0 };
    loop {
        sim.advance(1);
        arc.airborne_ticks += 1;
        if arc.airborne_ticks == hold_ticks {
            sim.send(Input::Release(Key::Space));
        }
        if sim.get_state()["hero"] != "jumping" {
            return arc;
        }
        arc.peak_height = arc.peak_height.max(sim.get_state_number("height"));
    }
}

fn measure_full_jump() -> JumpArc {
    measure_jump(&mut start_mode("runner"), 30)
}

/// Runs `script` in a new run with `pieces`, and returns the final state report.
fn simulate_run(pieces: &[(&str, u32, i32, u32)], script: &str) -> Value {
    start_runner_with_pieces(pieces).play_script(script).get_state()
}

/// Runs `script` in a new run, and returns the hero's final height in pixels.
fn measure_height_after_script(script: &str) -> f64 {
    simulate_run(&[], script)["height"].as_f64().unwrap()
}

#[test]
fn jump_height_increases_with_hold_time() {
    let [low, medium, high] = [1, 5, 30]
        .map(|hold_ticks| measure_jump(&mut start_mode("runner"), hold_ticks).peak_height);
    assert!(low + 3.0 < medium && medium + 3.0 < high, "heights {low}, {medium}, {high}");
}

#[test]
fn shortest_jump_lasts_at_least_18_ticks() {
    let arc = measure_jump(&mut start_mode("runner"), 1);
    assert!(arc.airborne_ticks >= 18, "{arc:?}");
}

#[test]
fn tap_is_full_jump_when_key_releases_are_inferred() {
    let mut sim = start_mode("runner");
    sim.send(Input::InferReleases(true));
    assert_eq!(measure_jump(&mut sim, 1), measure_full_jump());
}

#[test]
fn double_jump_gains_height() {
    assert!(measure_height_after_script("hold Space 0.3\nhold W 0.3") > 50.0);
}

#[test]
fn third_jump_is_ignored() {
    assert_eq!(
        measure_height_after_script("hold Space 0.3\nhold W 0.3\nhold Up 0.1"),
        measure_height_after_script("hold Space 0.3\nhold W 0.3\nwait 0.1")
    );
}

#[test]
fn crouch_in_mid_air_dives_to_ground() {
    assert!(measure_height_after_script("hold Space 0.3\nwait 0.1") > 25.0);
    assert_eq!(measure_height_after_script("hold Space 0.3\nhold S 0.1"), 0.0);
}

#[test]
fn jump_just_before_landing_is_buffered_as_ground_jump() {
    let full_jump = measure_full_jump();
    let hold_seconds = f64::from(full_jump.airborne_ticks - 4) / 60.0;
    let height = measure_height_after_script(&format!("hold Space {hold_seconds}\nhold W 0.38"));
    assert_within_tolerance(height, full_jump.peak_height, 0.5);
}

#[test]
fn buffered_jump_over_pit_becomes_double_jump() {
    let mut sim = start_runner_with_pieces(&[("pit", 34, 0, 22)]);
    assert!(sim.play_script("hold Space 0.57\nhold W 0.3").get_state_number("height") > 15.0);
}

#[test]
fn jump_just_after_leaving_edge_counts_as_ground_jump() {
    let mut sim = start_runner_with_pieces(&[("pit", 20, 0, 22)]);
    assert_eq!(sim.play_script("wait 0.42").get_state()["hero"], "jumping");
    let height = sim.play_script("hold Space 0.32").get_state_number("height");
    assert_within_tolerance(height, measure_full_jump().peak_height, 2.0);
}

#[test]
fn tapped_crouch_lasts_40_ticks() {
    assert_eq!(simulate_run(&[], "tap S\nwait 0.467")["hero"], "crouching");
    assert_eq!(simulate_run(&[], "tap D\nwait 0.484")["hero"], "running");
}

#[test]
fn held_crouch_ends_on_release() {
    assert_eq!(simulate_run(&[], "hold Down 2")["hero"], "crouching");
    assert_eq!(simulate_run(&[], "hold Down 2\nwait 0.02")["hero"], "running");
    assert_eq!(simulate_run(&[], "hold S 0.45\nwait 0.02")["hero"], "running");
}

#[test]
fn hit_grants_temporary_invulnerability() {
    // The turtle and the pit each cost 1 health. The hook arrives during the invulnerability.
    let mut sim =
        start_runner_with_pieces(&[("turtle", 20, 0, 0), ("hook", 60, 14, 0), ("pit", 130, 0, 40)]);
    assert_eq!(sim.play_script("wait 1.5").get_state()["health"], 3);
    let state = sim.play_script("wait 2.5").get_state();
    assert_eq!(state["health"], 2);
    assert_eq!(state["score"], 0);
    assert_eq!(state["height"], 0.0);
}

#[test]
fn jumping_at_hook_costs_health() {
    let script = "wait 0.1\nhold Space 0.25\nhold W 0.3\nwait 1";
    assert_eq!(simulate_run(&[("hook", 30, 14, 0)], script)["health"], 3);
}

#[test]
fn crouching_under_hook_scores_without_damage() {
    let state = simulate_run(&[("hook", 30, 14, 0)], "wait 0.2\ntap S\nwait 1");
    assert_eq!(state["health"], 4);
    assert_eq!(state["score"], 50);
}

/// Plays 1.5 s of a run, in which the hero clears two birds, the first as a near miss. A lion
/// arrives 0.5 s later.
fn start_run_with_near_miss() -> Sim {
    let mut sim =
        start_runner_with_pieces(&[("bird", 20, 23, 0), ("bird", 60, 40, 0), ("lion", 120, 0, 0)]);
    sim.play_script("wait 1.5");
    sim
}

#[test]
fn near_miss_raises_multiplier() {
    let state = start_run_with_near_miss().get_state();
    assert_eq!(state["multiplier"], 2);
    assert_eq!(state["score"], 50 + 100);
}

#[test]
fn hit_resets_multiplier() {
    assert_eq!(start_run_with_near_miss().play_script("wait 1").get_state()["multiplier"], 1);
}

#[test]
fn shield_absorbs_hit() {
    let pieces = [("shield", 10, 0, 0), ("turtle", 40, 0, 0)];
    assert_eq!(simulate_run(&pieces, "wait 2.5")["health"], 4);
}

#[test]
fn heart_restores_health() {
    let pieces = [("turtle", 20, 0, 0), ("heart", 60, 0, 0)];
    assert_eq!(simulate_run(&pieces, "wait 2.5")["health"], 4);
}

#[test]
fn magnet_collects_out_of_reach_coin() {
    let coin = ("coin", 60, 45, 0);
    assert_eq!(simulate_run(&[coin], "wait 2.5")["score"], 0);
    assert_eq!(simulate_run(&[("magnet", 10, 0, 0), coin], "wait 2.5")["score"], 10);
}

#[test]
fn run_without_input_is_lost_on_every_seed() {
    for seed in 0..10 {
        let state = start_seeded_mode("runner", seed).play_script("wait 40").get_state();
        assert_eq!(state["outcome"], "lost", "seed {seed}");
    }
}

/// Returns the hazards in the first 20,000 ticks of the classic course for `seed`.
fn generate_hazards(seed: u64) -> Vec<Piece> {
    let (patterns, kinds) = &*RUNNER_REGISTRIES;
    let mut course = Course::new_classic(seed);
    std::iter::from_fn(|| course.pop_due_piece(20_000, patterns, kinds))
        .filter(|piece| piece.kind.is_hazard())
        .collect()
}

#[test]
fn no_hazard_is_visible_in_first_three_seconds() {
    for seed in 0..30 {
        let left_edge = generate_hazards(seed)[0].compute_bounds(180).min.x;
        assert!(left_edge > MIN_VISIBLE_PIXELS * UNITS_PER_PIXEL, "seed {seed}");
    }
}

#[test]
fn first_stage_hazards_are_100_to_300_ticks_apart() {
    for seed in 0..30 {
        let hazards = generate_hazards(seed);
        for pair in hazards.windows(2).take_while(|pair| pair[1].arrival < Pace::STAGE_TICKS - 45) {
            let gap_ticks = pair[1].arrival - pair[0].arrival;
            assert!((100..=300).contains(&gap_ticks), "seed {seed}: gap of {gap_ticks} ticks");
        }
    }
}

#[test]
fn hazard_kind_never_occurs_three_times_in_a_row() {
    for seed in 0..30 {
        for [first, second, third] in generate_hazards(seed).array_windows() {
            assert!(first.kind != second.kind || second.kind != third.kind, "seed {seed}");
        }
    }
}

#[test]
fn minimum_look_ahead_is_visible_at_any_aspect_ratio() {
    for size in [[80, 24], [60, 60], [240, 20], [120, 40]] {
        let count_figure_samples = |pieces: &[_]| {
            let mut sim = start_runner_with_pieces(pieces);
            sim.resize(size);
            sim.screen();
            sim.app
                .world_mut()
                .resource_mut::<Picture>()
                .samples_mut()
                .iter()
                .filter(|sample| sample.surface() == Surface::Figure)
                .count()
        };
        // At 1.5 pixels per tick, the hook's left edge is just inside the visible range.
        let hook = ("hook", (MIN_VISIBLE_PIXELS as u32 + 2) * 2 / 3, 14, 0);
        assert!(count_figure_samples(&[hook]) > count_figure_samples(&[]), "size {size:?}");
    }
}

#[test]
fn ghost_of_best_run_is_stored_per_seed() {
    let home = tempfile::tempdir().unwrap();
    let start_run = |seed| {
        let mut sim = create_game_with_home(&home);
        sim.start(Launch { seed, ..Launch::new(runner::MODE) }).unwrap();
        sim
    };
    let find_ghost_top_row = |seed| {
        let mut sim = start_run(seed);
        // A ghost that does not lead on score is drawn 8 ticks behind the hero.
        sim.play_script("wait 0.44").screen();
        let picture = sim.app.world().resource::<Picture>();
        (0..160).find(|&y| {
            (0..60).any(|x| picture.get(UVec2::new(x, y)).unwrap().0.surface() == Surface::Wall)
        })
    };
    assert_eq!(find_ghost_top_row(5), None);
    let mut best_run = start_run(5);
    best_run.play_script("hold Space 0.5\nwait 40");
    // The ground is at row 142. The ghost's head is about 32 + 22 pixels above it, at 1.5 samples
    // per pixel.
    assert_within_tolerance(find_ghost_top_row(5).unwrap().into(), 142.0 - 54.0 * 1.5, 5.0);
    assert_eq!(find_ghost_top_row(6), None);
}

/// Checks for the two errors that accumulate over time: leaked entities and rounding of distance.
#[test]
fn endless_run_does_not_degrade_over_one_hour() {
    let mut sim = create_game();
    sim.play_level("runner", "endless").unwrap();
    sim.app.add_systems(FixedFirst, |mut health: Single<&mut Health>| health.0 = Health::FULL);
    let entity_counts: Vec<_> =
        (0..60).map(|_| sim.play_script("wait 60").count_entities::<ModeId>()).collect();
    assert!(entity_counts.iter().all(|&count| count < 220), "{entity_counts:?}");

    // Seven stages of 840 ticks precede the maximum speed. A metre is 12 pixels.
    let speed_sum: f64 = (0..7).map(|stage| 1.5 + 0.1875 * f64::from(stage)).sum();
    let expected_metres = (speed_sum * 840.0 + 2.8125 * (216_000.0 - 7.0 * 840.0)) / 12.0;
    assert_within_tolerance(sim.get_state_number("distance"), expected_metres, 0.001);
}
