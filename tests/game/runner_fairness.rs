//! Tests that runner courses are solvable with taps alone, with 100 ms of timing tolerance per tap.

use glyphdelve::{
    modes::runner::{
        Course, Hero, Landscape, MIN_VISIBLE_PIXELS, Pace, Piece, ShortCourses, SolverGoal, Streak,
        UNITS_PER_PIXEL, find_tap_sequence,
    },
    prelude::*,
};

use crate::support::*;

#[test]
fn every_pattern_is_fair_in_each_of_its_stages() {
    let (patterns, kinds) = &*RUNNER_REGISTRIES;
    let errors: Vec<_> = patterns
        .iter()
        .filter_map(|pattern| {
            Some((&pattern.name, pattern.find_fairness_error_in_any_stage(kinds)?))
        })
        .collect();
    assert!(errors.is_empty(), "{errors:?}");
}

#[test]
fn patterns_of_each_stage_are_solvable_in_sequence_at_minimum_gap() {
    let (patterns, kinds) = &*RUNNER_REGISTRIES;
    for stage in 0..Pace::STAGE_SPEEDS.len() {
        let mut pieces = Vec::new();
        let mut tick = 300;
        let stage_patterns = patterns
            .iter()
            .filter(|pattern| pattern.min_stage.is_some_and(|min_stage| min_stage <= stage));
        for pattern in stage_patterns {
            pieces.extend(pattern.create_pieces(tick, Pace::from_stage(stage), kinds));
            tick += pattern.compute_duration_ticks() + Course::get_gap_tick_range(stage).start();
        }
        assert!(pieces.iter().any(|piece| piece.kind.is_hazard()), "stage {stage}");
        assert!(
            find_tap_sequence(&pieces, 0, tick + 60, SolverGoal::AvoidHits).is_some(),
            "stage {stage}"
        );
    }
}

/// Returns the pieces in the first eight landscapes of the endless course for `seed`.
fn generate_endless_pieces(seed: u64) -> Vec<Piece> {
    let (patterns, kinds) = &*RUNNER_REGISTRIES;
    let mut course = Course::new_endless(seed);
    std::iter::from_fn(|| course.pop_due_piece(8 * Landscape::DURATION_TICKS, patterns, kinds))
        .collect()
}

#[test]
fn first_endless_piece_arrives_within_two_seconds() {
    for seed in 0..5 {
        assert!(generate_endless_pieces(seed)[0].arrival <= 120, "seed {seed}");
    }
}

#[test]
fn every_endless_hazard_is_visible_for_600_ms() {
    let visible_range = Hero::default().bounds().max.x..MIN_VISIBLE_PIXELS * UNITS_PER_PIXEL;
    for seed in 0..5 {
        for hazard in generate_endless_pieces(seed).iter().filter(|piece| piece.kind.is_hazard()) {
            let visible_ticks = (hazard.arrival.saturating_sub(99)..hazard.arrival)
                .filter(|&tick| visible_range.contains(&hazard.compute_bounds(tick).min.x));
            assert!(visible_ticks.count() >= 36, "seed {seed}: {hazard:?}");
        }
    }
}

#[test]
fn avalanche_set_piece_occurs_once_per_peaks_landscape() {
    for seed in 0..5 {
        let landscapes: Vec<_> = generate_endless_pieces(seed)
            .iter()
            .filter(|piece| *piece.kind.name == *"avalanche" && piece.duration_ticks > 200)
            .map(|piece| Landscape::from_tick(piece.arrival))
            .collect();
        assert_eq!(landscapes, [Landscape::Peaks; 2], "seed {seed}");
    }
}

#[test]
fn each_landscape_has_five_patterns_including_set_piece() {
    let (patterns, _) = &*RUNNER_REGISTRIES;
    for landscape in Landscape::ALL {
        let landscape_patterns: Vec<_> = patterns
            .iter()
            .filter(|pattern| pattern.landscape == Some(landscape) && pattern.min_stage.is_some())
            .collect();
        assert!(landscape_patterns.len() >= 5, "{landscape:?}");
        assert!(landscape_patterns.iter().any(|pattern| pattern.is_set_piece), "{landscape:?}");
    }
}

fn load_short_courses() -> ShortCourses {
    glyphdelve::app().world().resource::<ShortCourses>().clone()
}

#[test]
fn each_landscape_has_three_consecutive_short_courses() {
    let landscapes: Vec<_> = load_short_courses().iter().map(|course| course.landscape).collect();
    assert_eq!(landscapes, Landscape::ALL.map(|landscape| [landscape; 3]).concat());
}

#[test]
fn short_course_patterns_are_fair_at_course_stage() {
    let (patterns, kinds) = &*RUNNER_REGISTRIES;
    for course in load_short_courses().iter() {
        for name in &course.patterns {
            let pattern = patterns.find_by_name(name).unwrap();
            let error = pattern.find_fairness_error(kinds, course.stage, SolverGoal::AvoidHits);
            assert_eq!(error, None, "pattern {name} of course {}", course.name);
        }
    }
}

