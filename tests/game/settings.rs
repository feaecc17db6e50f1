//! Settings and key bindings, in the menus and in `settings.toml`.

use std::{fs, path::PathBuf};

use glyphdelve::{prelude::*, storage::Source};
use tempfile::TempDir;

use crate::support::*;

fn get_settings_path(home: &TempDir) -> PathBuf {
    home.path().join("settings.toml")
}

fn create_home_with_settings(content: impl AsRef<[u8]>) -> TempDir {
    let home = tempfile::tempdir().unwrap();
    fs::write(get_settings_path(&home), content).unwrap();
    home
}

fn read_settings(home: &TempDir) -> String {
    fs::read_to_string(get_settings_path(home)).unwrap()
}

/// Starts the empty room, with the player at y = 3.5, and collects error notices.
fn start_room_with_home(home: &TempDir) -> Sim {
    let mut sim = create_game_with_plugin(notice_log_plugin, home);
    sim.play_level("maze", "room").unwrap();
    sim
}

#[test]
fn style_change_applies_immediately() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_room_with_home(&home);
    assert!(!sim.play_script("tap Esc").activate_row("Settings").get_screen_text().contains('▀'));
    sim.play_script("tap Right").assert_screen_contains("▀▀▀");
}

#[test]
fn mouse_settings_persist_across_sessions() {
    let home = tempfile::tempdir().unwrap();
    start_room_with_home(&home)
        .play_script("tap Esc")
        .activate_row("Settings")
        .select_row("Mouse sensitivity")
        .play_script("tap Left\ntap Left")
        .activate_row("Invert mouse");
    let state = start_room_with_home(&home).play_script("mouse 100 100").get_state();
    assert_eq!([&state["heading"], &state["pitch"]], [90.0 + 9.6, 9.6]);
}

#[test]
fn changed_setting_is_saved_with_explanatory_comment() {
    let home = tempfile::tempdir().unwrap();
    start_room_with_home(&home)
        .play_script("tap Esc")
        .activate_row("Settings")
        .play_script("tap Right");
    let expected = "# How the picture becomes characters. It is one of ascii, blocks, mono, pure.\n\
                    style = \"blocks\"";
    assert!(read_settings(&home).contains(expected), "{}", read_settings(&home));
}

/// Starts the empty room with a gamepad connected, and opens the Keys page on its "Forward" row.
fn open_keys_page(home: &TempDir) -> Sim {
    let mut sim = start_room_with_home(home);
    sim.app.world_mut().spawn(Gamepad::default());
    sim.play_script("tap H");
    sim
}

fn bind_forward_to_i(home: &TempDir) -> Sim {
    let mut sim = open_keys_page(home);
    sim.play_script("tap Enter\ntap I");
    sim
}

#[test]
fn rebinding_to_key_in_use_is_rejected() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = open_keys_page(&home);
    sim.play_script("tap Enter\ntap S")
        .assert_screen_contains("S is already bound to \"Backward\"");
    sim.play_script("tap Enter\ntap M").assert_screen_contains("M is already bound");
    sim.activate_row("Mute").play_script("tap E").assert_screen_contains("in the maze");
    assert_eq!(start_room_with_home(&home).play_script("hold W 0.2").get_state_number("y"), 4.5);
}

#[test]
fn rebinding_key_keeps_gamepad_binding() {
    let home = tempfile::tempdir().unwrap();
    bind_forward_to_i(&home).assert_screen_contains("I, StickUp");
}

#[test]
fn rebound_key_replaces_default_in_next_session() {
    let home = tempfile::tempdir().unwrap();
    bind_forward_to_i(&home);
    let mut sim = start_room_with_home(&home);
    assert_eq!(sim.play_script("hold W 0.2").get_state_number("y"), 3.5);
    assert_eq!(sim.play_script("hold I 0.2").get_state_number("y"), 4.5);
}

#[test]
fn reset_restores_default_keys() {
    let home = tempfile::tempdir().unwrap();
    bind_forward_to_i(&home);
    create_game_with_home(&home).activate_row("Keys").activate_row("Reset all keys");
    assert_eq!(start_room_with_home(&home).play_script("hold W 0.2").get_state_number("y"), 4.5);
}

/// A settings file with comments, and with a table of a plugin that is not loaded.
const EDITED_SETTINGS: &str = "\
# mine
mute = false # not at night
field_of_view = 100

[snake]
length = 3 # long

[maze.keys]
jump = \"j\"
";

#[test]
fn manually_edited_settings_are_applied() {
    let home = create_home_with_settings(EDITED_SETTINGS);
    let mut sim = start_room_with_home(&home);
    assert!(sim.play_script("tap F3\ntap J").get_state_number("height") > 0.0);
    // The debug overlay shows the value that the camera uses.
    sim.assert_screen_contains("field of view 100°");
}

#[test]
fn save_changes_only_modified_value_in_externally_edited_file() {
    let home = create_home_with_settings(EDITED_SETTINGS);
    let mut sim = start_room_with_home(&home);
    let modified_text = EDITED_SETTINGS.replace("length = 3", "length = 4");
    fs::write(get_settings_path(&home), &modified_text).unwrap();
    sim.play_script("tap M");
    assert_eq!(read_settings(&home), modified_text.replace("mute = false", "mute = true"));
}

