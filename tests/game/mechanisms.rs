//! Signals, moving floors and ceilings, and the other interactive features of a level's legend.

use glyphdelve::{modes::maze::Enemy, prelude::*, storage::Source, world::Thing};

use crate::support::*;

/// Starts the level `grid` with the entries of `legend` and a default ceiling height of 4.
fn start_maze_with_legend(legend: &str, grid: &str) -> Sim {
    start_maze(&format!("[legend]\n'.'.ceiling = 4\n{legend}\n---\n{grid}"))
}

/// Starts the level `grid` with the entries of `legend`, and with `X` as a wall that the signal
/// `go` opens.
fn start_maze_with_gate(legend: &str, grid: &str) -> Sim {
    start_maze_with_legend(
        &format!("X = {{ wall = 'metal', speed = 20, on.go = '.' }}\n{legend}"),
        grid,
    )
}

#[test]
fn each_kind_of_trigger_sends_its_signal() {
    let cases = [
        ("1.sends = 'go'", "1@X>", "hold S 0.3"),
        ("1 = { wall = 'stone', sends = 'go' }", "1@X>", "mouse 1500 0\ntap E\nmouse 1500 0"),
        ("1 = { thing = 'health', sends = 'go' }", "1@X>", "hold S 0.3"),
        (
            "1 = { thing = 'gnasher', sends = 'go' }",
            "11|@X>",
            "mouse 1500 0\nhold F 2\nmouse 1500 0",
        ),
    ];
    for (trigger_entry, grid, script) in cases {
        let mut sim = start_maze_with_gate(trigger_entry, grid);
        assert!(sim.play_script("hold W 1").get_state()["outcome"].is_null(), "{trigger_entry}");
        sim.play_script(script).play_script("wait 0.4\nhold W 1");
        assert_eq!(sim.get_state()["outcome"], "won", "{trigger_entry}");
    }
}

#[test]
fn enemy_group_sends_no_signal_while_one_member_is_alive() {
    let mut sim = start_maze_with_gate("1 = { thing = 'gnasher', sends = 'go' }", "1#1|@X>");
    let state = sim.play_script("mouse 1500 0\nhold F 2\nmouse 1500 0\nhold W 1").get_state();
    assert_eq!(state["kills"], 1);
    assert!(state["outcome"].is_null());
}

const LIFT_LEGEND: &str = "L = { sends = 'up', delay = 0.5, on.up = 'H' }
H = { floor = 2, speed = 2, after = { seconds = 1, becomes = 'L' } }";

#[test]
fn lift_carries_player_with_configured_timing() {
    let mut sim = start_maze_with_legend(LIFT_LEGEND, "@L");
    // At 5 cells per second, the player reaches the lift after 0.1 s.
    for (script, expected_height) in
        [("hold W 0.5", 0.0), ("wait 0.6", 1.0), ("wait 1", 2.0), ("wait 2", 0.0)]
    {
        assert_within_tolerance(
            sim.play_script(script).get_state_number("height"),
            expected_height,
            0.08,
        );
    }
}

/// Starts a level whose pressure plate raises the floor under a pickup and an enemy to height 2.
fn start_maze_with_things_on_moving_floors() -> Sim {
    let legend = "1.sends = 'up'
2 = { thing = 'health', on.up = 'H' }
3 = { thing = 'golem', on.up = 'H' }
H.floor = 2";
    start_maze_with_legend(legend, "@1#2#3")
}

#[test]
fn moving_floor_carries_things() {
    let mut sim = start_maze_with_things_on_moving_floors();
    let world = sim.play_script("hold W 0.3\nwait 2").app.world_mut();
    let mut bodies = world.query_filtered::<&Body, With<Thing>>();
    let heights: Vec<_> = bodies.iter(world).map(|body| body.position.y).collect();
    assert_eq!(heights, [2.0, 2.0]);
}

#[test]
fn moving_floor_does_not_change_level_revision() {
    let mut sim = start_maze_with_things_on_moving_floors();
    let initial_revision = sim.app.world().resource::<Level>().revision();
    let level = sim.play_script("hold W 0.3\nwait 2").app.world().resource::<Level>();
    assert_eq!(level.revision(), initial_revision);
}

#[test]
fn run_saved_on_moving_lift_matches_uninterrupted_run() {
    let directory = tempfile::tempdir().unwrap();
    let text = format!("[legend]\n'.'.ceiling = 4\n{LIFT_LEGEND}\n---\n@L..m.k.v\n....s.c.W");
    write_files(&directory, &[("a.txt", &text)]);
    let run_script = |args: &str, script: &str| {
        let args = format!("sim maze {args} --script - --print json");
        run_binary(&directory, &args, script).parse_json()
    };
    let first_script = "hold W 0.2\nhold F 1\n";
    let second_script = "hold F 1.5\n";
    let height = run_script("a.txt --home h", first_script)["state"]["height"].as_f64().unwrap();
    assert!(0.5 < height && height < 1.9, "the lift must be in motion, but height is {height}");
    assert_eq!(
        run_script("--home h --continue", second_script),
        run_script("a.txt", &format!("{first_script}{second_script}"))
    );
}

