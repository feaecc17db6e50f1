//! Editing and playtesting maze levels in the builder's 3D view.

use std::fs;

use glyphdelve::{
    prelude::*,
    storage::Source,
    world::{Block, Region},
};

use crate::support::*;

const CRLF_LEVEL: &str =
    "# mine\r\nname = 'Mine'  # kept\r\n---\r\n\r\n#######  \r\n#@ ..>#\r\n#..\r\n#######";
/// A level whose start cell uses a legend character instead of `@`.
const CUSTOM_START_LEVEL: &str = "[legend]\nP = { like = '@', floor = 0.25 }\n---\n#P...>";
/// Aims the camera straight down at the start cell, with east to the right.
const AIM_AT_START_SCRIPT: &str = "hold W 0.2333\nmouse 0 900";

/// Opens a level file that contains `bytes`, aims at its start, runs `script` and quits. Returns
/// the saved file.
fn edit_level_bytes(bytes: &[u8], script: &str) -> Vec<u8> {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("mine.txt");
    fs::write(&path, bytes).unwrap();
    let mut sim = create_game_with_home(&home);
    sim.start(create_file_launch(builder::MODE, Source::read(&path).unwrap())).unwrap();
    sim.play_script(AIM_AT_START_SCRIPT)
        .play_script(script)
        .execute_request(Request::Quit)
        .unwrap();
    fs::read(path).unwrap()
}

/// Calls [`edit_level_bytes`] with the UTF-8 level `text`.
fn edit_level_text(text: &str, script: &str) -> String {
    String::from_utf8(edit_level_bytes(text.as_bytes(), script)).unwrap()
}

/// Opens the level `text` in the builder, without a file on disk.
fn open_level<'a>(sim: &'a mut Sim, text: &str) -> &'a mut Sim {
    sim.start(create_file_launch(builder::MODE, Source::named("mine.txt", text))).unwrap();
    sim
}

#[test]
fn save_changes_only_edited_cells() {
    assert_eq!(
        edit_level_text(CRLF_LEVEL, "hold D 0.25\ntap E"),
        CRLF_LEVEL.replace("@ ..", "@ #.")
    );
    assert_eq!(
        edit_level_text(CRLF_LEVEL, "hold D 0.125\ntap C\nhold D 0.25\nhold S 0.125\ntap 4\ntap E"),
        CRLF_LEVEL.replace("@ ..", "@>>>").replace("#..\r", "#.>>>\r")
    );
}

#[test]
fn placing_start_moves_existing_start() {
    let script = "hold D 0.25\ntap 3\ntap E";
    assert_eq!(edit_level_text(CRLF_LEVEL, script), CRLF_LEVEL.replace("@ ..", ". @."));
    assert_eq!(
        edit_level_text(CUSTOM_START_LEVEL, script),
        CUSTOM_START_LEVEL.replace("#P...", "#..@.")
    );
}

#[test]
fn edit_beyond_row_end_extends_row() {
    assert_eq!(
        edit_level_text(CRLF_LEVEL, "hold D 0.5\nhold S 0.125\ntap F"),
        CRLF_LEVEL.replace("#..\r", "#..##.\r")
    );
}

#[test]
fn undo_restores_original_text() {
    let script = "hold D 0.125\ntap E\nhold D 0.125\ntap 3\ntap E\ntap Z\ntap Z";
    assert_eq!(edit_level_text(CRLF_LEVEL, script), CRLF_LEVEL);
}

#[test]
fn save_preserves_utf16_encoding() {
    let encode_utf16 = |text: &str| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    assert_eq!(
        edit_level_bytes(&encode_utf16(CRLF_LEVEL), "hold D 0.25\ntap E"),
        encode_utf16(&CRLF_LEVEL.replace("@ ..", "@ #."))
    );
}

#[test]
fn start_cell_is_never_overwritten() {
    assert_eq!(edit_level_text(CRLF_LEVEL, "tap E\ntap F"), CRLF_LEVEL);
    assert_eq!(
        edit_level_text(CRLF_LEVEL, "tap C\nhold D 0.25\ntap E"),
        CRLF_LEVEL.replace("@ ..", "@##.")
    );
    assert_eq!(edit_level_text(CUSTOM_START_LEVEL, "tap E"), CUSTOM_START_LEVEL);
}

#[test]
fn playtest_key_toggles_between_editor_and_edited_level() {
    let mut sim = create_game();
    record_notices(open_level(&mut sim, CRLF_LEVEL)).play_script(AIM_AT_START_SCRIPT);
    // The new wall blocks the only route.
    assert_last_notice(sim.play_script("hold D 0.25\ntap E\ntap P"), "cannot be reached");
    sim.play_script("tap P");
    let editor_state = sim.play_script("tap Z\ntap 3\ntap E").get_state();
    assert_eq!(sim.play_script("tap P").report()["mode"], "maze");
    assert_eq!(sim.get_state_number("x"), 3.5);
    assert_eq!(sim.play_script("tap P").get_state(), editor_state);
}

#[test]
fn won_playtest_returns_to_editor_without_score() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    open_level(&mut sim, CRLF_LEVEL).play_script("tap P\nhold W 2");
    assert_eq!(sim.get_state()["outcome"], "won");
    assert_eq!(sim.play_script("tap Enter").report()["mode"], "builder");
    assert!(!home.path().join("scores.toml").exists());
}

#[test]
fn won_playtest_preserves_unfinished_maze_run() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    sim.play("maze").unwrap();
    let expected_report = sim.play_script("hold W 1").report();
    open_level(&mut sim, CRLF_LEVEL).play_script("tap P\nhold W 2");
    assert_eq!(sim.get_state()["outcome"], "won");
    sim.play_script("tap Enter").execute_request(Request::Continue(maze::MODE.into())).unwrap();
    sim.screen();
    assert_eq!(sim.report(), expected_report);
}

#[test]
fn playtest_preserves_unrecorded_maze_run() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    sim.play("maze").unwrap();
    sim.app.world_mut().resource_mut::<Run>().disable_recording();
    let expected_report = sim.play_script("hold W 1").report();
    assert_eq!(open_level(&mut sim, CRLF_LEVEL).play_script("tap P").report()["mode"], "maze");
    sim.execute_request(Request::Continue(maze::MODE.into())).unwrap();
    assert_eq!(sim.report(), expected_report);
}

#[test]
fn fill_that_invalidates_level_is_rejected() {
    let mut sim = create_game();
    let level = (".".repeat(260) + "\n").repeat(260);
    let initial_count = record_notices(open_level(&mut sim, &level)).get_state_number("blocks");
    let region = Region::from_corners(IVec3::ZERO, IVec3::splat(259));
    // Blocks 1 to 4 are `#`, `.`, `@` and `>`. Each exit counts towards the limit on things.
    for (block_id, cause) in [(4, "limit of 50000 things"), (1, "no floor to start on")] {
        sim.app.world_mut().write_message(builder::Fill { region, block: Block(block_id) });
        assert_last_notice(sim.play_script("wait 0.1"), cause);
        assert_eq!(sim.get_state_number("blocks"), initial_count);
    }
}
