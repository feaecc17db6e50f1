//! End-to-end tests of the example plugins, the example pack and saved runs in a terminal.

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

use glyphdelve::prelude::*;

use crate::pty::*;

/// Re-executes the current test on a pseudo-terminal, and waits for its first frame. In that child
/// process, this function runs the game with `plugin` and `args`, and does not return.
///
/// `test_filter` must match only the calling test.
fn spawn_game_with_plugin(plugin: fn(&mut App), test_filter: &str, args: &str) -> PtyProcess {
    if std::env::var_os(CHILD_PROCESS_VARIABLE).is_some() {
        let mut app = glyphdelve::app();
        plugin(&mut app);
        _ = glyphdelve::run_with_args(
            app,
            ["game", "--terminal"].into_iter().chain(args.split(' ')),
        );
        std::process::exit(0);
    }
    let test_executable = std::env::current_exe().unwrap();
    let command = format!("exec '{}' --nocapture {test_filter}", test_executable.display());
    let pty = PtyProcess::spawn_command(&command, &[(CHILD_PROCESS_VARIABLE, "1")], (100, 30));
    pty.wait_for_frame();
    pty
}

#[test]
fn grenade_launcher_fires_on_its_key() {
    let mut pty =
        spawn_game_with_plugin(grenade_launcher::plugin, "grenade_launcher_fires", "play maze");
    pty.wait_for_text("♦ 6");
    pty.wait_for_text("V grenade");
    pty.send_input("v");
    pty.wait_for_text("♦ 5");
}

#[test]
fn flying_enemy_attacks_through_wall() {
    let pty = spawn_game_with_plugin(
        flying_enemy::plugin,
        "flying_enemy_attacks",
        "play maze --level haunted",
    );
    pty.wait_for_text("░ 90");
}

#[test]
fn runner_obstacle_damages_hero() {
    // With seed 1, the course starts with the boulder pattern, whose first boulder passes overhead.
    let pty = spawn_game_with_plugin(
        runner_obstacle::plugin,
        "runner_obstacle_damages",
        "play runner --seed 1",
    );
    pty.wait_for_text("11950 pts to go");
    pty.wait_for_text("██████░░");
}

#[test]
fn sphere_brush_edit_can_be_undone() {
    let mut pty = spawn_game_with_plugin(sphere_brush::plugin, "sphere_brush_edit", "play builder");
    let parse_block_count = |pty: &PtyProcess| {
        let text = pty.get_screen_text();
        text.split(" blocks in").next()?.split_whitespace().last()?.parse::<u32>().ok()
    };
    pty.send_input("\x1bOR");
    pty.wait_for_text("blocks in");
    let initial_count = parse_block_count(&pty);
    pty.send_input("o");
    pty.wait_until("the sphere", |pty| {
        parse_block_count(pty) > initial_count.map(|count| count + 50)
    });
    pty.send_input("z");
    pty.wait_until("the undo", |pty| parse_block_count(pty) == initial_count);
}

#[test]
fn first_person_player_collects_treasure() {
    let mut pty =
        spawn_game_with_plugin(first_person::plugin, "first_person_player", "play garden");
    pty.wait_for_text("3 left");
    pty.send_repeated_input("w", 30);
    pty.wait_for_text("2 left");
}

#[test]
fn frost_pack_level_is_playable() {
    let pack_directory = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/frost");
    let mut pty =
        PtyProcess::spawn_game(&format!("--pack '{pack_directory}' play maze --level cold-store"));
    pty.wait_for_text("The Cold Store");
    pty.send_repeated_input("w", 15);
    pty.wait_for_text("♦ 12");
}

#[test]
fn saved_run_is_restored_paused() {
    let play_command = format!("{GAME_BINARY} --terminal play maze");
    let mut pty = PtyProcess::spawn_command(
        &format!("trap : INT; {play_command} --level room; exec {play_command}"),
        &[],
        (80, 24),
    );
    pty.wait_for_text("0:01");
    pty.send_input("\x03");
    pty.wait_for_text("Paused");
    assert!(pty.get_screen_text().contains("0:01"), "{}", pty.get_screen_text());
    pty.send_input("\r");
    pty.wait_for_text("0:02");
}
