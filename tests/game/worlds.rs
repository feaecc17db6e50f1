//! Saving, reopening and managing the builder's worlds.

use std::{fs, path::Path, thread, time::Duration};

use glyphdelve::{
    engine::Choice,
    formats::SavedWorld,
    prelude::*,
    storage::{HomeDirectory, Source},
    world::{Material, Region, Voxels},
};
use tempfile::TempDir;

use crate::support::*;

fn read_world(path: impl AsRef<Path>) -> SavedWorld {
    SavedWorld::from_source(&Source::read(path).unwrap()).unwrap()
}

/// Returns the number of blocks in the world file at `path`.
pub fn count_saved_blocks(path: impl AsRef<Path>) -> f64 {
    read_world(path).voxels.block_count() as f64
}

fn start_builder(home: impl AsRef<Path>) -> Sim {
    let mut sim = create_game_with_home(home);
    sim.play("builder").unwrap();
    sim
}

#[test]
fn named_world_reopens_from_menu_with_same_state() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    sim.activate_row("Builder")
        .activate_row("New platform")
        .play_script("type ../My castlee\ntap Backspace\ntap Enter");
    let expected_state = sim.play_script("tap E\nhold W+Right 0.4\ntap Esc").get_state();
    sim.activate_row("Quit");
    assert!(home.path().join("worlds/---my-castle.world").is_file());

    let mut sim = create_game_with_home(&home);
    sim.activate_row("Builder").activate_row("../My castle");
    assert_eq!(sim.get_state(), expected_state);
}

#[test]
fn unedited_world_is_not_saved() {
    let home = tempfile::tempdir().unwrap();
    start_builder(&home).play_script("hold W 3").execute_request(Request::Quit).unwrap();
    assert!(!home.path().join("worlds").exists());
}

#[test]
fn new_world_does_not_overwrite_world_with_same_name() {
    let home = tempfile::tempdir().unwrap();
    let expected_counts = ["tap E", "tap F"].map(|script| {
        let mut sim = create_game_with_home(&home);
        sim.start(Launch::new(builder::MODE).with(Choice::NAME_OPTION, "Same".to_owned())).unwrap();
        sim.play_script(script).execute_request(Request::Terminate).unwrap();
        sim.get_state_number("blocks")
    });
    let saved_counts = ["worlds/same.world", "worlds/same-2.world"]
        .map(|path| count_saved_blocks(home.path().join(path)));
    assert_eq!(saved_counts, expected_counts);
}

#[test]
fn edit_is_autosaved_immediately() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("worlds/world-1.world");
    let mut sim = start_builder(&home);
    sim.play_script("hold E 0.02");
    // Polls for up to 5 s of real time, during which no game time passes.
    for _ in 0..500 {
        sim.run_frame(Duration::ZERO);
        if path.exists() {
            break;
        }
        thread::sleep(Duration::from_millis(10));
    }
    assert_eq!(count_saved_blocks(path), sim.get_state_number("blocks"));
}

#[test]
fn concurrent_edits_of_one_world_are_saved_to_separate_files() {
    let home = tempfile::tempdir().unwrap();
    start_builder(&home).play_script("tap E\ntap K");
    let path = home.path().join("worlds/world-1.world");
    let [mut first_game, mut second_game] = [(); 2].map(|()| {
        let mut sim = create_game_with_plugin(notice_log_plugin, &home);
        sim.start(create_file_launch(builder::MODE, Source::read(&path).unwrap())).unwrap();
        sim
    });
    let first_count = first_game.play_script("tap E\ntap E\ntap K").get_state_number("blocks");
    let second_count = second_game.play_script("tap F\ntap K").get_state_number("blocks");
    assert_eq!(count_saved_blocks(&path), first_count);
    assert_eq!(count_saved_blocks(home.path().join("worlds/world-1-2.world")), second_count);
    assert_reports_error(&mut second_game, "modified by another program");
}

#[test]
fn edits_are_recoverable_after_failed_save() {
    let home = tempfile::tempdir().unwrap();
    let world_directory = home.path().join("worlds");
    fs::write(&world_directory, "not a directory").unwrap();
    let mut sim = create_game_with_plugin(notice_log_plugin, &home);
    // The recovery copy goes to the shared temporary directory, so its name must be unique.
    let world_name = format!("rescue {}", std::process::id());
    let file_name = world_name.replace(' ', "-") + ".world";
    sim.start(Launch::new(builder::MODE).with(Choice::NAME_OPTION, world_name)).unwrap();
    let block_count = sim.play_script("tap E\ntap K").get_state_number("blocks");
    assert_reports_error(&mut sim, "Not saved");

    // The first Quit is refused, and a recovery copy is written.
    assert!(!sim.play_script("tap Esc").activate_row("Quit").has_quit());
    let recovery_path = std::env::temp_dir().join(&file_name);
    assert_eq!(count_saved_blocks(&recovery_path), block_count);
    fs::remove_file(recovery_path).unwrap();

    // The second Quit retries the save.
    fs::remove_file(&world_directory).unwrap();
    assert!(sim.activate_row("Quit").has_quit());
    assert_eq!(count_saved_blocks(world_directory.join(file_name)), block_count);
}

