//! A saved run is overwritten only by its own continuation, and is deleted only on request.

use glyphdelve::{engine::Choice, prelude::*};
use tempfile::TempDir;

use crate::support::*;

/// Creates a home directory with a pack of two levels. Level A has armour to carry into level B.
fn create_home_with_two_levels() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    let levels = [("levels/a.txt", "@[...>"), ("levels/b.txt", "@.........>")];
    write_files(home.path().join("packs/p"), &levels);
    home
}

fn get_tick(sim: &Sim) -> u32 {
    sim.app.world().resource::<Run>().tick
}

/// Returns the tick and the armour of the two saved runs of level B, in menu order.
fn list_runs_of_second_level(home: &TempDir) -> [(u32, u64); 2] {
    [0, 1].map(|row_offset| {
        let mut sim = create_game_with_home(home);
        sim.activate_row("Maze")
            .select_row("B ")
            .play_script(&"tap Down\n".repeat(row_offset))
            .play_script("tap Enter");
        (get_tick(&sim), sim.get_state()["armour"].as_u64().unwrap())
    })
}

#[test]
fn win_saves_carried_inventory_separately_from_existing_run_of_next_level() {
    for starts_next_level in [false, true] {
        let home = create_home_with_two_levels();
        run_binary(&home, "sim maze --level b --home . --script -", "hold W 0.5\ntap K\nwait 1");
        let mut sim = create_game_with_home(&home);
        sim.play_level("maze", "a").unwrap();
        let armour = sim.play_script("hold W 2\nwait 1").get_state()["armour"].as_u64().unwrap();
        if starts_next_level {
            sim.activate_row("Next");
        }
        sim.execute_request(Request::Quit).unwrap();
        assert!(armour > 0 && list_saved_runs(&home).len() == 2, "{:?}", list_saved_runs(&home));
        let carried_tick = if starts_next_level { 12 } else { 0 };
        assert_eq!(list_runs_of_second_level(&home), [(carried_tick, armour), (102, 0)]);
    }
}

#[test]
fn restart_after_win_keeps_run_of_next_level() {
    let home = create_home_with_two_levels();
    let mut sim = create_game_with_home(&home);
    sim.play_level("maze", "a").unwrap();
    sim.play_script("hold W 2\nwait 1")
        .activate_row("Restart")
        .execute_request(Request::Quit)
        .unwrap();
    assert_eq!(list_saved_runs(&home), ["maze-a.run", "maze-b.run"]);
}

/// Runs `script` in the descent with the command-line `options`, and returns the final tick. The
/// run is saved in `home`.
fn play_descent(home: &TempDir, options: &str, script: &str) -> u64 {
    let args = format!("sim maze --level endless --home . --script - --print json {options}");
    run_binary(home, &args, script).parse_json()["tick"].as_u64().unwrap()
}

/// Creates a home directory with two saved descents: seed 5 at tick 120, then seed 77 at tick 60.
fn create_home_with_two_seeds() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    play_descent(&home, "--seed 5", "wait 2");
    play_descent(&home, "--seed 77", "wait 1");
    home
}

/// Returns the ticks of the latest saved descent and of the one with seed 5.
fn read_saved_ticks(home: &TempDir) -> [u64; 2] {
    ["--continue", "--continue --seed 5"].map(|options| play_descent(home, options, ""))
}

#[test]
fn each_seed_has_separate_saved_run() {
    assert_eq!(read_saved_ticks(&create_home_with_two_seeds()), [60, 120]);
}

#[test]
fn sim_command_replaces_only_run_with_same_seed() {
    let home = create_home_with_two_seeds();
    play_descent(&home, "--seed 77", "wait 0.5");
    assert_eq!(list_saved_runs(&home).len(), 2);
    assert_eq!(read_saved_ticks(&home), [30, 120]);
}

