//! Tests of the plugins and the pack in `examples/`, which use only the public API.

#[path = "../../examples/first_person.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod first_person;
#[path = "../../examples/flying_enemy.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod flying_enemy;
#[path = "../../examples/grenade_launcher.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod grenade_launcher;
#[path = "../../examples/runner_obstacle.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod runner_obstacle;
#[path = "../../examples/sphere_brush.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod sphere_brush;

#[path = "../../examples/new_mode.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod new_mode;
#[path = "../../examples/new_system.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod new_system;
#[path = "../../examples/new_thing.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod new_thing;

use glyphdelve::{modes::runner::Piece, prelude::*, storage::Source};
use tempfile::TempDir;

use crate::support::*;

/// Creates a game with `plugin` added, and with no home directory.
fn create_example_game(plugin: fn(&mut App)) -> Sim {
    let mut app = glyphdelve::app();
    app.add_plugins(plugin);
    Sim::new(app)
}

#[test]
fn new_system_heals_after_ten_consecutive_cleared_hazards() {
    let mut sim = create_example_game(new_system::plugin);
    sim.play("runner").unwrap();
    let birds = (0..10).map(|index| create_piece("bird", 60 + 10 * index, 40, 0));
    sim.app.world_mut().spawn_batch(birds.chain([create_piece("turtle", 20, 0, 0)]));
    assert_eq!(sim.play_script("wait 2.5").get_state_number("health"), 3.0);
    assert_eq!(sim.play_script("wait 0.5").get_state_number("health"), 4.0);
}

#[test]
fn spring_launches_player_onto_ledge_above_jump_height() {
    let mut sim = create_example_game(new_thing::plugin);
    let level = Source::named("springs.txt", include_str!("../../examples/springs.txt"));
    sim.start(create_file_launch(maze::MODE, level)).unwrap();
    let state = sim.play_script("hold W 1.2\nwait 1").get_state();
    assert_eq!([&state["height"], &state["score"]], [1.5, 250.0]);
}

/// Starts Snake from the main menu, eats one apple, hits the wall, and returns the final report.
fn play_snake_to_end(home: &TempDir) -> serde_json::Value {
    let mut sim = create_game_with_plugin(new_mode::plugin, home);
    // Opening and closing the keys page must not affect the run or its replay.
    sim.activate_row("Snake").play_script("tap H\ntap Esc\nwait 0.5\ntap Up\nwait 3").report()
}

#[test]
fn snake_is_playable_from_main_menu() {
    let report = play_snake_to_end(&tempfile::tempdir().unwrap());
    assert_eq!(report["state"], json!({ "length": 4, "score": 10, "outcome": "lost" }));
}

#[test]
fn snake_bindings_are_listed_on_keys_page() {
    let mut sim = create_example_game(new_mode::plugin);
    sim.activate_row("Snake").play_script("tap H").assert_screen_contains("W, Up");
}

#[test]
fn snake_best_score_is_shown_in_next_session() {
    let home = tempfile::tempdir().unwrap();
    play_snake_to_end(&home);
    create_game_with_plugin(new_mode::plugin, &home).assert_screen_contains("best score 10");
}

#[test]
fn snake_replay_reproduces_run() {
    let home = tempfile::tempdir().unwrap();
    let expected = play_snake_to_end(&home);
    let mut sim = create_game_with_plugin(new_mode::plugin, &home);
    sim.activate_row("Replays").activate_row("Snake last").play_script("wait 5");
    assert_eq!(sim.report(), expected);
}

/// Starts a level with two adjacent enemies at grenade range, and a third outside the blast radius.
fn start_grenade_level(home: &TempDir) -> Sim {
    let mut sim = create_game_with_plugin(grenade_launcher::plugin, home);
    let level = Source::named("a.txt", "....G.......\n@...G......G\n............");
    sim.start(create_file_launch(maze::MODE, level)).unwrap();
    sim
}

/// Fires a grenade, quits while it is in flight, and continues the saved run in a new session.
fn restore_run_with_grenade_in_flight(mut sim: Sim, home: &TempDir) -> Sim {
    sim.play_script("tap V\nwait 0.3").execute_request(Request::Quit).unwrap();
    let mut restored = create_game_with_plugin(grenade_launcher::plugin, home);
    restored.start_mode_from_menu("Maze").play_script("tap Esc");
    restored
}

#[test]
fn grenade_key_hint_is_shown_in_new_and_restored_runs() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_grenade_level(&home);
    sim.assert_screen_contains("V grenade");
    restore_run_with_grenade_in_flight(sim, &home).assert_screen_contains("V grenade");
}

#[test]
fn grenade_restored_in_flight_damages_enemies_in_blast_radius() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = restore_run_with_grenade_in_flight(start_grenade_level(&home), &home);
    assert_eq!(sim.play_script("wait 0.7").get_state()["ammo"], 5);
    let is_damaged: Vec<_> =
        list_enemy_healths(&mut sim).into_iter().map(|health| health < 100).collect();
    assert_eq!(is_damaged, [true, true, false]);
}

