//! Tests the runner's persistent progress: medals, missions, colours, leaderboard and ghost.

use std::fs;

use glyphdelve::{canvas::PackedSample, modes::runner::SolverGoal, prelude::*, ui::MenuStack};
use tempfile::TempDir;

use crate::support::*;

const PROGRESS_FILE: &str = "runner.toml";

fn start_endless_run(home: &TempDir) -> Sim {
    let mut sim = create_game_with_home(home);
    sim.play_level("runner", "endless").unwrap();
    sim
}

fn create_home_with_progress(text: &str) -> TempDir {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[(PROGRESS_FILE, text)]);
    home
}

fn read_progress(home: &TempDir) -> toml::Table {
    fs::read_to_string(home.path().join(PROGRESS_FILE)).unwrap().parse().unwrap()
}

/// Returns the scores of the stored leaderboard, in stored order.
fn read_leaderboard_scores(home: &TempDir) -> Vec<i64> {
    let progress = read_progress(home);
    let entries = progress["top"].as_array().unwrap();
    entries.iter().map(|entry| entry["score"].as_integer().unwrap()).collect()
}

/// Renders a frame, and returns the number of samples that satisfy `predicate`.
fn count_samples(sim: &mut Sim, predicate: impl Fn(PackedSample) -> bool) -> usize {
    sim.screen();
    let mut picture = sim.app.world_mut().resource_mut::<Picture>();
    picture.samples_mut().iter().filter(|&&sample| predicate(sample)).count()
}

fn get_run(sim: &Sim) -> &Run {
    sim.app.world().resource()
}

/// Spawns `count` coins at ground level, one per tick, starting `delay_ticks` from now.
fn spawn_coins(sim: &mut Sim, delay_ticks: u32, count: u32) {
    let first_tick = get_run(sim).tick + delay_ticks;
    for tick in first_tick..first_tick + count {
        sim.app.world_mut().spawn((runner::MODE, create_piece("coin", tick, 0, 0)));
    }
}

#[test]
fn endless_run_scores_one_point_per_metre() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_endless_run(&home);
    // The hero moves 1.5 pixels per tick, and a metre is 12 pixels.
    sim.advance(80);
    assert_eq!(sim.get_state()["score"], 10);
}

#[test]
fn endless_result_shows_leaderboard_rank() {
    let home = tempfile::tempdir().unwrap();
    start_endless_run(&home).play_script("wait 40").assert_screen_contains("number 1");
}

#[test]
fn enter_on_endless_result_starts_run_with_new_seed() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_endless_run(&home);
    assert_eq!(sim.play_script("wait 40").get_state()["outcome"], "lost");
    assert!(sim.play_script("tap Enter").get_state()["outcome"].is_null());
    assert_ne!(get_run(&sim).launch.seed, 0);
}

#[test]
fn leaderboard_merges_best_ten_scores_of_two_instances() {
    let home = tempfile::tempdir().unwrap();
    let mut instances = [start_endless_run(&home), start_endless_run(&home)];
    let mut scores: Vec<_> = (0..12)
        .map(|index| {
            let sim = &mut instances[index % 2];
            let score = sim.play_script("wait 60").get_state_number("score") as i64;
            sim.play_script(&format!("tap Enter\nhold Space 0.{index}"));
            score
        })
        .collect();
    scores.sort_by_key(|score| -score);
    assert_eq!(read_leaderboard_scores(&home), scores[..10]);
    create_game_with_home(&home)
        .activate_row("Runner")
        .activate_row("Top ten")
        .assert_screen_contains(&format!("{} points", scores[0]));
}

#[test]
fn best_distance_marker_is_drawn_when_in_range() {
    let [no_record, near_record, far_record] = [0, 6, 600].map(|metres| {
        let home = create_home_with_progress(&format!("version = 1\nfarthest_metres = {metres}"));
        count_samples(&mut start_endless_run(&home), |sample| sample.surface() == Surface::Figure)
    });
    assert!(near_record > far_record, "{near_record} samples at 6 m, {far_record} at 600 m");
    assert_eq!(far_record, no_record);
}

/// Creates a `Sim` on `home`, and returns the text of its Missions page.
fn read_missions_page(home: &TempDir) -> String {
    create_game_with_home(home).activate_row("Runner").activate_row("Missions").get_screen_text()
}

