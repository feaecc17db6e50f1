//! Regression tests for the builder: stale selections, lost edits and world management.

use std::fs;

use glyphdelve::{
    formats::{SavedPose, SavedWorld},
    prelude::*,
    world::{Block, Material, Region, VoxelEdit, Voxels},
};
use tempfile::TempDir;

use crate::support::*;

/// Runs `script` in an empty world, recording notices.
fn play_script_on_canvas(script: &str) -> Sim {
    let mut sim = create_game();
    sim.play_level("builder", "canvas").unwrap();
    record_notices(&mut sim).play_script(script);
    sim
}

/// Writes `worlds/noise.world` in `home`: 128x80x128 blocks of two alternating materials, below
/// the camera. Returns the block count.
fn write_noise_world(home: &TempDir) -> u64 {
    let mut voxels = Voxels::default();
    let blocks: [Block; 2] =
        [0x808080, 0x404040].map(|colour| voxels.block_of(Material::Plain(Rgb(colour))));
    let region = Region::from_min_size(IVec3::new(128, 32, 128), IVec3::new(128, 80, 128));
    let select_block = |position: IVec3| blocks[(position.element_sum() & 1) as usize];
    VoxelEdit::from_fn(region, select_block).unwrap().apply_to_voxels(&mut voxels).unwrap();
    let pose = SavedPose {
        eye_position: [128.5, 116.0, 128.5],
        yaw: 0.0,
        pitch: -89.0,
        is_walking: false,
    };
    let world = SavedWorld {
        name: "Noise".to_owned(),
        pose: Some(pose),
        view_distance: Some(110.0),
        voxels,
    };
    fs::create_dir(home.path().join("worlds")).unwrap();
    fs::write(home.path().join("worlds/noise.world"), world.to_bytes()).unwrap();
    region.volume()
}

/// Saves "World 1" in `home`, and returns a game with that world's management page open.
fn open_world_management_page(home: &TempDir) -> Sim {
    run_binary(home, "sim builder --home . --script -", "tap E");
    let mut sim = create_game_with_home(home);
    sim.activate_row("Builder").activate_row("Manage worlds").activate_row("World 1");
    sim
}

#[test]
fn second_hollow_applies_to_last_filled_box() {
    let mut sim = play_script_on_canvas(include_str!("../fixtures/scripts/hollow-twice.script"));
    assert_eq!(sim.get_state_number("blocks"), 366.0);
    // The interior of a 5x5x5 box.
    assert_last_notice(&mut sim, "27 blocks");
}

#[test]
fn cut_applies_to_last_filled_box() {
    let mut sim = play_script_on_canvas(include_str!("../fixtures/scripts/cut-wrong-box.script"));
    assert_eq!(sim.get_state_number("blocks"), 64.0);
}

#[test]
fn status_bar_flags_off_screen_selection() {
    let mut sim = play_script_on_canvas("tap Tab\ntap C\ntap D\ntap W\ntap E\ntap Tab");
    sim.assert_screen_contains("2x1x2");
    assert!(!sim.get_screen_text().contains("off screen"));
    sim.play_script("mouse 1500 0\nwait 0.1").assert_screen_contains("2x1x2 off screen");
}

#[test]
fn million_block_cut_persists_across_sessions() {
    let home = tempfile::tempdir().unwrap();
    let block_count = write_noise_world(&home) as f64;
    let mut sim = create_game_with_home(&home);
    sim.activate_row("Builder")
        .activate_row("Noise")
        .play_script("tap Tab\ntap C\nhold W 8.6\nhold D 8.6\nhold N 5.4\ntap X");
    let cut_count = block_count - sim.get_state_number("blocks");
    assert!(cut_count > 1e6, "cut_count is {cut_count}");
    sim.execute_request(Request::Quit).unwrap();

    let mut reopened = create_game_with_home(&home);
    reopened.start_mode_from_menu("Builder").play_script("tap Esc\ntap Z");
    assert_eq!(reopened.get_state_number("blocks"), block_count);
    // The paste banner appears only if the clipboard was restored.
    reopened.play_script("tap I\nwait 5").assert_screen_contains("places it");
}

#[test]
#[cfg(unix)]
fn escape_cancels_blocked_world_duplication() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = open_world_management_page(&home);
    sim.select_row("Duplicate");
    // Replacing the file with a FIFO blocks the worker thread, as a very large file would.
    let path = home.path().join("worlds/world-1.world");
    fs::remove_file(&path).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    sim.app.insert_resource(glyphdelve::engine::Pacing::Live);
    sim.play_script("tap Enter");
    wait_until("the progress indicator", || sim.get_screen_text().contains("Duplicating"));
    assert!(!sim.play_script("tap Esc").get_screen_text().contains("Duplicating"));
    assert_eq!(fs::read_dir(home.path().join("worlds")).unwrap().count(), 1);
}

#[test]
fn reopening_model_offers_edited_copy() {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("hut.vox"), crate::models::create_small_vox_file()).unwrap();
    let open_model = || {
        let mut sim = create_game_with_home(&home);
        sim.activate_row("Builder").activate_row("hut.vox");
        sim
    };
    let mut first_session = open_model();
    let original_count = first_session.get_state_number("blocks");
    first_session.play_script("tap Tab\nhold B 1\ntap E").execute_request(Request::Quit).unwrap();
    assert_eq!(
        open_model().play_script("tap Enter").get_state_number("blocks"),
        original_count + 1.0
    );
    assert_eq!(
        open_model().activate_row("Use the original").get_state_number("blocks"),
        original_count
    );
}

#[test]
fn rename_to_existing_world_name_is_rejected() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = open_world_management_page(&home);
    record_notices(&mut sim)
        .activate_row("Duplicate")
        .activate_row("World 1 2")
        .activate_row("Rename")
        .play_script("tap Backspace\ntap Backspace\ntap Enter");
    assert_last_notice(&mut sim, "already exists");
    assert!(home.path().join("worlds/world-1-2.world").exists());
}
