//! Regression tests for bugs that are common in games: frame rate dependence, dropped input,
//! tunnelling, and input that leaks into menus.

use std::{f64::consts::SQRT_2, time::Duration};

use glyphdelve::{engine::Input, prelude::*, ui::MenuStack};

use crate::support::*;

const MODE_NAMES: [&str; 3] = ["maze", "runner", "builder"];

#[test]
fn simulation_is_independent_of_frame_rate_and_screen_size() {
    let script = "hold W+D 1.3\ntap Space\nmouse 40 -5\nhold Left+W+F 0.77\ntap E\nhold S 0.31\nwait 3\nhold Space 0.25\nwait 2";
    let configurations = [(60, [40, 12]), (15, [80, 24]), (240, [30, 10]), (1, [200, 60])];
    for mode in MODE_NAMES {
        let [baseline, other_reports @ ..] = configurations.map(|(fps, screen_size)| {
            let mut sim = start_mode(mode);
            sim.set_fps(fps);
            sim.resize(screen_size);
            sim.play_script(script).report()
        });
        assert_eq!(baseline["tick"], 78 + 12 + 46 + 12 + 19 + 180 + 15 + 120);
        for report in other_reports {
            assert_eq!(report, baseline, "{mode}");
        }
    }
}

#[test]
fn mouse_turn_is_independent_of_frame_rate() {
    for (fps, counts_per_frame) in [(15, 100), (60, 25), (240, 1)] {
        let mut sim = start_room_level();
        for _ in 0..100 / counts_per_frame {
            let motion = Vec2::X * counts_per_frame as f32;
            sim.app.world_mut().write_message(Input::MouseMotion(motion));
            sim.run_frame(Duration::from_secs(1) / fps);
        }
        // 100 counts are 12 degrees.
        assert_eq!(sim.get_state_number("heading"), 90.0 + 12.0, "at {fps} fps");
    }
}

#[test]
fn tap_within_one_frame_causes_one_jump() {
    for fps in [15, 240] {
        let mut sim = start_mode("runner");
        sim.resize([20, 8]);
        let world = sim.app.world_mut();
        world.write_message_batch([Input::Press(Key::Space), Input::Release(Key::Space)]);
        let mut cursor = world.resource::<Messages<PlaySound>>().get_cursor();
        let mut jump_count = 0;
        for _ in 0..2 * fps {
            sim.run_frame(Duration::from_secs(1) / fps);
            let sounds = cursor.read(sim.app.world().resource());
            jump_count += sounds.filter(|sound| sound.name == "jump").count();
        }
        assert_eq!(jump_count, 1, "at {fps} fps");
    }
}

#[test]
fn repeated_presses_within_one_frame_are_all_handled() {
    let mut sim = start_mode("builder");
    let inputs = [Input::Press(Key::T), Input::Release(Key::T)].repeat(3);
    sim.app.world_mut().write_message_batch(inputs);
    assert_eq!(sim.play_script("wait 0.1").get_state()["holding"], "log");
}

/// Sprints forward in `level_text` for five frames of 2 s each. Returns the final x and y.
fn sprint_with_long_frames(level_text: &str) -> [f64; 2] {
    let mut sim = start_maze(level_text);
    sim.play_script("tap R").send(Input::Press(Key::W));
    for _ in 0..5 {
        sim.run_frame(Duration::from_secs(2));
    }
    ["x", "y"].map(|axis| sim.get_state_number(axis))
}

#[test]
fn long_frame_does_not_tunnel_through_thin_wall() {
    let [x, _] = sprint_with_long_frames("#######\n#@.#..#\n#######");
    assert!(1.6 < x && x <= 2.7501, "x = {x}");
}

#[test]
fn long_frame_does_not_tunnel_between_diagonal_walls() {
    let [x, y] =
        sprint_with_long_frames("heading = 45\n---\n######\n#@.#.#\n#.#..#\n##...#\n######");
    assert!(x > 1.6 && x + y < 4.6, "x = {x}, y = {y}");
}

#[test]
fn player_slides_along_wall_at_constant_speed() {
    let wall_row = "#".repeat(26);
    let floor_cells = ".".repeat(23);
    let mut sim = start_maze(&format!("heading = 315\n---\n{wall_row}\n#@{floor_cells}#\n"));
    for step in 1..=28 {
        let expected_x = 1.5 + f64::from(step) * 0.2 * 5.0 / SQRT_2;
        assert_within_tolerance(
            sim.play_script("hold W 0.2").get_state_number("x"),
            expected_x,
            0.001,
        );
    }
    assert_eq!(sim.get_state_number("y"), 1.25);
}

#[test]
fn jump_key_held_through_death_does_not_dismiss_result_screen() {
    let mut sim = start_mode("runner");
    sim.send(Input::Press(Key::Space));
    for _ in 0..1200 {
        sim.send(Input::Repeat(Key::Space));
        sim.advance(3);
    }
    assert_eq!(sim.get_state()["outcome"], "lost");
    assert_eq!(sim.app.world().resource::<MenuStack>().top_menu().unwrap().title, "Game over");
    sim.send(Input::Release(Key::Space));
    assert_eq!(sim.play_script("tap Space").get_state()["health"], 4);
}

#[test]
fn result_screen_ignores_presses_for_750_milliseconds() {
    let mut sim = start_maze("@>");
    sim.play_script("hold W 0.2\ntap Space\ntap Enter");
    assert_eq!(sim.get_state()["outcome"], "won");
    assert!(sim.play_script("wait 0.4\ntap Enter").get_state()["outcome"].is_null());
}

#[test]
fn gameplay_keys_cannot_quit_from_result_screen() {
    let mut sim = start_mode("runner");
    sim.play_script("wait 20\ntap W\ntap Up\ntap S\ntap Space");
    assert!(!sim.has_quit());
    assert_eq!(sim.get_state()["health"], 4);
}

#[test]
fn paused_game_does_not_change() {
    for mode in MODE_NAMES {
        let mut sim = start_mode(mode);
        let initial_report = sim.play_script("hold W+Right 0.4\ntap Esc").report();
        let initial_screen = sim.screen().clone();
        assert_eq!(initial_report["paused"], true);
        sim.play_script("wait 10\nmouse 300 40").resize([77, 31]);
        sim.play_script("hold E+F 1").resize([120, 40]);
        assert_eq!(sim.report(), initial_report, "{mode}");
        assert_eq!(sim.screen(), &initial_screen, "{mode}");
    }
}

/// Holds W for 12 ticks, which moves the player to y = 4.5, then sends [`Input::FocusLost`].
fn lose_focus_while_walking() -> Sim {
    let mut sim = start_room_level();
    sim.send(Input::Press(Key::W));
    sim.advance(12);
    sim.send(Input::FocusLost);
    sim
}

#[test]
fn focus_loss_pauses_game() {
    assert_eq!(lose_focus_while_walking().report()["paused"], true);
}

#[test]
fn focus_loss_releases_held_keys() {
    let mut sim = lose_focus_while_walking();
    assert_within_tolerance(sim.play_script("tap Esc\nwait 1").get_state_number("y"), 4.5, 0.001);
    assert_eq!(sim.report()["paused"], false);
}
