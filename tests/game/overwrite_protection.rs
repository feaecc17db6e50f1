//! No command and no save overwrites a file that it cannot safely replace.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use glyphdelve::{formats::SavedWorld, prelude::*, storage};
use tempfile::TempDir;

use crate::{models::create_small_vox_file, support::*};

/// Creates a directory with a level, `level.txt`, and a replay that wins it, `won.replay`.
fn create_directory_with_replay() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    write_files(&directory, &[("level.txt", "#@.>#")]);
    let output =
        run_binary(&directory, "sim maze level.txt --script - --record won.replay", "hold W 1");
    assert_eq!(output.exit_code, 0);
    directory
}

/// Returns the sorted names of the entries in `directory`.
fn list_file_names(directory: impl AsRef<Path>) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Waits for `delay_seconds` of game time, then wins `level.txt` with `home` as the home directory.
fn win_level(home: &TempDir, delay_seconds: u32) -> ProcessOutput {
    let script = format!("wait {delay_seconds}\nhold W 1");
    run_binary(home, "sim maze level.txt --home . --script -", &script)
}

#[test]
fn output_overwrites_only_empty_file_or_same_format() {
    let directory = create_directory_with_replay();
    run_binary(&directory, "convert level.txt a.map", "");
    fs::write(directory.path().join("a.vox"), create_small_vox_file()).unwrap();
    let commands = [
        ("sim maze --record", "out"),
        ("sim maze --png", "out"),
        ("replay won.replay --gif", "out"),
        ("replay won.replay --cast", "out"),
        ("convert a.vox", "out.world"),
        ("convert a.vox", "out.vox"),
        ("convert a.map", "out.txt"),
        ("convert level.txt", "out.map"),
    ];
    for (command, file_name) in commands {
        let path = directory.path().join(file_name);
        let args = format!("{command} {file_name}");
        fs::write(&path, "My notes.\n").unwrap();
        let output = run_binary(&directory, &args, "");
        assert_eq!((output.exit_code, &*output.stdout), (1, ""), "{args}");
        assert!(output.stderr.contains("refusing to overwrite"), "{args}: {}", output.stderr);
        assert_eq!(fs::read(&path).unwrap(), b"My notes.\n");

        // The first run overwrites the empty file, and the second the output of the first.
        fs::write(&path, "").unwrap();
        for _ in 0..2 {
            assert_eq!(run_binary(&directory, &args, "").exit_code, 0, "{args}");
        }
        assert!(fs::metadata(&path).unwrap().len() > 0);
    }
}

#[test]
fn play_command_refuses_to_record_over_level_file() {
    let directory = create_directory_with_replay();
    let output = run_binary(&directory, "play maze --record level.txt", "");
    assert!(output.stderr.contains("not a Glyphdelve replay"), "{}", output.stderr);
}

#[test]
fn replay_is_saved_to_new_file_if_existing_one_has_newer_format() {
    const NEWER_REPLAY: &str = "glyphdelve replay 999\n{}\n";
    let home = create_directory_with_replay();
    win_level(&home, 1);
    let replay_directory = home.path().join("replays");
    let old_names = list_file_names(&replay_directory);
    for name in &old_names {
        fs::write(replay_directory.join(name), NEWER_REPLAY).unwrap();
    }
    assert_eq!(win_level(&home, 0).stderr, "");
    for name in &old_names {
        assert_eq!(fs::read_to_string(replay_directory.join(name)).unwrap(), NEWER_REPLAY);
    }
    assert_eq!(list_file_names(&replay_directory).len(), 4);

    let mut sim = create_game_with_home(&home);
    sim.activate_row("Replays").activate_row("Maze best").play_script("wait 1");
    let run = sim.app.world().resource::<Run>();
    assert!(run.is_replay() && run.is_over());
}

#[test]
fn convert_refuses_to_overwrite_world_with_newer_format() {
    const NEWER_WORLD: &[u8] = b"glyphdelve world 3\n";
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a.vox"), create_small_vox_file()).unwrap();
    fs::write(directory.path().join("a.world"), NEWER_WORLD).unwrap();
    assert!(run_binary(&directory, "convert a.vox a.world", "").stderr.contains("newer release"));
    assert_eq!(fs::read(directory.path().join("a.world")).unwrap(), NEWER_WORLD);
}

/// Wins `level.txt` with no delay, then corrupts `scores.toml`. Returns the best replay's path.
fn win_and_corrupt_scores(home: &TempDir) -> PathBuf {
    win_level(home, 0);
    write_files(home, &[("scores.toml", "[oh")]);
    let replay_directory = home.path().join("replays");
    replay_directory.join(&list_file_names(&replay_directory)[0])
}

#[test]
fn slower_win_keeps_best_replay_if_scores_are_corrupt() {
    let home = create_directory_with_replay();
    let best_path = win_and_corrupt_scores(&home);
    let best_bytes = fs::read(&best_path).unwrap();
    assert!(!win_level(&home, 3).stdout.contains("New best"));
    assert_eq!(fs::read(&best_path).unwrap(), best_bytes);
}