#[test]
fn crusher_damages_bodies_only_while_lowered() {
    let legend = "C = { ceiling = 2, speed = 9, after = { seconds = 1, becomes = 'K' } }
K = { ceiling = 0.2, speed = 9, after = { seconds = 0.6, becomes = 'C' } }
1 = { like = 'C', thing = 'gnasher' }";
    let mut sim = start_maze_with_legend(legend, "@C.>#1");
    assert_eq!(sim.play_script("hold W 0.2\nwait 0.7").get_state_number("health"), 100.0);
    let state = sim.play_script("wait 1.2\nhold W 0.6").get_state();
    assert!(matches!(state["health"].as_u64(), Some(60 | 70)), "{state}");
    assert_eq!(state["kills"], 1);
    assert_eq!(state["outcome"], "won");
}

#[test]
fn arena_stays_locked_until_spawned_enemy_is_killed() {
    let legend = "1.sends = 'in'\n2.on.in = '3'\n3 = { grate = 'bars', on.out = ',' }\n',' = {}
4.on.in = '5'\n5 = { thing = 'gnasher', sends = 'out' }";
    let mut sim = start_maze_with_legend(legend, "@21.........4");
    assert_eq!(sim.count_entities::<Enemy>(), 0);
    assert!(sim.play_script("hold W 0.45\nhold S 0.5").get_state_number("x") > 2.0);
    assert_eq!(sim.count_entities::<Enemy>(), 1);
    assert!(sim.play_script("hold F 1\nwait 1\nhold S 1").get_state_number("x") < 1.0);
}

/// Steps on a pressure plate that turns its own cell and the cell of a golem into walls.
fn trigger_walls_in_occupied_cells() -> Sim {
    let legend = "1 = { sends = 'go', on.go = '#' }\n2 = { thing = 'golem', on.go = '#' }";
    let mut sim = start_maze_with_legend(legend, "@1.#.2");
    sim.play_script("hold W 0.2\nwait 4");
    sim
}

#[test]
fn wall_rises_only_after_player_leaves_its_cell() {
    let mut sim = trigger_walls_in_occupied_cells();
    assert_eq!(sim.get_state_number("height"), 0.0);
    assert_within_tolerance(
        sim.play_script("hold W 0.3\nwait 4\nhold S 1").get_state_number("x"),
        2.25,
        0.01,
    );
}

#[test]
fn rising_wall_moves_enemy_to_adjacent_cell() {
    assert_eq!(trigger_walls_in_occupied_cells().get_state()["enemies"][0]["x"], 4.5);
}

/// Turns by 12 degrees, enters one of two teleporters that target each other, and waits.
fn enter_two_way_teleporter() -> Sim {
    let mut sim = start_maze_with_legend("1.teleport = '2'\n2.teleport = '1'", "@1#.2.");
    sim.play_script("mouse 100 0\nhold W 0.12\nwait 1");
    sim
}

#[test]
fn teleporter_preserves_heading() {
    assert_within_tolerance(enter_two_way_teleporter().get_state_number("heading"), 12.0, 0.01);
}

#[test]
fn destination_teleporter_does_not_trigger_on_arrival() {
    assert_within_tolerance(enter_two_way_teleporter().get_state_number("x"), 4.55, 0.15);
}

#[test]
fn missing_or_duplicate_teleport_target_is_rejected() {
    for grid in ["@1", "@122"] {
        let text = format!("[legend]\n1.teleport = '2'\n2 = {{}}\n---\n{grid}");
        let message = read_level("a.txt", text).unwrap_err().to_string();
        assert!(message.contains("'2'"), "{grid}: {message}");
    }
}

#[test]
fn grate_blocks_only_movement() {
    let mut sim = start_maze("@.|..h");
    assert_within_tolerance(sim.play_script("hold W 3").get_state_number("x"), 1.75, 0.01);
    assert!(sim.get_state_number("health") < 100.0);
    assert_eq!(sim.play_script("hold F 1.5").get_state()["kills"], 1);
}

#[test]
fn only_solid_scenery_blocks_movement() {
    for (thing_name, is_passable) in
        [("pillar", false), ("keg", false), ("barrel", true), ("tree", true), ("statue", true)]
    {
        let mut sim = start_maze_with_legend(&format!("1.thing = '{thing_name}'"), "@1>");
        let has_won = sim.play_script("hold W 1").get_state()["outcome"] == "won";
        assert_eq!(has_won, is_passable, "{thing_name}");
    }
}

