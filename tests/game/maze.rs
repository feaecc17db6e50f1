//! Maze movement, doors, hazards, pickups, navigation aids and hot reloading.

use std::{f64::consts::SQRT_2, fs, path::Path, time::Duration};

use glyphdelve::{engine::Input, prelude::*, storage::Source};
use proptest::prelude::*;

use crate::support::*;

#[test]
fn room_level_starts_in_start_cell_facing_south() {
    let state = start_room_level().get_state();
    assert_eq!([&state["x"], &state["y"]], [8.5, 3.5]);
    assert_eq!(state["heading"], 90.0);
    assert_eq!(state["health"], 100);
    assert!(state["outcome"].is_null());
}

#[test]
fn walk_speed_is_five_cells_per_second_in_every_direction() {
    let diagonal_component = 5.0 / SQRT_2;
    for (script, expected_x, expected_y) in [
        ("hold W 1", 8.5, 8.5),
        ("hold D 1", 3.5, 3.5),
        ("hold A 1", 13.5, 3.5),
        ("hold S 0.2", 8.5, 2.5),
        ("hold W+A 1", 8.5 + diagonal_component, 3.5 + diagonal_component),
    ] {
        let mut sim = start_room_level();
        assert_within_tolerance(sim.play_script(script).get_state_number("x"), expected_x, 0.001);
        assert_within_tolerance(sim.get_state_number("y"), expected_y, 0.001);
    }
}

#[test]
fn sprint_increases_speed_by_fifty_percent() {
    let mut sim = start_room_level();
    assert_within_tolerance(
        sim.play_script("tap R\nhold W 1").get_state_number("y"),
        3.5 + 7.5,
        0.001,
    );
}

#[test]
fn pitch_is_clamped_to_eighteen_degrees() {
    let mut sim = start_room_level();
    assert_eq!(sim.play_script("hold Up 2").get_state_number("pitch"), 18.0);
    assert_eq!(sim.play_script("mouse -1000 9000").get_state_number("pitch"), -18.0);
}

#[test]
fn heading_wraps_below_zero() {
    let mut sim = start_room_level();
    assert_eq!(sim.play_script("mouse -1000 9000").get_state_number("heading"), 330.0);
}

const WALK_SCRIPT: &str = "hold W 1.5";
const JUMP_SCRIPT: &str = "hold W 0.6\nhold W+Space 0.9";

/// Starts a corridor whose cells from x = 3 have the heights `floor` and `ceiling`.
fn start_corridor(floor: f32, ceiling: f32) -> Sim {
    start_maze(&format!(
        "[legend]\n'.' = {{ ceiling = 3 }}\n'=' = {{ floor = {floor}, ceiling = {ceiling} }}\n---\n@..======"
    ))
}

/// Returns whether `script` moves the player into the cells with the heights `floor` and `ceiling`.
fn can_enter_cells(floor: f32, ceiling: f32, script: &str) -> bool {
    start_corridor(floor, ceiling).play_script(script).get_state_number("x") > 4.0
}

#[test]
fn walking_climbs_only_up_to_maximum_step_height() {
    assert!(can_enter_cells(0.3, 3.0, WALK_SCRIPT));
    assert!(!can_enter_cells(0.35, 3.0, WALK_SCRIPT));
}

#[test]
fn jumping_climbs_only_up_to_maximum_jump_height() {
    assert!(can_enter_cells(0.75, 3.0, JUMP_SCRIPT));
    assert!(!can_enter_cells(0.8, 3.0, JUMP_SCRIPT));
}

#[test]
fn player_needs_minimum_headroom() {
    assert!(can_enter_cells(0.0, 0.75, WALK_SCRIPT));
    assert!(!can_enter_cells(0.0, 0.7, WALK_SCRIPT));
}

#[test]
fn player_falls_to_lower_floor() {
    assert_eq!(start_corridor(-2.0, 3.0).play_script(WALK_SCRIPT).get_state_number("height"), -2.0);
}

/// Wins a level with a par of 9 s and one secret in 1.9 s: a wait of 1 s, then 4.5 cells at 5 cells
/// per second.
fn win_level_under_par() -> Sim {
    let mut sim = start_maze("par = 9\n---\n@....>.S$");
    assert_eq!(sim.play_script("wait 1\nhold W 3").get_state()["outcome"], "won");
    sim
}

#[test]
fn exit_awards_bonus_for_each_second_under_par() {
    assert_eq!(win_level_under_par().get_state()["score"], 1000 + 8 * 20);
}