#[test]
fn level_menu_distinguishes_saved_runs_by_seed() {
    let home = create_home_with_two_seeds();
    create_game_with_home(&home)
        .activate_row("Maze")
        .assert_screen_contains("continue 0:02.0, seed 5");
}

#[test]
fn new_descent_keeps_deeper_run_with_same_seed() {
    let home = tempfile::tempdir().unwrap();
    let launch = Launch { level: "endless".to_owned(), ..Launch::new(maze::MODE) };
    let mut sim = create_game_with_home(&home);
    sim.start(launch.clone().with(maze::DEPTH, 12)).unwrap();
    sim.play_script("wait 0.5")
        .execute_request(Request::StartOver(Choice { launch, ..default() }))
        .unwrap();
    sim.execute_request(Request::Quit).unwrap();
    let expected = ["maze-the-descent--depth-1.run", "maze-the-descent--depth-12.run"];
    assert_eq!(list_saved_runs(&home), expected);
}

#[test]
fn concurrent_continuations_of_one_run_are_saved_separately() {
    let home = create_home_with_two_levels();
    run_binary(&home, "sim maze --level b --home . --script -", "wait 1");
    let mut first_game = create_game_with_home(&home);
    let mut second_game = create_game_with_home(&home);
    for (sim, script) in [(&mut first_game, "wait 5"), (&mut second_game, "wait 1")] {
        sim.start_mode_from_menu("Maze").play_script("tap Esc").play_script(script);
    }
    first_game.execute_request(Request::Quit).unwrap();
    second_game.execute_request(Request::Quit).unwrap();
    assert_eq!(list_runs_of_second_level(&home), [(60 + 12 + 60, 0), (60 + 12 + 300, 0)]);
}

#[test]
fn deleting_saved_run_requires_confirmation() {
    let home = create_home_with_two_levels();
    for level in ["a", "b"] {
        run_binary(&home, &format!("sim maze --level {level} --home . --script -"), "wait 1");
    }
    let mut sim = create_game_with_home(&home);
    sim.activate_row("Maze")
        .activate_row("Delete an unfinished run")
        .activate_row("A,")
        .play_script("tap Enter");
    assert_eq!(list_saved_runs(&home).len(), 2);
    sim.activate_row("A,").activate_row("Delete");
    assert_eq!(list_saved_runs(&home), ["maze-b.run"]);
}

#[test]
fn second_pause_menu_row_keeps_run_in_every_mode() {
    for mode in ["maze", "runner", "builder"] {
        let mut sim = start_mode(mode);
        let tick = get_tick(sim.play_script("tap K\ntap Esc"));
        assert!(sim.play_script("tap Down\ntap Enter").report()["mode"].is_null(), "{mode}");
        sim.execute_request(Request::Continue(ModeId(mode).into())).unwrap();
        assert_eq!(get_tick(&sim), tick, "{mode}");
    }
}

#[test]
fn restart_of_short_run_needs_no_confirmation() {
    let mut sim = start_room_level();
    assert_eq!(get_tick(sim.play_script("wait 3\ntap Esc").activate_row("Restart")), 12);
}

#[test]
fn restart_after_10_seconds_requires_confirmation() {
    let mut sim = start_room_level();
    // The default row of the confirmation page cancels the restart.
    sim.play_script("wait 10.2\ntap Esc").activate_row("Restart").play_script("tap Enter");
    assert_eq!(get_tick(&sim), 612);
    assert_eq!(get_tick(sim.activate_row("Restart").activate_row("Discard and restart")), 12);
}

#[test]
fn unedited_new_worlds_share_one_saved_run() {
    let home = tempfile::tempdir().unwrap();
    for _ in 0..3 {
        let mut sim = create_game_with_home(&home);
        sim.activate_row("Builder")
            .activate_row("New platform")
            .play_script("tap Enter")
            .execute_request(Request::Quit)
            .unwrap();
    }
    assert_eq!(list_saved_runs(&home).len(), 1);
}