#[test]
fn kill_at_any_time_corrupts_no_stored_file() {
    let home = tempfile::tempdir().unwrap();
    assert_eq!(run_binary(&home, "sim builder --home . --script -", "tap E\ntap M").exit_code, 0);
    let world_path = home.path().join("worlds/world-1.world");
    let block_count = count_saved_blocks(&world_path);
    // Each cycle saves the world and the settings, then loses a run, which saves the other files.
    let edit_world = "tap E\ntap K\ntap Z\ntap K\ntap M\n";
    let lose_run = "tap Esc\ntap Down\ntap Enter\ntap Up\ntap Enter\ntap Enter\nwait 30\n";
    let return_to_builder = "tap Esc\ntap Down\ntap Enter\ntap Enter\n";
    let cycle = [edit_world, lose_run, return_to_builder].concat();
    let args = "sim builder worlds/world-1.world --home . --fps 1 --size 8x4 --script";
    let output = run_binary(&home, &format!("{args} - --print json"), &cycle.repeat(2));
    assert_eq!(output.parse_json()["mode"], "builder");
    fs::write(home.path().join("script"), cycle.repeat(2000)).unwrap();
    for delay_ms in (0..16).map(|index| 90 + index * 37 % 230) {
        let mut child = create_binary_command(&home, &format!("{args} script")).spawn().unwrap();
        thread::sleep(Duration::from_millis(delay_ms));
        child.kill().unwrap();
        assert!(!child.wait().unwrap().success(), "the game exited before the kill");
        assert!(count_saved_blocks(&world_path) >= block_count);
        assert_eq!(run_binary(&home, "sim runner --home .", "").stderr, "");
        let output = run_binary(&home, "replay replays/runner-last.replay --json", "");
        assert_eq!(output.parse_json()["state"]["outcome"], "lost");
        // A saved run adds rows to the runner's menu, where the script would then select Quit.
        for entry in fs::read_dir(home.path().join("runs")).unwrap().map(Result::unwrap) {
            if entry.file_name().to_string_lossy().starts_with("runner-") {
                fs::remove_file(entry.path()).unwrap();
            }
        }
    }
}

#[test]
fn builder_pause_menu_has_no_restart_row() {
    let home = tempfile::tempdir().unwrap();
    let screen = start_builder(&home).play_script("tap E\ntap E\ntap Esc").get_screen_text();
    assert!(!screen.contains("Restart"), "{screen}");
}

/// Places two blocks, goes to the main menu and back, undoes one edit and saves. Returns the block
/// count before the edits and after the undo.
fn undo_edit_after_main_menu(home: &TempDir) -> (f64, f64) {
    let mut sim = start_builder(home);
    let initial_count = sim.get_state_number("blocks");
    sim.play_script("tap E\ntap E\ntap Esc")
        .activate_row("Main menu")
        .start_mode_from_menu("Builder")
        .play_script("tap Z\ntap K");
    (initial_count, sim.get_state_number("blocks"))
}

#[test]
fn leaving_to_main_menu_keeps_undo_history() {
    let home = tempfile::tempdir().unwrap();
    let (initial_count, saved_count) = undo_edit_after_main_menu(&home);
    assert_eq!(saved_count, initial_count + 1.0);
}

#[test]
fn main_menu_continues_last_saved_world_even_if_moved() {
    let home = tempfile::tempdir().unwrap();
    let (_, saved_count) = undo_edit_after_main_menu(&home);
    let count_continued_blocks =
        || create_game_with_home(&home).start_mode_from_menu("Builder").get_state_number("blocks");
    assert_eq!(count_continued_blocks(), saved_count);
    fs::rename(home.path().join("worlds/world-1.world"), home.path().join("here.world")).unwrap();
    assert_eq!(count_continued_blocks(), saved_count);
}

#[test]
fn direct_launch_starts_new_world_despite_saved_world() {
    let home = tempfile::tempdir().unwrap();
    let (initial_count, _) = undo_edit_after_main_menu(&home);
    assert_eq!(start_builder(&home).get_state_number("blocks"), initial_count);
}

#[test]
fn world_with_maximum_material_count_reloads_after_edit() {
    let home = tempfile::tempdir().unwrap();
    let mut voxels = Voxels::default();
    let region = Region::from_corners(IVec3::ZERO, IVec3::splat(15));
    for (position, colour) in region.positions().zip(0..) {
        let block = voxels.block_of(Material::Plain(Rgb(colour)));
        voxels.set_block(position, block).unwrap();
    }
    let path = home.path().join("a.world");
    let world = SavedWorld { name: "a".into(), pose: None, view_distance: None, voxels };
    fs::write(&path, world.to_bytes()).unwrap();
    assert_eq!(run_binary(&home, "sim builder a.world --home . --script -", "tap F").stderr, "");
    assert_eq!(count_saved_blocks(path), 4095.0);
}