#[test]
fn result_screen_shows_level_statistics() {
    let mut sim = win_level_under_par();
    for expected in ["You win", "0:01.9", "0:09.0", "0 of 1"] {
        sim.assert_screen_contains(expected);
    }
}

/// From west to east: a red key, the start, a plain door, a red door and the exit.
const DOOR_LEVEL: &str = "r@.D.R.>";

#[test]
fn door_blocks_player_until_used() {
    let mut sim = start_maze(DOOR_LEVEL);
    assert_eq!(sim.play_script("hold W 1").get_state_number("x"), 2.75);
    sim.assert_screen_contains("E open");
    assert_eq!(sim.play_script("tap E\nhold W 1").get_state_number("x"), 4.75);
}

#[test]
fn locked_door_opens_only_with_its_key() {
    let mut sim = start_maze(DOOR_LEVEL);
    sim.play_script("hold W 1\ntap E\nhold W 1");
    assert_eq!(sim.play_script("tap E\nhold W 0.5").get_state_number("x"), 4.75);
    sim.assert_screen_contains("needs the red key");
    assert_eq!(sim.play_script("hold S 1").get_state()["keys"], json!(["red"]));
    assert_eq!(sim.play_script("hold W 1\ntap E\nhold W 1").get_state()["outcome"], "won");
}

#[test]
fn closed_secret_door_renders_as_wall() {
    let render_wall = |symbol: char| {
        let mut sim = start_maze(&format!("#####\n#@.{symbol}$\n#####"));
        sim.play_script("wait 3").screen().clone()
    };
    assert_eq!(render_wall('S'), render_wall('#'));
}

#[test]
fn opening_secret_door_counts_secret() {
    let state = start_maze("@S$").play_script("tap E\nwait 1.2\nhold W 1").get_state();
    assert_eq!(state["secrets"], 1);
    // The secret awards 500 points, and the treasure behind it 250.
    assert_eq!(state["score"], 500 + 250);
}

/// Walks over a health pickup at full health, and stops on lava.
fn start_maze_on_lava() -> Sim {
    let mut sim = start_maze("@+.~");
    sim.play_script("hold W 1");
    sim
}

#[test]
fn lava_damages_player_until_death() {
    let mut sim = start_maze_on_lava();
    let initial_health = sim.get_state_number("health");
    assert_eq!(sim.play_script("wait 1").get_state_number("health"), initial_health - 24.0);
    assert_eq!(sim.play_script("wait 5").get_state()["outcome"], "lost");
}

#[test]
fn health_pickup_is_collected_only_below_full_health() {
    let mut sim = start_maze_on_lava();
    let reduced_health = sim.play_script("wait 1\nhold S 0.2\nwait 0.3").get_state_number("health");
    assert_eq!(sim.play_script("hold S 1").get_state_number("health"), reduced_health + 25.0);
}

#[test]
fn hazard_damage_is_independent_of_entry_tick() {
    for delay_ticks in 0..15 {
        let mut sim = start_maze("[legend]\nx = { hazard = 100 }\n---\n@..x....");
        sim.advance(delay_ticks);
        // Crossing one cell at 5 cells per second takes 0.2 s.
        assert_within_tolerance(sim.play_script("hold W 2").get_state_number("health"), 80.0, 1.0);
    }
}

#[test]
fn fractional_hazard_damage_accumulates() {
    let mut sim = start_maze("[legend]\n'@' = { hazard = 1 }\n---\n@");
    assert_eq!(sim.play_script("wait 10").get_state_number("health"), 90.0);
}

#[test]
fn map_shows_only_explored_cells() {
    let mut sim = start_maze("########\n#@.D..>#\n########");
    sim.play_script("tap Tab").assert_screen_contains("██@→..==  ");
    sim.play_script("tap E\nwait 1\nhold W 0.1\ntap E\nwait 1")
        .assert_screen_contains("@→......>.██");
}

#[test]
fn guide_targets_key_before_exit() {
    let mut sim = start_maze("b..@..B>");
    sim.play_script("tap G").assert_screen_contains("to the blue key");
    sim.play_script("hold S 1\ntap G").assert_screen_contains("to the exit");
}

#[test]
fn sign_placeholder_expands_to_bound_key() {
    let mut sim = start_maze("[legend]\n\"?\" = { sign = \"{jump} leaps\" }\n---\n@?");
    sim.play_script("hold W 0.3").assert_screen_contains("Space leaps");
}