#[test]
fn keg_chain_reaction_kills_only_enemy_in_line_of_sight() {
    let mut sim = start_maze("@.....k.k.k\n######.###|\n######|###g\n########g#");
    let state = sim.play_script("tap F\nwait 1").get_state();
    assert_eq!(state["kills"], 1);
    assert_eq!(state["health"], 100);
}

#[test]
fn keg_explosion_damages_nearby_player() {
    assert!(start_maze("@.k").play_script("tap F\nwait 1").get_state_number("health") < 70.0);
}

#[test]
fn wall_text_is_rendered_without_control_characters() {
    let mut sim =
        start_maze_with_legend(r#"1 = { wall = 'stone', words = "KEEP OUT \u001b[2J" }"#, "@..1");
    sim.play_script("wait 2").assert_screen_contains("KEEP OUT");
    assert!(!sim.get_screen_text().contains('\u{1b}'));
}

#[test]
fn occluded_wall_text_is_not_rendered() {
    let mut sim = start_maze_with_legend("1 = { wall = 'stone', words = 'KEEP OUT' }", "@#.1");
    assert!(!sim.get_screen_text().contains("KEEP"));
}

#[test]
fn triggered_mechanism_plays_one_sound() {
    #[derive(Resource, Default)]
    struct SoundLog(Vec<&'static str>);

    fn record_sounds(mut sounds: MessageReader<PlaySound>, mut log: ResMut<SoundLog>) {
        log.0.extend(sounds.read().map(|sound| sound.name));
    }

    let mut sim = start_maze_with_gate("1.sends = 'go'", "X....@1.");
    sim.app.init_resource::<SoundLog>().add_systems(Last, record_sounds);
    assert_eq!(sim.play_script("hold W 0.3").app.world().resource::<SoundLog>().0, ["grind"]);
}

#[test]
fn mechanism_out_of_view_is_announced_with_direction() {
    let mut sim = start_maze_with_gate("1.sends = 'go'", "X....@1.");
    sim.play_script("hold W 0.3").assert_screen_contains("opens behind you");
}

#[test]
fn mechanism_message_is_appended_to_pickup_message() {
    let legend = "1 = { thing = 'red_key', sends = 'go' }\nX.on.go = 'g'";
    let mut sim = start_maze_with_legend(legend, "X#...@1.");
    sim.play_script("hold W 0.3").assert_screen_contains("red key. Something stirs behind you");
}

#[test]
fn guide_names_pickup_that_opens_route() {
    let mut sim = start_maze_with_gate("1 = { thing = 'treasure', sends = 'go' }", "1..@X>");
    sim.play_script("tap G").assert_screen_contains("to the treasure");
}

fn start_maze_with_switch_behind_player() -> Sim {
    start_maze_with_gate("1 = { wall = 'stone', sends = 'go' }", "1..@X>")
}

#[test]
fn guide_targets_switch_before_exit() {
    let mut sim = start_maze_with_switch_behind_player();
    sim.play_script("tap G").assert_screen_contains("to a lever");
    sim.play_script("mouse 1500 0\nhold W 1\ntap E\nwait 1\ntap G")
        .assert_screen_contains("to the exit");
}

#[test]
fn map_marks_switch() {
    start_maze_with_switch_behind_player()
        .play_script("tap G\ntap Tab")
        .assert_screen_contains("!");
}

#[test]
fn unsolvable_level_is_playable_with_warning() {
    let mut sim = start_maze("@.#>");
    sim.play_script("hold W 0.3").assert_screen_contains("cannot be reached");
    assert!(sim.get_state_number("x") > 1.5);
}

#[test]
fn hot_reload_preserves_effects_of_signals() {
    let directory = tempfile::tempdir().unwrap();
    let text = "[legend]\n1.sends = 'up'\n2 = { like = '~', floor = -1, speed = 9, on.up = '.' }\n---\n@1.222";
    write_files(&directory, &[("a.txt", text)]);
    let mut sim = create_game();
    let source = Source::read(directory.path().join("a.txt")).unwrap();
    sim.start(create_file_launch(maze::MODE, source)).unwrap();
    sim.play_script("hold W 1");
    write_files(&directory, &[("a.txt", &format!("name = 'Edited'\n{text}"))]);
    let state = sim.play_script("wait 2").get_state();
    assert_eq!(sim.app.world().resource::<Level>().name, "Edited");
    assert_eq!(state["height"], 0.0);
    assert_eq!(state["health"], 100);
}
