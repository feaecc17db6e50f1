//! Authoring levels in the editor's 2D view, and sharing them as `.zip` packs.

use std::{fs, io::Write, path::Path};

use glyphdelve::{modes::builder::LevelCheckResult, prelude::*};
use tempfile::TempDir;

use crate::support::*;

/// Two rooms that a wall at x = 3 separates. The start is at 1,1 and the exit at 5,1.
const TWO_ROOM_LEVEL: &str = "#######\n#@.#.>#\n#..#..#\n#######\n";
/// A level with comments and CRLF line endings, before and after [`edit_legend_and_size`].
const COMMENTED_LEVEL: &str = "# Mine\r\n[legend]\r\n'#' = { wall = 'moss' }  # damp\r\n\
    ---\r\n#####\r\n#@.>#\r\n#####\r\n";
const EDITED_COMMENTED_LEVEL: &str = "# Mine\r\n[legend]\r\n'#' = { wall = \"books\" }  # damp\r\n\
    1 = { like = \".\", floor = 0.25, sign = 'Say \"hi\"' }\r\n\
    ---\r\n######\r\n##@1>#\r\n######\r\n";

/// Taps each of the whitespace-separated `keys`. `D*3` taps D three times, and `=r` selects the
/// character `r` in the palette.
fn tap_keys<'a>(sim: &'a mut Sim, keys: &str) -> &'a mut Sim {
    let expand_token = |token: &str| match (token.strip_prefix('='), token.split_once('*')) {
        (Some(symbol), _) => format!("tap Enter\ntype {symbol}\ntap Enter\n"),
        (_, Some((key, count))) => format!("tap {key}\n").repeat(count.parse().unwrap()),
        _ => format!("tap {token}\n"),
    };
    sim.play_script(&keys.split_whitespace().map(expand_token).collect::<String>())
}

/// Returns the result of the editor's level check, which `Sim` runs in the frame after an edit.
fn get_check_result(sim: &mut Sim) -> LevelCheckResult {
    sim.screen();
    sim.app.world().resource::<LevelCheckResult>().clone()
}

/// Asserts that the level check found a route to the exit and no problem.
#[track_caller]
fn assert_level_is_solvable(sim: &mut Sim) {
    let result = get_check_result(sim);
    assert!(!result.has_problem && !result.shortest_route.is_empty(), "{}", result.summary);
}

/// Asserts that the level check found a problem whose summary contains `cause`.
#[track_caller]
fn assert_level_is_unsolvable(sim: &mut Sim, cause: &str) {
    let result = get_check_result(sim);
    assert!(result.has_problem && result.summary.contains(cause), "{}", result.summary);
}

/// Writes `text` to `levels/a.txt` in `home` and opens it in the 2D view, with the cursor on the
/// start cell.
fn open_editor(home: &TempDir, text: &str) -> Sim {
    write_files(home, &[("levels/a.txt", text)]);
    let mut sim = create_game_with_home(home);
    sim.activate_row("Builder")
        .activate_row("a.txt")
        .play_script("hold W 0.2333\nmouse 0 900\nwait 0.1\ntap Tab");
    sim
}

/// Saves the level that [`open_editor`] opened in `home`, and returns the file's text.
fn save_level(sim: &mut Sim, home: &TempDir) -> String {
    sim.play_script("tap K");
    fs::read_to_string(home.path().join("levels/a.txt")).unwrap()
}

/// Starts the game in `home` with the Share levels page open, recording notices.
fn open_share_page(home: &TempDir) -> Sim {
    let mut sim = create_game_with_home(home);
    record_notices(&mut sim).activate_row("Builder").activate_row("Share levels");
    sim
}

/// Exports the selected levels with the default pack name.
fn export_pack(sim: &mut Sim) -> &mut Sim {
    sim.activate_row("Export the pack").play_script("tap Enter")
}

/// Returns the entry names of the pack that [`export_pack`] wrote in `home`.
fn list_exported_files(home: &TempDir) -> Vec<String> {
    let file = fs::File::open(home.path().join("exports/my-levels.zip")).unwrap();
    let archive = zip::ZipArchive::new(file).unwrap();
    archive.file_names().flatten().map(String::from).collect()
}

fn write_zip(path: &Path, files: &[(&str, &[u8])]) {
    let mut archive = zip::ZipWriter::new(fs::File::create(path).unwrap());
    for (name, bytes) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap();
}