/// Writes a level to `path`, starts it and walks to its wall at x = 3. Then overwrites the file
/// with invalid text, and walks for another second.
fn start_level_then_corrupt_file(path: &Path) -> Sim {
    fs::write(path, "@..#....").unwrap();
    let mut sim = create_game();
    sim.start(create_file_launch(maze::MODE, Source::read(path).unwrap())).unwrap();
    assert_eq!(sim.play_script("hold W 1").get_state_number("x"), 2.75);
    fs::write(path, "\n@....?#..").unwrap();
    sim.play_script("hold W 1");
    sim
}

#[test]
fn failed_hot_reload_keeps_last_valid_level() {
    let directory = tempfile::tempdir().unwrap();
    let mut sim = start_level_then_corrupt_file(&directory.path().join("live.txt"));
    assert_eq!(sim.get_state_number("x"), 2.75);
}

#[test]
fn hot_reload_error_is_shown_until_file_is_valid() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("live.txt");
    let mut sim = start_level_then_corrupt_file(&path);
    sim.assert_screen_contains("live.txt:2:6: unknown character '?'");
    fs::write(&path, "@.....#").unwrap();
    assert!(!sim.play_script("wait 1.5").get_screen_text().contains("unknown"));
}

#[test]
fn hot_reload_replaces_grid_without_moving_player() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("live.txt");
    let mut sim = start_level_then_corrupt_file(&path);
    fs::write(&path, "@.....#").unwrap();
    assert_eq!(sim.play_script("wait 0.5").get_state_number("x"), 2.75);
    assert_eq!(sim.play_script("hold W 1").get_state_number("x"), 5.75);
}

const RANDOM_GRID_SYMBOLS: &[char] = &['#', '#', '.', '.', '.', '1', '2', '3', '4'];
const RANDOM_GRID_LEGEND: &str = "[legend]
1 = { floor = 0.25 }
2 = { floor = 0.6 }
3 = { floor = -0.5 }
4 = { ceiling = 0.9 }
---
";

/// Returns the symbol at `cell` of the row-major 8x8 grid `symbols`. The start replaces the cell
/// (4, 4), and cells out of bounds are walls.
fn get_grid_symbol(symbols: &[char], cell: IVec2) -> char {
    match cell.to_array() {
        [4, 4] => '@',
        [x @ 0..8, y @ 0..8] => symbols[(y * 8 + x) as usize],
        _ => '#',
    }
}

/// Presses each movement key whose bit is set in `key_mask`, releases the others, and moves the
/// mouse horizontally by `mouse_counts`.
fn send_movement_input(sim: &mut Sim, key_mask: u8, mouse_counts: i32) {
    let world = sim.app.world_mut();
    for (bit, key) in [Key::W, Key::A, Key::D, Key::S, Key::Space, Key::R].into_iter().enumerate() {
        let is_pressed = key_mask >> bit & 1 == 1;
        world.write_message(if is_pressed { Input::Press(key) } else { Input::Release(key) });
    }
    world.write_message(Input::MouseMotion(Vec2::X * mouse_counts as f32));
}

proptest! {
    #![proptest_config(create_proptest_config(40))]

    #[test]
    fn player_never_overlaps_wall_or_level_boundary(
        symbols in proptest::collection::vec(proptest::sample::select(RANDOM_GRID_SYMBOLS), 64),
        frames in proptest::collection::vec((0..64_u8, -900..900, 1..400_u64), 40),
    ) {
        let get_symbol = |cell| get_grid_symbol(&symbols, cell);
        let grid: String = (0..8)
            .flat_map(|y| (0..8).map(move |x| get_symbol(IVec2::new(x, y))).chain(['\n']))
            .collect();
        let wall_cells: Vec<_> = (-1..9)
            .flat_map(|y| (-1..9).map(move |x| IVec2::new(x, y)))
            .filter(|&cell| get_symbol(cell) == '#')
            .map(|cell| cell.as_vec2())
            .collect();
        let mut sim = start_maze(&format!("{RANDOM_GRID_LEGEND}{grid}"));
        sim.resize([8, 4]);
        for (key_mask, mouse_counts, frame_milliseconds) in frames {
            send_movement_input(&mut sim, key_mask, mouse_counts);
            sim.run_frame(Duration::from_millis(frame_milliseconds));
            let position = Vec2::from(["x", "y"].map(|axis| sim.get_state_number(axis) as f32));
            for &cell in &wall_cells {
                let distance = position.distance(position.clamp(cell, cell + 1.0));
                prop_assert!(distance > 0.24, "distance to the wall at {cell} is {distance}");
            }
        }
    }
}