/// Starts a classic run, spawns `count` coins in the hero's path, and plays for one second.
fn start_run_with_coins(sim: &mut Sim, count: u32) {
    sim.play("runner").unwrap();
    spawn_coins(sim, 10, count);
    sim.play_script("wait 1");
}

#[test]
fn only_first_three_missions_are_active_initially() {
    let page = read_missions_page(&tempfile::tempdir().unwrap());
    for expected in ["30 coins", "3 turtles", "0 of 27"] {
        assert!(page.contains(expected), "no {expected:?} in\n{page}");
    }
    assert!(!page.contains("hooks"), "the fourth mission is listed in\n{page}");
}

#[test]
fn result_screen_shows_mission_progress() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    start_run_with_coins(&mut sim, 20);
    let coin_count = sim.play_script("wait 40").get_state_number("coins");
    sim.assert_screen_contains(&format!("30 coins: {coin_count} of 30"));
}

#[test]
fn mission_progress_accumulates_across_runs() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    start_run_with_coins(&mut sim, 20);
    sim.play_script("wait 40");
    assert_eq!(read_progress(&home)["missions_done"], toml::Value::Array(Vec::new()));
    start_run_with_coins(&mut sim, 20);
    assert_eq!(read_progress(&home)["missions_done"], vec!["prizes_coin_30"].into());
    sim.assert_screen_contains("complete: Take 30 coins");
}

#[test]
fn completed_mission_is_replaced_by_next_after_relaunch() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    start_run_with_coins(&mut sim, 30);
    let page = read_missions_page(&home);
    assert!(page.contains("hooks") && page.contains("1 of 27"), "{page}");
}

/// Opens the Colours page for a player with 200 coins and three completed missions.
fn open_colours_page() -> (TempDir, Sim) {
    let home = create_home_with_progress(include_str!("../fixtures/runner-1/runner.toml"));
    let mut sim = create_game_with_home(&home);
    sim.activate_row("Runner").activate_row("Colours");
    (home, sim)
}

#[test]
fn locked_colour_shows_required_mission_count() {
    let (_home, mut sim) = open_colours_page();
    sim.assert_screen_contains("6 missions");
}

#[test]
fn unaffordable_colour_is_refused_with_shortfall() {
    let (home, mut sim) = open_colours_page();
    sim.activate_row("Lagoon").assert_screen_contains("200 more");
    let progress = read_progress(&home);
    assert_eq!(progress["coins"].as_integer(), Some(200));
    assert_eq!(progress["colour"].as_str(), Some(""));
}

#[test]
fn colour_earned_by_missions_is_free() {
    let (home, mut sim) = open_colours_page();
    sim.activate_row("Forest");
    let progress = read_progress(&home);
    assert_eq!(progress["coins"].as_integer(), Some(200));
    assert_eq!(progress["colour"].as_str(), Some("forest"));
}

#[test]
fn purchased_colour_is_charged_once() {
    let (home, mut sim) = open_colours_page();
    sim.activate_row("Sky")
        .activate_row("Forest")
        .activate_row("Sky")
        .assert_screen_contains(" 50 coins");
    let progress = read_progress(&home);
    assert_eq!(progress["coins"].as_integer(), Some(50));
    assert_eq!(progress["colour"].as_str(), Some("sky"));
}

#[test]
fn selected_colour_is_applied_to_hero_after_relaunch() {
    let (home, mut sim) = open_colours_page();
    sim.activate_row("Sky");
    let is_sky_blue = |sample: PackedSample| sample.colour() == Rgb(0xb8_e4ff);
    let mut relaunched = create_game_with_home(&home);
    assert!(count_samples(relaunched.start_mode_from_menu("Runner"), is_sky_blue) > 30);
    assert_eq!(count_samples(&mut start_mode("runner"), is_sky_blue), 0);
}

/// The text of a corrupt and of a newer progress file, each with part of its error message.
const UNREADABLE_PROGRESS: [(&str, &str); 2] =
    [("version = 1\ncoins = 'many'", "runner.toml:2"), ("version = 9", "newer release")];

#[test]
fn unreadable_progress_file_is_reported() {
    for (text, expected_error) in UNREADABLE_PROGRESS {
        let home = create_home_with_progress(text);
        let mut sim = create_game_with_home(&home);
        sim.resize([250, 40]);
        sim.assert_screen_contains(expected_error);
    }
}