#[test]
fn solver_earns_every_medal_of_every_short_course() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    sim.activate_row("Runner").assert_screen_contains("11 more to unlock");
    for course in load_short_courses().iter() {
        sim.play_level("runner", &course.name).unwrap();
        solver::play_solution(&mut sim, 9000, SolverGoal::CollectAllCoins);
        sim.play_script("wait 5").assert_screen_contains("finish, no hit, every coin");
    }
    // A new `Sim` lists all 12 courses as unlocked, each with three medals.
    let course_list = create_game_with_home(&home).activate_row("Runner").get_screen_text();
    assert_eq!(course_list.matches("♦♦♦").count(), 12, "{course_list}");
}

#[test]
fn check_command_rejects_pack_with_unfair_content() {
    let format_pattern = |parts| format!("[[pattern]]\nname = 'a'\nfrom = 0\nparts = [{parts}]");
    let wide_pit = format_pattern("{ kind = 'pit', at = 0, length = 120 }");
    let dart_pattern = format_pattern("{ kind = 'dart', at = 0 }");
    let high_coin = format_pattern("{ kind = 'coin', at = 0, height = 150 }");
    let course = "[[course]]\nname = 'b'\nlesson = ''\nlandscape = 'city'\nstage = 0\ngap = 60\n\
                  patterns = ['a']";
    let dart = "[[piece]]\nname = 'dart'\nsprite = 'bird'\nsize = [4, 4]\nspeed = 200\ndamage = 1";
    let tall_turtle = "[[piece]]\nname = 'turtle'\nsprite = 'turtle'\nsize = [14, 90]\ndamage = 1";
    let cases: [(&[(&str, &str)], &str); 4] = [
        (
            &[("patterns.toml", &wide_pit)],
            "patterns.toml:2:8: \"a\" is not fair: in stage 0 no tap sequence",
        ),
        (
            &[("pieces.toml", dart), ("patterns.toml", &dart_pattern)],
            "visible for less than 600 ms",
        ),
        (&[("pieces.toml", tall_turtle)], "pattern \"turtle\" is not fair"),
        (&[("patterns.toml", &high_coin), ("courses.toml", course)], "collects every coin"),
    ];
    for (files, expected_error) in cases {
        let directory = tempfile::tempdir().unwrap();
        write_files(&directory, files);
        let output = run_binary(&directory, "check .", "");
        assert_eq!(output.exit_code, 1, "{}", output.stderr);
        assert!(output.stderr.contains(expected_error), "{}", output.stderr);
    }
}

fn is_solvable_without_hits(pieces: &[Piece]) -> bool {
    find_tap_sequence(pieces, 60, 260, SolverGoal::AvoidHits).is_some()
}

#[test]
fn solver_rejects_impossible_obstacles() {
    assert!(!is_solvable_without_hits(&[
        create_piece("turtle", 100, 0, 0),
        create_piece("hook", 100, 14, 0)
    ]));
    assert!(!is_solvable_without_hits(&[create_piece("pit", 100, 0, 110)]));
}

#[test]
fn solver_rejects_gap_without_timing_tolerance() {
    // A full jump clears the lion before a hook at tick 118 only with exact timing.
    assert!(!is_solvable_without_hits(&[
        create_piece("lion", 100, 0, 0),
        create_piece("hook", 118, 14, 0)
    ]));
    assert!(is_solvable_without_hits(&[
        create_piece("lion", 100, 0, 0),
        create_piece("hook", 150, 14, 0)
    ]));
}

#[test]
fn solver_wins_classic_course_without_damage() {
    for seed in 0..4 {
        let mut sim = start_seeded_mode("runner", seed);
        solver::play_solution(&mut sim, 9000, SolverGoal::AvoidHits);
        let state = sim.get_state();
        let streak = sim.app.world().resource::<Streak>();
        assert_eq!(state["outcome"], "won", "seed {seed}: {state}");
        assert!(state["score"].as_u64() >= Some(12_000), "seed {seed}: {state}");
        assert_eq!(state["health"], 4, "seed {seed}: {state}");
        assert_eq!(streak.in_a_row, streak.cleared_count, "seed {seed}: {state}");
    }
}

fn create_daily_launch() -> Launch {
    let mut sim = create_game();
    sim.play_level("runner", "daily").unwrap();
    sim.app.world().resource::<Run>().launch.clone()
}

#[test]
fn daily_run_is_seeded_with_its_date() {
    let launch = create_daily_launch();
    assert_eq!(launch.level.replace('-', ""), format!("daily {}", launch.seed));
}

#[test]
fn solver_survives_five_minutes_of_daily_run() {
    let mut sim = create_game();
    // A fixed seed makes the test independent of the current date.
    sim.start(Launch { seed: 20_270_102, ..create_daily_launch() }).unwrap();
    solver::play_solution(&mut sim, 18_000, SolverGoal::AvoidHits);
    let state = sim.get_state();
    assert!(state["outcome"].is_null(), "{state}");
    assert_eq!(state["health"], 4, "{state}");
    assert!(sim.get_state_number("cleared") > 150.0, "{state}");
}