#[test]
fn exported_pack_of_new_levels_is_winnable_in_another_home_directory() {
    let author_home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&author_home);
    record_notices(&mut sim)
        .activate_row("Builder")
        .activate_row("New level")
        .play_script("type Zenith\ntap Enter");
    // A dividing wall with a red door, and a red key whose pickup spawns a gnasher.
    assert_level_is_unsolvable(tap_keys(&mut sim, "D*10 W C S*11 L W*4 =R E"), "no red key");
    tap_keys(&mut sim, "A*6 =r E F4 W*4 =g F4").activate_row("Becomes the selected character: g");
    assert_level_is_solvable(&mut sim);
    sim.play_script("tap Esc")
        .activate_row("Worlds")
        .activate_row("New level")
        .play_script("type Abyss\ntap Enter");
    // A sealed room with two gnashers and the red key. A pressure plate opens its wall.
    tap_keys(&mut sim, "D*4 W C D*4 S*2 \\ W A =g E A E A =r E");
    tap_keys(&mut sim, "S*3 F4 W*2 C D*2 F4").activate_row("Opens");
    tap_keys(&mut sim, "S*7 D*11 C D*3 S*3 =# \\ A*3 W*2 =R E D => E");
    assert_level_is_solvable(&mut sim);
    sim.play_script("tap Esc")
        .activate_row("Share levels")
        .activate_row("Zenith")
        .activate_row("Abyss")
        .activate_row("Export the pack");
    assert_last_notice(sim.play_script("type Duo\ntap Enter"), "duo.zip");

    let player_home = tempfile::tempdir().unwrap();
    fs::create_dir(player_home.path().join("packs")).unwrap();
    fs::copy(author_home.path().join("exports/duo.zip"), player_home.path().join("packs/duo.zip"))
        .unwrap();
    let mut sim = create_game_with_home(&player_home);
    sim.activate_row("Maze").activate_row("Zenith");
    assert_eq!(sim.get_state()["enemies"], json!([]));
    for next_row in [Some("Next: Abyss"), None] {
        bot::run_skilled_bot(&mut sim, 120);
        let state = sim.get_state();
        assert_eq!(state["outcome"], "won", "{}", sim.get_screen_text());
        assert_eq!(state["keys"], json!(["red"]));
        assert!(state["kills"] != 0 || state["enemies"] != json!([]), "no enemy spawned");
        let result_page = sim.play_script("wait 1").get_screen_text();
        assert_eq!(result_page.contains("Next"), next_row.is_some(), "{result_page}");
        if let Some(label) = next_row {
            sim.activate_row(label);
        }
    }
    assert!(run_binary(&author_home, "sim maze exports/duo.zip", "").stdout.contains("Zenith"));
}

/// Opens [`COMMENTED_LEVEL`] in `home` and makes six edits to its legend, grid and size.
fn edit_legend_and_size(home: &TempDir) -> Sim {
    let mut sim = open_editor(home, COMMENTED_LEVEL);
    sim.play_script("tap F2").activate_row("Texture").activate_row("books").play_script("tap Esc");
    tap_keys(&mut sim, "2 F2")
        .activate_row("Duplicate character")
        .activate_row("Floor height")
        .activate_row("Sign")
        .play_script("type Say \"hi\"\ntap Enter");
    tap_keys(&mut sim, "Esc D E Esc")
        .activate_row("Level")
        .activate_row("Left edge")
        .play_script("tap Esc\ntap Esc");
    sim
}

#[test]
fn property_edits_preserve_unrelated_text() {
    let home = tempfile::tempdir().unwrap();
    assert_eq!(save_level(&mut edit_legend_and_size(&home), &home), EDITED_COMMENTED_LEVEL);
}

#[test]
fn level_undo_history_persists_across_sessions() {
    let home = tempfile::tempdir().unwrap();
    edit_legend_and_size(&home).play_script("tap K").execute_request(Request::Quit).unwrap();
    let mut sim = create_game_with_home(&home);
    sim.start_mode_from_menu("Builder");
    assert_eq!(save_level(tap_keys(&mut sim, "Esc Z*6"), &home), COMMENTED_LEVEL);
    assert_eq!(save_level(tap_keys(&mut sim, "Y*6"), &home), EDITED_COMMENTED_LEVEL);
}

/// The saved text after [`raise_enemy_floor`].
const RAISED_ENEMY_LEVEL: &str = "[legend]\ng = { like = \"g\", floor = 0.25 }\n---\n#@g>#";

/// Opens a level in `home` and raises the floor of the standard character `g`. The legend page
/// stays open.
fn raise_enemy_floor(home: &TempDir) -> Sim {
    let mut sim = open_editor(home, "#@g>#");
    tap_keys(&mut sim, "D Q F2").activate_row("Floor height");
    sim
}

#[test]
fn edited_built_in_symbol_inherits_built_in_tile() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = raise_enemy_floor(&home);
    assert_eq!(save_level(sim.play_script("tap Esc"), &home), RAISED_ENEMY_LEVEL);
}

