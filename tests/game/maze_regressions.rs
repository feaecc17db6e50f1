//! Regression tests for edge cases in the maze.

use glyphdelve::{engine::Settings, prelude::*, world::Thing};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::*;

#[test]
fn enemy_advances_when_shot_from_beyond_sight_range() {
    let mut sim = start_maze(include_str!("../fixtures/levels/distant-golem.txt"));
    let get_enemy_x = |sim: &mut Sim| sim.get_state()["enemies"][0]["x"].as_f64().unwrap();
    let start_x = get_enemy_x(&mut sim);
    assert!(get_enemy_x(sim.play_script("hold F 3")) < start_x - 2.0);
}

#[test]
fn pillar_blocks_shots_in_both_directions() {
    let level_text = include_str!("../fixtures/levels/pillar.txt");
    let mut sim = start_maze(level_text);
    let initial_enemy_healths = list_enemy_healths(&mut sim);
    assert_eq!(sim.play_script("hold F 1\nwait 5").get_state_number("health"), 100.0);
    assert_eq!(list_enemy_healths(&mut sim), initial_enemy_healths);

    // Control case: without the pillar, the enemy hits the player.
    let mut sim = start_maze(&level_text.replace('I', "."));
    assert!(sim.play_script("wait 6").get_state_number("health") < 100.0);
}

#[test]
fn key_dropped_by_flying_enemy_over_pit_is_reachable() {
    let mut sim = start_maze(include_str!("../fixtures/levels/key-over-pit.txt"));
    assert_eq!(sim.play_script("hold W 1.2\nwait 5\nhold F 6.5").get_state()["enemies"], json!([]));
    let world = sim.app.world_mut();
    let mut things = world.query::<(&Thing, &Body)>();
    let key = things.iter(world).find(|(thing, _)| thing.name == "blue_key");
    let floor_height = key.map(|(_, body)| world.resource::<Level>().tile_at(body.position).floor);
    assert!(
        floor_height == Some(0.0) || sim.get_state()["keys"] == json!(["blue"]),
        "floor height under the key: {floor_height:?}"
    );
}

/// Quick saves and loads next to an enemy, waits for `wait_seconds`, and returns the report. The
/// run is recorded as `a.replay` in `directory`.
fn record_quick_load(directory: &TempDir, wait_seconds: f32) -> Value {
    write_files(directory, &[("a.txt", "#@g#")]);
    let script = format!("wait 1\ntap K\nwait 1\ntap L\nwait {wait_seconds}");
    run_binary(directory, "sim maze a.txt --script - --print json --record a.replay", &script)
        .parse_json()
}

#[test]
fn quick_load_grants_temporary_invulnerability() {
    let directory = tempfile::tempdir().unwrap();
    let [loaded_health, protected_health, final_health] = [0.0, 1.7, 4.0].map(|wait_seconds| {
        record_quick_load(&directory, wait_seconds)["state"]["health"].as_u64().unwrap()
    });
    assert_eq!(protected_health, loaded_health);
    assert!(final_health < loaded_health);
}

#[test]
fn replay_reproduces_invulnerability_after_quick_load() {
    let directory = tempfile::tempdir().unwrap();
    let report = record_quick_load(&directory, 4.0);
    assert_eq!(run_binary(&directory, "replay a.replay --json", "").parse_json(), report);
}

#[test]
fn secret_banner_has_priority_over_sign() {
    let mut sim = start_maze("[legend]\n'@' = { like = '@', sign = 'Try the wall' }\n---\n#@S.#");
    sim.play_script("tap E\nwait 0.5").assert_screen_contains("Secret found");
    sim.play_script("wait 2").assert_screen_contains("Try the wall");
}

#[test]
fn out_of_range_setting_value_is_clamped() {
    let mut sim = create_game();
    let mut settings = sim.app.world_mut().resource_mut::<Settings>();
    for (value, expected) in [(-1, 0), (3, 2), (99, 2)] {
        settings.set(maze::DIFFICULTY, value);
        assert_eq!(settings.get(maze::DIFFICULTY), expected);
    }
}

#[test]
fn level_list_ignores_hidden_files() {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("._mine.txt", "resource fork"), ("._mine.png", "resource fork")]);
    let mut sim = create_game_with_plugin(notice_log_plugin, &home);
    assert!(!sim.activate_row("Maze").get_screen_text().contains("mine"));
    assert_eq!(list_error_notices(&sim), [""; 0]);
}

#[test]
fn level_list_uses_file_name_when_title_has_no_glyphs() {
    let home = tempfile::tempdir().unwrap();
    let files = [
        ("levels/a.txt", "name = '城堡の迷路'\n---\n@.>"),
        ("levels/b.txt", "name = '地下迷宮'\n---\n.@>"),
    ];
    write_files(&home, &files);
    let mut sim = create_game_with_plugin(notice_log_plugin, &home);
    assert_eq!(sim.activate_row("Maze").activate_row("b.txt").get_state_number("x"), 1.5);
    assert_eq!(list_error_notices(&sim), [""; 0]);
}