#[test]
fn best_replay_is_saved_to_new_file_if_existing_one_is_truncated() {
    let home = create_directory_with_replay();
    let best_path = win_and_corrupt_scores(&home);
    let mut truncated = fs::read(&best_path).unwrap();
    truncated.truncate(truncated.len() - 12);
    fs::write(&best_path, &truncated).unwrap();
    win_level(&home, 3);
    assert_eq!(fs::read(&best_path).unwrap(), truncated);
    assert_eq!(list_file_names(home.path().join("replays")).len(), 3);
}

#[test]
fn aliased_paths_to_one_file_are_rejected() {
    let directory = create_directory_with_replay();
    fs::hard_link(directory.path().join("won.replay"), directory.path().join("hard")).unwrap();
    fs::create_dir(directory.path().join("in")).unwrap();
    for (options, expected_error) in [
        ("--gif o --cast ./o", "two outputs"),
        ("--gif o --cast in/../o", "two outputs"),
        ("--gif hard", "overwrite an input"),
    ] {
        let output = run_binary(&directory, &format!("replay won.replay {options}"), "");
        assert_eq!(output.exit_code, 2, "{options}");
        assert!(output.stderr.contains(expected_error), "{}", output.stderr);
    }
    assert_eq!(run_binary(&directory, "replay won.replay --gif o --cast in/o", "").exit_code, 0);
}

#[test]
#[cfg(unix)]
fn export_to_dev_stdout_appends_to_redirected_file() {
    let directory = create_directory_with_replay();
    let log_path = directory.path().join("log");
    fs::write(&log_path, "earlier\n").unwrap();
    let mut command =
        create_binary_command(&directory, "replay won.replay --cast /dev/stdout --json");
    command.stdout(fs::File::options().append(true).open(&log_path).unwrap());
    assert!(command.status().unwrap().success());
    let text = fs::read_to_string(log_path).unwrap();
    let lines: Vec<_> = text.lines().collect();
    assert!(lines[0] == "earlier" && lines[1].contains("\"version\":2"));
    assert!(lines[lines.len() - 1].contains("\"won\""));
}

/// Creates a home directory whose `settings.toml` is a dangling symbolic link to `target.toml`, and
/// saves the settings once with mute on.
#[cfg(unix)]
fn create_home_with_linked_settings() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("target.toml", home.path().join("settings.toml")).unwrap();
    create_game_with_home(&home).play_script("tap M");
    home
}

#[cfg(unix)]
fn read_permission_bits(home: &TempDir, file_name: &str) -> u32 {
    use std::os::unix::fs::PermissionsExt;
    fs::metadata(home.path().join(file_name)).unwrap().permissions().mode() & 0o777
}

#[test]
#[cfg(unix)]
fn save_preserves_symbolic_link() {
    let home = create_home_with_linked_settings();
    assert!(home.path().join("settings.toml").is_symlink());
    assert!(fs::read_to_string(home.path().join("target.toml")).unwrap().contains("mute = true"));
}

#[test]
#[cfg(unix)]
fn save_creates_file_with_default_permissions() {
    let home = create_home_with_linked_settings();
    write_files(&home, &[("other.txt", "")]);
    let default_bits = read_permission_bits(&home, "other.txt");
    assert_eq!(read_permission_bits(&home, "target.toml"), default_bits);
}

#[test]
#[cfg(unix)]
fn save_preserves_permissions_of_existing_file() {
    use std::os::unix::fs::PermissionsExt;
    let home = create_home_with_linked_settings();
    let target_path = home.path().join("target.toml");
    fs::set_permissions(&target_path, PermissionsExt::from_mode(0o600)).unwrap();
    create_game_with_home(&home).play_script("tap M");
    assert!(fs::read_to_string(target_path).unwrap().contains("mute = false"));
    assert_eq!(read_permission_bits(&home, "target.toml"), 0o600);
}

#[test]
fn killed_export_leaves_no_file() {
    let directory = tempfile::tempdir().unwrap();
    run_binary(&directory, "sim builder --fps 1 --script - --record long.replay", "hold Left 600");
    let names_before = list_file_names(&directory);
    let mut child =
        create_binary_command(&directory, "replay long.replay --gif long.gif").spawn().unwrap();
    thread::sleep(Duration::from_millis(700));
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success(), "the export finished before the kill");
    assert_eq!(list_file_names(&directory), names_before);
}

#[test]
fn startup_deletes_only_abandoned_temporary_files() {
    let home = tempfile::tempdir().unwrap();
    let world_directory = home.path().join("worlds");
    fs::create_dir(&world_directory).unwrap();
    for name in [".glyphdelve-killed.part", ".glyphdelve-in-use.part", ".unrelated.part"] {
        fs::write(world_directory.join(name), "partial").unwrap();
    }
    let locked_file = fs::File::open(world_directory.join(".glyphdelve-in-use.part")).unwrap();
    locked_file.lock().unwrap();
    run_binary(&home, "sim --home .", "");
    assert_eq!(list_file_names(&world_directory), [".glyphdelve-in-use.part", ".unrelated.part"]);
}

#[test]
fn write_file_rejects_content_that_would_fail_to_load() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.world");
    let error = storage::write_file(&path, SavedWorld::FILE_KIND, b"no world").unwrap_err();
    assert!(error.to_string().contains("would fail to load"), "{error}");
    assert!(list_file_names(&directory).is_empty());
}