#[test]
fn invalid_legend_value_is_rejected() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = raise_enemy_floor(&home);
    record_notices(&mut sim).activate_row("Teleports to").play_script("type 9\ntap Enter");
    assert_last_notice(&mut sim, "Invalid level");
    assert_eq!(save_level(sim.play_script("tap Esc"), &home), RAISED_ENEMY_LEVEL);
}

#[test]
fn flood_fill_replaces_only_connected_matching_cells() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = open_editor(&home, TWO_ROOM_LEVEL);
    assert!(save_level(tap_keys(&mut sim, "D =$ 0"), &home).contains("#@$#.>#\n#$$#..#"));
    assert_eq!(save_level(tap_keys(&mut sim, "Z"), &home), TWO_ROOM_LEVEL);
}

#[test]
fn level_check_marks_unreachable_exit() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = open_editor(&home, TWO_ROOM_LEVEL);
    assert_level_is_unsolvable(&mut sim, "walls separate");
    sim.assert_screen_contains("walls separate");
    sim.assert_screen_contains(">!");
}

#[test]
fn lever_opens_wired_wall() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = open_editor(&home, TWO_ROOM_LEVEL);
    tap_keys(&mut sim, "A F4 D*3 F4").activate_row("Opens");
    let expected_route: Vec<_> = (1..=5).map(|x| IVec2::new(x, 1)).collect();
    assert_eq!(get_check_result(&mut sim).shortest_route, expected_route);
    sim.play_script("tap P\nmouse 1500 0\nwait 0.1\ntap E\nwait 2\nmouse 1500 0\nhold W 2");
    assert_eq!(sim.get_state()["outcome"], "won");
}

#[test]
fn wall_wired_to_itself_opens_on_use() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = open_editor(&home, "#@#>#");
    tap_keys(&mut sim, "D F4 F4")
        .activate_row("Opens")
        .play_script("tap P\ntap E\nwait 2\nhold W 1");
    assert_eq!(sim.get_state()["outcome"], "won");
}

#[test]
fn copy_of_built_in_level_differs_only_in_name() {
    let home = tempfile::tempdir().unwrap();
    create_game_with_home(&home)
        .activate_row("Builder")
        .activate_row("Copy a level")
        .activate_row("The Gate")
        .play_script("tap K");
    let copy = fs::read_to_string(home.path().join("levels/copy-of-the-gate.txt")).unwrap();
    let original = include_str!("../../assets/levels/1-the-gate.txt");
    assert_eq!(copy, original.replace("\"The Gate\"", "\"Copy of The Gate\""));
}

#[test]
fn missing_level_file_is_created_only_after_confirmation() {
    let home = tempfile::tempdir().unwrap();
    let screen = run_binary(&home, "sim builder new.txt --home .", "").stdout;
    assert!(screen.contains("no level in new.txt"), "{screen}");
    assert!(!home.path().join("new.txt").exists());
    run_binary(&home, "sim builder new.txt --home . --script -", "wait 0.1\ntap Enter");
    assert_eq!(run_binary(&home, "check new.txt --json", "").parse_json()["proved"], true);
}

#[test]
fn externally_modified_level_is_reloaded() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = open_editor(&home, "#@..>#");
    write_files(&home, &[("levels/a.txt", "# Mine\n---\n#@...>#")]);
    tap_keys(sim.play_script("wait 0.5"), "D E");
    assert_eq!(save_level(&mut sim, &home), "# Mine\n---\n#@#..>#");
}

#[test]
fn open_palette_drops_characters_removed_by_reload() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = open_editor(&home, "[legend]\n'é'.floor = 0.2\n'ü'.floor = 0.4\n---\n#@..>#");
    sim.play_script("tap Enter\ntype ü").assert_screen_contains("ü");
    write_files(&home, &[("levels/a.txt", "#@..>#")]);
    let screen = sim.play_script("wait 0.5").get_screen_text();
    assert!(!screen.contains('ü'), "{screen}");
    tap_keys(sim.play_script("type r\ntap Enter"), "D E");
    assert_eq!(save_level(&mut sim, &home), "#@r.>#");
}

#[test]
fn imported_maze_is_edited_as_copy() {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("theirs.txt", "#S..G#")]);
    run_binary(&home, "sim builder theirs.txt --home . --script -", "tap D\ntap E");
    assert_eq!(fs::read_to_string(home.path().join("theirs.txt")).unwrap(), "#S..G#");
    let copy = fs::read_to_string(home.path().join("levels/theirs.txt")).unwrap();
    assert!(copy.ends_with("#@#.>#\n"), "{copy}");
}

