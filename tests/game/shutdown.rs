//! Edits are saved on every kind of exit: an `AppExit` message, a panic or a kill.

use std::{
    io::Write,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    thread,
    time::{Duration, Instant},
};

use glyphdelve::{
    modes::builder::{BuilderSystems, controls::REMOVE_BLOCK},
    prelude::*,
};

use crate::{support::*, worlds::count_saved_blocks};

const AUTOSAVE_TIMEOUT: Duration = Duration::from_secs(10);

/// Starts the builder, places one block and saves. Returns the game and its block count.
fn start_builder_with_saved_edit(home: impl AsRef<Path>) -> (Sim, f64) {
    let mut sim = create_game_with_home(home);
    sim.play("builder").unwrap();
    let block_count = sim.play_script("tap E\ntap K").get_state_number("blocks");
    (sim, block_count)
}

fn is_removing_block(actions: Res<Actions>) -> bool {
    actions.pressed(REMOVE_BLOCK)
}

#[test]
fn app_exit_from_any_system_saves_world() {
    let home = tempfile::tempdir().unwrap();
    let (mut sim, block_count) = start_builder_with_saved_edit(&home);
    let request_exit = |mut exits: MessageWriter<AppExit>| _ = exits.write(AppExit::Success);
    sim.app.add_systems(Last, request_exit.run_if(is_removing_block));
    let state = sim.play_script("mouse 20 0\ntap F").get_state();
    assert!(sim.has_quit());
    assert_eq!(state["blocks"], block_count - 1.0);
    assert_eq!(create_game_with_home(&home).start_mode_from_menu("Builder").get_state(), state);
}

#[test]
fn panic_saves_world_to_separate_file() {
    let home = tempfile::tempdir().unwrap();
    let (mut sim, block_count) = start_builder_with_saved_edit(&home);
    let panic_on_removal =
        |actions: Res<Actions>| assert!(!is_removing_block(actions), "intentional test panic");
    sim.app.add_systems(FixedUpdate, panic_on_removal.in_set(BuilderSystems::Settle));
    assert!(catch_unwind(AssertUnwindSafe(|| sim.run("tap F"))).is_err());
    let saved_counts = ["world-1.world", "world-1-2.world"]
        .map(|file_name| count_saved_blocks(home.path().join("worlds").join(file_name)));
    assert_eq!(saved_counts, [block_count, block_count - 1.0]);
}

#[test]
fn last_edit_is_in_world_and_replay_files_after_kill() {
    let home = tempfile::tempdir().unwrap();
    let initial_count = start_mode("builder").get_state_number("blocks");
    let mut child =
        create_binary_command(&home, "sim builder --home . --script - --record a.replay")
            .spawn()
            .unwrap();
    child.stdin.take().unwrap().write_all(b"tap E\nhold Left 20000").unwrap();
    let world_path = home.path().join("worlds/world-1.world");
    let replay_path = home.path().join("a.replay");
    let deadline = Instant::now() + AUTOSAVE_TIMEOUT;
    while !(world_path.exists() && replay_path.exists()) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success(), "the game exited before the kill");
    assert_eq!(count_saved_blocks(world_path), initial_count + 1.0);
    let replayed = run_binary(&home, "replay a.replay --json", "").parse_json();
    assert_eq!(replayed["state"]["blocks"], initial_count + 1.0);
}