#[test]
fn unreadable_progress_file_is_not_overwritten() {
    for (text, _) in UNREADABLE_PROGRESS {
        let home = create_home_with_progress(text);
        let mut sim = create_game_with_home(&home);
        sim.start_mode_from_menu("Runner").play_script("wait 40");
        assert!(get_run(&sim).is_over());
        assert_eq!(fs::read_to_string(home.path().join(PROGRESS_FILE)).unwrap(), text);
    }
}

/// Finishes the first short course without input, by restoring the hero's health on every tick.
fn finish_first_course_without_input() -> Sim {
    let mut sim = create_game();
    let name =
        sim.app.world().resource::<runner::ShortCourses>().iter_names().next().unwrap().to_owned();
    sim.play_level("runner", &name).unwrap();
    sim.app.add_systems(FixedFirst, |mut health: Single<&mut runner::Health>| health.0 = 4);
    sim.play_script("wait 70");
    sim
}

#[test]
fn result_screen_lists_missed_medals() {
    finish_first_course_without_input()
        .assert_screen_contains("finish (missed: no hit, every coin)");
}

#[test]
fn result_screen_offers_next_short_course() {
    let mut sim = finish_first_course_without_input();
    sim.activate_row("Next: ");
    let second_course =
        sim.app.world().resource::<runner::ShortCourses>().iter_names().nth(1).unwrap();
    assert_eq!(get_run(&sim).launch.level, second_course);
}

fn add_score(sim: &mut Sim, points: u32) {
    sim.app.world_mut().write_message(Scored(points));
}

/// Loses a classic run with 300 points, then restarts it against that run's ghost.
fn start_run_against_ghost(home: &TempDir) -> Sim {
    let mut sim = create_game_with_home(home);
    sim.play("runner").unwrap();
    add_score(&mut sim, 300);
    sim.play_script("wait 40").activate_row("Restart").play_script("wait 1");
    sim
}

#[test]
fn status_bar_shows_score_lead_over_ghost() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_run_against_ghost(&home);
    sim.assert_screen_contains("300 pts behind");
    add_score(&mut sim, 12_000);
    sim.play_script("wait 1").assert_screen_contains("11700 pts ahead");
}

#[test]
fn status_bar_shows_distance_to_finish_after_target_score() {
    let mut sim = start_mode("runner");
    add_score(sim.play_script("wait 1"), 12_000);
    sim.play_script("wait 1").assert_screen_contains("m to go");
    assert!(!sim.get_screen_text().contains(" 0 pts to go"));
}

#[test]
fn classic_run_against_ghost_is_winnable() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_run_against_ghost(&home);
    add_score(&mut sim, 12_000);
    // The finish line of the abandoned run must not affect the next one.
    sim.play_script("wait 1").play("runner").unwrap();
    solver::play_solution(&mut sim, 9000, SolverGoal::AvoidHits);
    assert_eq!(sim.get_state()["outcome"], "won");
}

/// Returns a classic run that is paused after one second.
fn start_paused_run() -> Sim {
    let mut sim = start_mode("runner");
    sim.set_fps(60);
    sim.play_script("wait 1\ntap Esc\nwait 1");
    sim
}

#[test]
fn resume_counts_down_for_1500_ms() {
    let mut sim = start_paused_run();
    let pause_tick = get_run(&sim).tick;
    assert_eq!(get_run(sim.play_script("tap Esc\nwait 1.2")).tick, pause_tick);
    assert_within_tolerance(
        get_run(sim.play_script("wait 1.1")).tick.into(),
        (pause_tick + 60).into(),
        2.0,
    );
}

#[test]
fn restart_has_no_countdown() {
    // The Enter tap itself lasts 12 ticks.
    assert_eq!(start_paused_run().activate_row("Restart").report()["tick"], 12);
}

#[test]
fn coins_are_counted_once_across_restart_leave_and_continue() {
    let home = tempfile::tempdir().unwrap();
    let collect_three_coins = |sim: &mut Sim| {
        spawn_coins(sim, 5, 3);
        sim.play_script("wait 0.2");
    };
    let mut sim = create_game_with_home(&home);
    sim.play("runner").unwrap();
    collect_three_coins(&mut sim);
    sim.execute_request(Request::Restart).unwrap();
    collect_three_coins(&mut sim);
    sim.execute_request(Request::Leave).unwrap();
    assert_eq!(read_progress(&home)["coins"].as_integer(), Some(6));

    let mut relaunched = create_game_with_home(&home);
    relaunched.execute_request(Request::Continue(runner::MODE.into())).unwrap();
    collect_three_coins(relaunched.play_script("tap Esc\nwait 1.6"));
    relaunched.play_script("tap Esc").activate_row("Missions").assert_screen_contains("9 of 30");
    relaunched.execute_request(Request::Restart).unwrap();
    assert_eq!(read_progress(&home)["coins"].as_integer(), Some(9));
}