/// Returns a directory with `a.ZIP`: two levels under a root directory, with mixed path separators
/// and a macOS metadata file.
fn create_zipped_pack() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    let files: [(&str, &[u8]); 3] = [
        ("My pack/levels/part-10.txt", b"name = 'Last'\n---\n@>"),
        ("My pack\\levels\\part-2.txt", b"name = 'First'\n---\n@>"),
        ("__MACOSX/My pack/levels/._part-2.txt", b"\0\x05"),
    ];
    write_zip(&directory.path().join("a.ZIP"), &files);
    directory
}

#[test]
fn zipped_levels_play_in_numeric_order() {
    let directory = create_zipped_pack();
    let screen = run_binary(&directory, "sim maze a.ZIP --script -", "hold W 1").stdout;
    assert!(screen.contains("Next: Last"), "{screen}");
}

#[test]
fn zip_metadata_files_are_ignored() {
    let directory = create_zipped_pack();
    let report = run_binary(&directory, "check a.ZIP --json", "").parse_json();
    assert_eq!(report["adds"].as_array().unwrap().len(), 2);
}

#[test]
fn invalid_zip_is_rejected_without_extraction() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.zip");
    let large_file = vec![b'.'; 33 << 20];
    let cases: [(&[(&str, &[u8])], _); 4] = [
        (&[("../levels/a.txt", b"@>")], "outside the pack"),
        (&[("levels/a.txt", &large_file), ("levels/b.txt", &large_file)], "limit of 64 MiB"),
        (&[("notes.md", b"hello")], "no content found"),
        (&[("levels/a.txt", b"@?>")], "a.txt:1:2: unknown character"),
    ];
    for (files, cause) in cases {
        write_zip(&path, files);
        let output = run_binary(&directory, "sim maze a.zip", "");
        assert!(output.exit_code == 1 && output.stderr.contains(cause), "{}", output.stderr);
    }
    fs::write(&path, "PK").unwrap();
    assert!(run_binary(&directory, "check a.zip", "").stderr.contains("not a readable zip"));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}

#[test]
fn pack_export_includes_only_referenced_art() {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("levels/a.txt", "[legend]\n'#' = { wall = 'mine' }\n---\n#@>#")]);
    for file_name in ["mine.png", "private.png"] {
        run_binary(&home, &format!("sim --size 4x2 --png {file_name}"), "");
    }
    export_pack(open_share_page(&home).activate_row("a.txt"));
    assert_eq!(list_exported_files(&home), ["art/mine.png", "levels/my-levels-1-a.txt"]);
}

#[test]
fn pack_export_fails_while_unsolvable_level_is_selected() {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("levels/a.txt", "#@>#"), ("levels/b.txt", "@#>")]);
    let mut sim = open_share_page(&home);
    assert_last_notice(export_pack(sim.activate_row("b.txt")), "cannot be reached");
    export_pack(sim.activate_row("b.txt").activate_row("a.txt"));
    assert_eq!(list_exported_files(&home), ["levels/my-levels-1-a.txt"]);
}

#[test]
fn pack_export_omits_level_deleted_after_selection() {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("levels/a.txt", "@.>"), ("levels/b.txt", "@..>")]);
    let mut sim = open_share_page(&home);
    sim.activate_row("a.txt").activate_row("b.txt").play_script("tap Esc");
    fs::remove_file(home.path().join("levels/a.txt")).unwrap();
    export_pack(sim.activate_row("Share levels"));
    assert_eq!(list_exported_files(&home), ["levels/my-levels-1-b.txt"]);
}

/// Creates and saves the level "Rat Hole" in `home`, then opens the Worlds page.
fn create_named_level(home: &TempDir) -> Sim {
    let mut sim = create_game_with_home(home);
    sim.activate_row("Builder")
        .activate_row("New level")
        .play_script("type Rat Hole\ntap Enter\ntap K\ntap Esc")
        .activate_row("Worlds");
    sim
}

#[test]
fn new_level_is_listed_by_display_name() {
    let home = tempfile::tempdir().unwrap();
    create_named_level(&home).assert_screen_contains("> Rat Hole");
}

#[test]
fn deleted_level_can_be_restored() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_named_level(&home);
    let path = home.path().join("levels/rat-hole.txt");
    let original_bytes = fs::read(&path).unwrap();
    sim.activate_row("Manage worlds").activate_row("Rat Hole").activate_row("Delete");
    assert!(!path.exists());
    sim.activate_row("Builder")
        .activate_row("Manage worlds")
        .activate_row("Deleted worlds")
        .activate_row("Rat Hole");
    assert_eq!(fs::read(&path).unwrap(), original_bytes);
    create_game_with_home(&home).activate_row("Maze").assert_screen_contains("Rat Hole");
}