#[test]
fn file_size_limit_admits_largest_valid_world() {
    // 65,536 uncompressed chunks, each with a 3-byte position and 2 bytes per block, plus a margin
    // of 17 MiB for the rest of the file.
    let max_world_size = 65_536 * (3 + 2 * 4096) + (17 << 20);
    let directory = tempfile::tempdir().unwrap();
    let check_file_of_size = |size| {
        fs::File::create(directory.path().join("a.world")).unwrap().set_len(size).unwrap();
        run_binary(&directory, "check a.world", "").stderr
    };
    assert!(check_file_of_size(max_world_size).contains("not a Glyphdelve world"));
    assert!(check_file_of_size(577 << 20).contains("limit of 576 MiB"));
}

#[test]
fn full_material_table_maps_new_colour_to_nearest() {
    let mut voxels = Voxels::default();
    for index in 0..4096 {
        voxels.block_of(Material::Plain(Rgb(index << 12)));
    }
    let block = voxels.block_of(Material::Plain(Rgb(0x12_3101)));
    assert_eq!(voxels.material(block), Some(&Material::Plain(Rgb(0x12_3000))));
}

/// Creates the world "Hut", places one block and pauses. Returns the game and the block count
/// before the edit.
fn create_hut_world(home: &TempDir) -> (Sim, f64) {
    let mut sim = create_game_with_home(home);
    let initial_count = sim
        .activate_row("Builder")
        .activate_row("New platform")
        .play_script("type Hut\ntap Enter")
        .get_state_number("blocks");
    sim.play_script("tap E\ntap Esc");
    (sim, initial_count)
}

fn list_world_stems(home: &TempDir, directory: &str) -> Vec<String> {
    let paths = HomeDirectory::from_path(home).list_files(&[directory], &["world"]);
    paths.iter().map(|path| path.file_stem().unwrap().to_string_lossy().into_owned()).collect()
}

#[test]
fn renamed_world_keeps_undo_history() {
    for is_open in [true, false] {
        let home = tempfile::tempdir().unwrap();
        let (mut sim, initial_count) = create_hut_world(&home);
        if !is_open {
            sim.activate_row("Main menu").activate_row("Builder");
        }
        sim.activate_row("Manage worlds")
            .activate_row("Hut")
            .activate_row("Rename")
            .play_script("type /../two\ntap Enter");
        assert_eq!(list_world_stems(&home, "worlds"), ["hut----two"]);
        if !is_open {
            sim.play_script("tap Esc").activate_row("Hut/../two");
        }
        sim.play_script("tap Esc\ntap Z\ntap K");
        assert_eq!(sim.get_state_number("blocks"), initial_count);
        assert_eq!(list_world_stems(&home, "worlds"), ["hut----two"]);
    }
}

/// Calls [`create_hut_world`], and duplicates the world on the "Manage worlds" page.
fn duplicate_hut_world(home: &TempDir) -> (Sim, f64) {
    let (mut sim, initial_count) = create_hut_world(home);
    sim.activate_row("Manage worlds").activate_row("Hut").activate_row("Duplicate");
    (sim, initial_count)
}

/// Calls [`duplicate_hut_world`], and deletes the original.
fn delete_hut_world(home: &TempDir) -> (Sim, f64) {
    let (mut sim, initial_count) = duplicate_hut_world(home);
    sim.activate_row("Hut  ").activate_row("Delete");
    (sim, initial_count)
}

#[test]
fn duplicate_saves_copy_under_numbered_name() {
    let home = tempfile::tempdir().unwrap();
    let (_sim, initial_count) = duplicate_hut_world(&home);
    assert_eq!(read_world(home.path().join("worlds/hut-2.world")).name, "Hut 2");
    let report = run_binary(&home, "check worlds/hut-2.world --json", "").parse_json();
    assert_eq!(report["blocks"], initial_count + 1.0);
}

#[test]
fn delete_moves_world_to_deleted_directory() {
    let home = tempfile::tempdir().unwrap();
    delete_hut_world(&home);
    assert_eq!(list_world_stems(&home, "worlds"), ["hut-2"]);
    assert_eq!(list_world_stems(&home, "worlds/deleted"), ["hut"]);
}

#[test]
fn restored_world_keeps_undo_history() {
    let home = tempfile::tempdir().unwrap();
    let (mut sim, initial_count) = delete_hut_world(&home);
    sim.activate_row("Builder")
        .activate_row("Manage worlds")
        .activate_row("Deleted worlds")
        .activate_row("Hut");
    assert_eq!(list_world_stems(&home, "worlds"), ["hut-2", "hut"]);
    sim.play_script("tap Esc").activate_row("Hut  ").play_script("tap Esc\ntap Z");
    assert_eq!(sim.get_state_number("blocks"), initial_count);
}