/// Returns whether the run is over and its result screen is the only open page.
fn is_result_screen_open(sim: &Sim) -> bool {
    let world = sim.app.world();
    *world.resource::<State<Phase>>() == Phase::Over && world.resource::<MenuStack>().len() == 1
}

#[test]
fn result_screen_ignores_jump_key_until_it_is_idle() {
    let mut sim = start_mode("runner");
    sim.app.world_mut().write_message(Finished::from(Outcome::Lost));
    sim.play_script(&"wait 0.8\ntap Space\n".repeat(4));
    assert!(is_result_screen_open(&sim));
    assert_eq!(get_run(&sim).outcome(), Some(Outcome::Lost));
    assert!(sim.play_script("wait 2\ntap Space").get_state()["outcome"].is_null());
}

/// Loses an endless run, watches its replay, and seeks to the end. Returns the game and the length
/// of the run in ticks.
fn watch_replay_to_end(home: &TempDir) -> (Sim, u32) {
    let mut sim = start_endless_run(home);
    let tick_count = get_run(sim.play_script("wait 40")).tick;
    sim.activate_row("Watch").play_script("tap Space\ntap 9\nwait 1\ntap D\nwait 1");
    assert!(get_run(&sim).is_replay() && is_result_screen_open(&sim));
    (sim, tick_count)
}

#[test]
fn replay_seeks_backward_from_its_end() {
    let home = tempfile::tempdir().unwrap();
    let (mut sim, tick_count) = watch_replay_to_end(&home);
    assert_eq!(sim.play_script("tap A\nwait 1").report()["tick"], tick_count - 300);
}

#[test]
fn replay_result_offers_new_run_after_seeking() {
    let home = tempfile::tempdir().unwrap();
    let (mut sim, _) = watch_replay_to_end(&home);
    sim.play_script("tap A\nwait 1\ntap D\nwait 2").activate_row("New run");
    assert!(!get_run(&sim).is_replay());
    assert_ne!(get_run(&sim).launch.seed, 0);
}

#[test]
fn check_command_rejects_unattainable_mission_or_colour() {
    let create_mission =
        |fields| ("p/missions.toml", format!("[[mission]]\nname = 'm'\ntext = 't'\n{fields}"));
    let create_colour = |fields| ("p/colours.toml", format!("[[colour]]\nname = 'c'\n{fields}"));
    for ((path, text), expected_error) in [
        (create_mission("count = 'bounces'\nof = 'hook'\ngoal = 1"), "`launch`"),
        (create_mission("count = 'prizes'\nof = 'lion'\ngoal = 1"), "`prize = true`"),
        (create_mission("count = 'medals'\nin_one_run = true\ngoal = 4"), "to 3"),
        (create_colour("missions = 99"), "to 27"),
        (create_colour("swap = [['#123456', '#ffffff']]"), "colour #123456"),
    ] {
        let directory = tempfile::tempdir().unwrap();
        write_files(&directory, &[(path, &text)]);
        let output = run_binary(&directory, "check p", "");
        let messages = output.stdout + &output.stderr;
        assert_eq!(output.exit_code, 1, "{messages}");
        assert!(messages.contains(expected_error), "{messages}");
    }
}

#[test]
fn pending_progress_is_stored_once_file_is_writable() {
    let home = create_home_with_progress("version = 1");
    let path = home.path().join(PROGRESS_FILE);
    let writable = fs::metadata(&path).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    fs::set_permissions(&path, read_only).unwrap();
    let mut sim = start_endless_run(&home);
    sim.play_script("wait 60\ntap Enter\nwait 60");
    assert!(!read_progress(&home).contains_key("top"));
    fs::set_permissions(&path, writable).unwrap();
    assert_eq!(sim.play_script("tap Enter\nwait 60").get_state()["outcome"], "lost");
    assert_eq!(read_leaderboard_scores(&home).len(), 3);
}

#[test]
fn result_screen_shows_cause_of_death() {
    let home = tempfile::tempdir().unwrap();
    start_endless_run(&home).play_script("wait 40").assert_screen_contains("Killed by");
}