fn start_haunted_level() -> Sim {
    let mut sim = create_example_game(flying_enemy::plugin);
    sim.play_level("maze", "haunted").unwrap();
    sim
}

#[test]
fn wraith_flies_through_wall_to_attack() {
    let mut sim = start_haunted_level();
    // The wraith starts 8 cells away, behind a wall and a closed door, at 2 cells per second.
    let wraith = sim.play_script("wait 2").get_state()["enemies"][0].clone();
    assert_within_tolerance(wraith["x"].as_f64().unwrap(), 5.5, 0.02);
    assert_eq!(wraith["y"], 1.5);
    assert_eq!(sim.play_script("wait 2.4").get_state()["health"], 90);
}

#[test]
fn collecting_treasure_spawns_another_wraith() {
    let mut sim = start_haunted_level();
    // Wait for the first wraith, kill it, and walk onto the treasure.
    let state = sim.play_script("wait 4.4\nhold F 0.5\nhold W 0.4").get_state();
    assert_eq!([&state["kills"], &state["score"]], [1, 150 + 250]);
    assert_eq!(state["enemies"][0]["kind"], "wraith");
    assert!(state["enemies"][0]["x"].as_f64() > Some(10.0));
}

#[test]
fn generated_course_contains_boulders() {
    let sim = create_example_game(runner_obstacle::plugin);
    let world = sim.app.world();
    let mut course = runner::Course::new_classic(0);
    let mut pieces =
        std::iter::from_fn(|| course.pop_due_piece(5000, world.resource(), world.resource()));
    assert!(pieces.any(|piece| &*piece.kind.name == "low_boulder"));
}

#[test]
fn boulder_damages_hero_only_when_low_and_outside_grace_period() {
    let mut sim = create_example_game(runner_obstacle::plugin);
    sim.play("runner").unwrap();
    // The first passes overhead, the second hits, and the third arrives in the grace period.
    for (name, arrival) in [("high_boulder", 40), ("low_boulder", 80), ("low_boulder", 120)] {
        let kind =
            sim.app.world().resource::<runner::PieceKinds>().find_by_name(name).unwrap().clone();
        sim.app.world_mut().spawn((runner::MODE, Piece { kind, arrival, ..default() }));
    }
    let state = sim.play_script("wait 2.5").get_state();
    assert_eq!([&state["cleared"], &state["health"]], [1, 3]);
}

#[test]
fn sphere_of_plugin_block_is_one_undo_step() {
    /// The number of integer lattice points within distance 3 of the origin.
    const SPHERE_BLOCK_COUNT: f64 = 123.0;
    let mut sim = create_example_game(sphere_brush::plugin);
    sim.play("builder").unwrap();
    let initial_count = sim.play_script("tap R\nmouse 0 100").get_state_number("blocks");
    assert_eq!(sim.get_state()["holding"], "marble");
    let expected_count = initial_count + SPHERE_BLOCK_COUNT;
    assert_eq!(sim.play_script("tap O").get_state_number("blocks"), expected_count);
    assert_eq!(sim.play_script("tap Z").get_state_number("blocks"), initial_count);
    assert_eq!(sim.play_script("tap Y").get_state_number("blocks"), expected_count);
}

#[test]
fn garden_run_can_be_won_after_restore() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_plugin(first_person::plugin, &home);
    assert_eq!(sim.activate_row("Garden").play_script("hold W 1.5").get_state()["left"], 2);
    sim.execute_request(Request::Quit).unwrap();

    let mut sim = create_game_with_plugin(first_person::plugin, &home);
    assert_eq!(sim.play_script("tap Enter\ntap Esc").get_state()["left"], 2);
    sim.assert_screen_contains("2 left");
    assert_eq!(sim.play_script("hold D 0.5\nhold W 0.5\nhold A 0.5").get_state()["left"], 1);
    sim.play_script("hold D 0.5\nhold S 0.5\nhold A 0.5\nhold S 1.5\nhold D 0.5\nhold W 0.8");
    assert_eq!(sim.get_state(), json!({ "left": 0, "score": 300, "outcome": "won" }));
}

/// Runs `script` in the game binary with the frost pack, and returns the report's `state` object.
fn simulate_with_frost_pack(mode_args: &str, script: &str) -> serde_json::Value {
    let args = format!("sim {mode_args} --pack examples/frost --script - --print json");
    run_binary(env!("CARGO_MANIFEST_DIR"), &args, script).parse_json()["state"].take()
}

#[test]
fn frost_pack_level_can_be_won_without_plugins() {
    let state = simulate_with_frost_pack("maze --level cold-store", "hold W 0.4\ntap F\nhold W 3");
    assert_eq!([&state["kills"], &state["ammo"]], [3, 11]);
    assert_eq!(state["outcome"], "won");
}

#[test]
fn frost_pack_adds_builder_block() {
    assert_eq!(simulate_with_frost_pack("builder", "tap R")["holding"], "ice");
}