#[test]
fn invalid_settings_file_is_reported_without_data_loss() {
    let cases = [
        ("style = \"blo", "settings.toml:1:13:"),
        ("version = 2\nstyle = \"holograms\"", "newer release"),
        (
            "\nfield_of_view = 500 # wide\n",
            "settings.toml:2:17: `field_of_view` must be a whole number from 45 to 120",
        ),
        ("stlye = \"mono\"\n", "unknown setting `stlye`"),
        ("[runner.keys]\njump = [\"Spcae\"]\n", "unknown key \"Spcae\""),
        ("[runner.keys]\njump = [\"S\"]\n", "S is bound to both `jump` and `crouch`"),
        ("[keys]\npause = []\n", "`pause` needs a key"),
        ("[keys]\nreadout = 'Enter'\n", "reserved for the menus"),
        ("Version = '2'\n", "newer release"),
        ("[maze.kyes]\n", "unknown table `kyes`"),
    ];
    for (text, expected_error) in cases {
        let home = create_home_with_settings(text);
        let output =
            run_binary(&home, "sim runner --home . --script - --print json", "tap M\ntap Space");
        assert!(output.stderr.contains(expected_error), "{}", output.stderr);
        let report: serde_json::Value = output.stdout.parse().unwrap();
        assert_eq!(report["state"]["hero"], "jumping");
        let saved_text = read_settings(&home);
        let has_save_failed = !saved_text.contains("mute = true");
        assert_eq!(output.exit_code, i32::from(has_save_failed), "{text}");
        assert_eq!(output.stderr.contains("Not saved"), has_save_failed, "{text}");
        assert!(text.lines().all(|line| saved_text.contains(line)), "{saved_text}");
    }
}

#[test]
fn each_save_to_read_only_file_fails_with_error() {
    let home = create_home_with_settings("mute = false\n");
    let mut permissions = fs::metadata(get_settings_path(&home)).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(get_settings_path(&home), permissions).unwrap();
    let mut sim = start_room_with_home(&home);
    for script in ["tap M", "wait 10\ntap M"] {
        let old_error_count = list_error_notices(&sim).len();
        let new_errors = &list_error_notices(sim.play_script(script))[old_error_count..];
        assert!(new_errors.iter().any(|error| error.contains("read-only")), "{new_errors:?}");
    }
    assert_eq!(read_settings(&home), "mute = false\n");
}

#[test]
fn command_line_style_is_not_saved() {
    let home = create_home_with_settings("style = \"blocks\"\n");
    let output = run_binary(&home, "sim maze --home . --style pure --script -", "tap M");
    assert!(output.stdout.is_ascii());
    assert!(read_settings(&home).starts_with("style = \"blocks\"\n"));
}

const REDUCED_MOTION_SETTINGS: &str = "reduce_motion = true\nreduce_flashing = true\n";

#[test]
fn reduced_motion_stops_main_menu_animation() {
    let home = create_home_with_settings(REDUCED_MOTION_SETTINGS);
    let mut sim = create_game_with_home(&home);
    assert_eq!(sim.screen().clone(), *sim.play_script("wait 2").screen());
}

#[test]
fn reduced_flashing_stops_torch_flicker() {
    for (settings, should_flicker) in [(REDUCED_MOTION_SETTINGS, false), ("", true)] {
        let home = create_home_with_settings(settings);
        let mut sim = create_game_with_home(&home);
        sim.start(create_file_launch(maze::MODE, Source::named("a.txt", "t@..."))).unwrap();
        let first_screen = sim.play_script("wait 3").screen().clone();
        let has_changed = first_screen != *sim.play_script("wait 0.3").screen();
        assert_eq!(has_changed, should_flicker, "{settings:?}");
    }
}

#[test]
fn save_preserves_crlf_line_endings() {
    let home = create_home_with_settings("# mine\r\nmute = false\r\n");
    create_game_with_home(&home).play_script("tap M");
    assert_eq!(read_settings(&home), "# mine\r\nmute = true\r\n");
}

#[test]
fn save_does_not_overwrite_non_utf8_file() {
    const LATIN_1_SETTINGS: &[u8] = b"# r\xe9glages\n";
    let home = create_home_with_settings(LATIN_1_SETTINGS);
    let mut sim = create_game_with_plugin(notice_log_plugin, &home);
    assert_reports_error(sim.play_script("tap M"), "not UTF-8");
    assert_eq!(fs::read(get_settings_path(&home)).unwrap(), LATIN_1_SETTINGS);
}

#[test]
fn setting_names_are_case_insensitive() {
    let text = "Mute = false\n[KEYS]\nMUTE = 'J'\n[Maze.Keys]\nForward = 'I'\n";
    let home = create_home_with_settings(text);
    let args = "sim maze --level room --home . --script - --print json";
    let output = run_binary(&home, args, "hold I 0.2\ntap J");
    assert_eq!(output.stderr, "");
    assert_eq!(output.parse_json()["state"]["y"], 4.5);
    assert_eq!(read_settings(&home), text.replace("false", "true"));
}

#[test]
fn explicit_style_setting_overrides_no_color() {
    let home = tempfile::tempdir().unwrap();
    let has_colour = || {
        let mut command = create_binary_command(&home, "sim maze --home . --print ansi");
        let stdout = command.env("NO_COLOR", "1").output().unwrap().stdout;
        String::from_utf8(stdout).unwrap().contains("38;2;")
    };
    create_game_with_home(&home).play_script("tap M");
    assert!(!has_colour(), "saving `mute` must not set `style`");
    create_game_with_home(&home).activate_row("Settings").play_script("tap Right");
    assert!(has_colour());
    create_game_with_home(&home).activate_row("Settings").play_script("tap Left");
    assert!(has_colour());
}
