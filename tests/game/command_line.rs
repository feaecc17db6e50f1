//! Tests of the command-line interface, which run the game binary in a temporary directory.

use std::fs;

use glyphdelve::prelude::*;
use tempfile::TempDir;

use crate::support::*;

/// A 5x2 level whose exit is 3 cells from its start.
const SMALL_LEVEL: &str = "#@..>\n#....";
/// A level whose second row is shorter than its first.
const RAGGED_LEVEL: &str = "#@.\n#>";
/// [`RAGGED_LEVEL`] in the Moving AI map format.
const MOVING_AI_MAP: &str = "type octile\nheight 2\nwidth 3\nmap\n@..\n@.@\n";

/// Creates a temporary directory that contains one file.
fn create_directory_with_file(file_name: &str, text: &str) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    write_files(&directory, &[(file_name, text)]);
    directory
}

fn run_check_as_json(directory: &TempDir, args: &str) -> ProcessOutput {
    run_binary(directory, &format!("check {args} --json"), "")
}

#[test]
fn sim_plays_each_mode_without_writing_files() {
    let directory = tempfile::tempdir().unwrap();
    let cases: [(&str, &[&str]); 3] = [
        ("maze", &["x", "y", "heading", "health", "outcome"]),
        ("runner", &["score", "health", "distance", "hero", "outcome"]),
        ("builder", &["x", "y", "z", "yaw", "pitch", "blocks"]),
    ];
    for (mode, expected_fields) in cases {
        let args = format!("sim {mode} --script - --print json --fps 2");
        let script = "tap E\ntap M\ntap F12\n# a comment\n\nwait 1";
        let report = run_binary(&directory, &args, script).parse_json();
        assert_eq!(
            [&report["mode"], &report["paused"], &report["tick"]],
            [&json!(mode), &json!(false), &json!(96)]
        );
        assert!(expected_fields.iter().all(|field| report["state"].get(field).is_some()));
    }
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);
}

#[test]
fn sim_without_mode_prints_main_menu_at_requested_size() {
    let directory = tempfile::tempdir().unwrap();
    let screen_text = run_binary(&directory, "sim --size 90x30", "").stdout;
    assert_eq!(screen_text.lines().count(), 30);
    assert!(screen_text.lines().all(|line| line.chars().count() == 90));
    assert!(screen_text.contains("Runner"));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);
}

#[test]
fn sim_frame_is_determined_by_seed() {
    let directory = tempfile::tempdir().unwrap();
    let render_frame = |seed_flag| {
        let args = format!("sim maze --level endless --print ansi {seed_flag}");
        run_binary(&directory, &args, "").stdout
    };
    assert!(render_frame("") == render_frame("--seed 0"));
    assert!(render_frame("") != render_frame("--seed 1"));
}

#[test]
fn check_reports_level_as_json() {
    let directory = create_directory_with_file("a.txt", SMALL_LEVEL);
    assert_eq!(
        run_check_as_json(&directory, "a.txt").parse_json(),
        json!({ "name": "a", "width": 5, "height": 2, "route": 3.0, "proved": true, "trap": null })
    );
}

#[test]
fn check_reports_null_route_for_level_without_exit() {
    let directory = create_directory_with_file("a.txt", "...");
    assert!(run_check_as_json(&directory, "a.txt").parse_json()["route"].is_null());
}

#[test]
fn endpoint_flags_override_level_endpoints_in_check() {
    let directory = create_directory_with_file("a.txt", SMALL_LEVEL);
    let get_route_length =
        |args| run_check_as_json(&directory, args).parse_json()["route"].as_f64().unwrap();
    assert_within_tolerance(
        get_route_length("a.txt --start 3,0 --exit 1,1"),
        1.0 + 2_f64.sqrt(),
        1e-5,
    );
    assert_eq!(get_route_length("a.txt --start 2,1 --exit 2,1"), 0.0);
}

#[test]
fn endpoint_flags_override_level_endpoints_in_sim() {
    let directory = create_directory_with_file("a.txt", SMALL_LEVEL);
    let get_outcome = |endpoint_flags| {
        let args = format!("sim maze a.txt {endpoint_flags} --script - --print json");
        run_binary(&directory, &args, "hold W 1").parse_json()["state"]["outcome"].take()
    };
    assert_eq!(get_outcome("--exit 4,1"), json!(null));
    assert_eq!(get_outcome("--start 1,1 --exit 4,1"), "won");
}

#[test]
fn endpoint_in_wall_or_outside_grid_is_rejected() {
    let directory = create_directory_with_file("a.txt", SMALL_LEVEL);
    for (args, expected_cause) in [
        ("a.txt --start 0,1", "a.txt:2:1: the start 0,1 is in a wall"),
        ("a.txt --exit 9,9", "outside the 5x2 grid"),
    ] {
        let stderr = run_check_as_json(&directory, args).stderr;
        assert!(stderr.contains(expected_cause), "{stderr}");
    }
}

#[test]
fn level_converts_to_map_with_data_loss_warning() {
    let directory = create_directory_with_file("a.txt", RAGGED_LEVEL);
    assert!(run_binary(&directory, "convert a.txt b.map", "").stderr.contains("omitted"));
    assert_eq!(fs::read_to_string(directory.path().join("b.map")).unwrap(), MOVING_AI_MAP);
}

#[test]
fn map_converts_to_level() {
    let directory = create_directory_with_file("b.map", MOVING_AI_MAP);
    assert_eq!(run_binary(&directory, "convert b.map c.txt", "").exit_code, 0);
    assert_eq!(
        run_check_as_json(&directory, "c.txt --start 2,0 --exit 1,1").parse_json()["route"],
        2.0
    );

    // The second conversion overwrites the first, and stores the endpoints.
    let args = "convert b.map c.txt --start 2,0 --exit 1,1";
    assert_eq!(run_binary(&directory, args, "").exit_code, 0);
    let level_text = fs::read_to_string(directory.path().join("c.txt")).unwrap();
    assert!(level_text.ends_with("---\n#.@\n#>#\n"));
}

#[test]
fn conversion_to_map_rejects_endpoint_flags() {
    let directory = create_directory_with_file("a.txt", RAGGED_LEVEL);
    let stderr = run_binary(&directory, "convert a.txt b.map --exit 1,1", "").stderr;
    assert!(stderr.contains("does not support --start or --exit"), "{stderr}");
}

#[test]
fn check_names_detected_format_of_non_level_file() {
    let directory = tempfile::tempdir().unwrap();
    run_binary(&directory, "sim maze --size 4x2 --png a.dat --record a.replay", "");
    run_binary(&directory, "replay a.replay --size 4x2 --gif a.gif", "");
    write_files(
        &directory,
        &[
            ("a.tmx", "<?xml version=\"1.0\"?>\n<map tilewidth=\"8\">"),
            ("a.json", "{ \"height\": 2,\n \"tilewidth\": 8 }"),
            // This text starts with the BMP signature, but must be parsed as a level.
            ("a.txt", "BMX@"),
        ],
    );
    for (file_name, expected_cause) in [
        ("a.dat", "a PNG. Use the .png extension"),
        ("a.gif", "GIF format, which is not supported"),
        ("a.tmx", "Tiled map, which is not supported"),
        ("a.json", "Tiled map, which is not supported"),
        ("a.replay", "a replay"),
        ("a.txt", "unknown character 'X'"),
    ] {
        let output = run_binary(&directory, &format!("check {file_name}"), "");
        assert_eq!(output.exit_code, 1, "{}", output.stderr);
        assert!(output.stderr.contains(expected_cause), "{}", output.stderr);
    }
}

#[test]
fn oversized_png_texture_error_states_size_limit() {
    let home = create_directory_with_file("a.txt", "[legend]\nx = { wall = 'wide' }\n---\n@x");
    run_binary(&home, "sim --size 65x1 --png wide.png", "");
    assert!(run_binary(&home, "check a.txt --home .", "").stderr.contains("limit of 512x512"));
}

#[test]
fn control_characters_in_arguments_are_escaped_in_errors() {
    let directory = tempfile::tempdir().unwrap();
    for args in [&["\x1b]0;x\x07"][..], &["check", "a", "--\x1b[2J\n"], &["check", "\x1b[2J\rb"]] {
        let mut command = create_binary_command(&directory, "");
        let output = command.args(args).env("CLICOLOR_FORCE", "1").output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(stderr.contains("\\u{1b}"), "{stderr:?}");
        assert!(!stderr.contains(args[args.len() - 1]), "{stderr:?}");
    }
}

#[test]
fn newline_in_level_name_does_not_add_output_line() {
    let directory = create_directory_with_file("a.txt", "name = \"a\\nb.txt: fine\"\n---\n@");
    assert_eq!(run_binary(&directory, "check a.txt", "").stdout.lines().count(), 1);
}

/// Asserts that the binary, given `args` and the standard input `input`, exits with
/// `expected_exit_code`, writes `expected_cause` to stderr and writes nothing to stdout.
#[track_caller]
fn assert_command_fails(
    directory: &TempDir,
    args: &str,
    input: &str,
    expected_exit_code: i32,
    expected_cause: &str,
) {
    let output = run_binary(directory, args, input);
    assert_eq!(output.exit_code, expected_exit_code, "{args}: {}", output.stderr);
    assert!(output.stderr.contains(expected_cause), "{args}: {}", output.stderr);
    assert_eq!(output.stdout, "", "{args}");
}

#[test]
fn usage_error_exits_with_code_2() {
    let directory = create_directory_with_file("a.txt", "@>");
    for (args, expected_cause) in [
        ("dance", "dance"),
        ("play", "MODE"),
        ("sim chess", "expected one of maze, runner, builder"),
        ("sim runner --level easy", "expected one of course, endless, daily"),
        ("sim runner a.txt", "does not accept a file"),
        ("sim runner --start 1,1", "requires a maze level file"),
        ("sim maze --png x --record x", "two outputs"),
        ("sim --size 0x5", "120x40"),
        ("sim --fps 0", "--fps"),
        ("--window --terminal", "--terminal"),
        ("convert a.txt a.vox", "cannot convert"),
        ("sim maze a.txt --png a.txt", "overwrite an input file"),
    ] {
        assert_command_fails(&directory, args, "", 2, expected_cause);
    }
}

#[test]
fn file_error_exits_with_code_1() {
    let directory = create_directory_with_file("a.txt", "@>");
    fs::File::create(directory.path().join("huge.txt")).unwrap().set_len((64 << 20) + 1).unwrap();
    for (args, expected_cause) in [
        ("check missing.txt", "missing.txt: cannot be read"),
        ("play builder .", "cannot be read"),
        ("check huge.txt", "limit of 64 MiB"),
        ("replay a.txt", "not a Glyphdelve replay"),
        ("sim --png no/such/file.png", "no such directory"),
    ] {
        assert_command_fails(&directory, args, "", 1, expected_cause);
    }
}

#[test]
fn invalid_script_exits_with_code_1() {
    let directory = tempfile::tempdir().unwrap();
    for (script, expected_cause) in [
        ("# old\rtap W", "CR line endings"),
        ("wait 1\n  jump 2", "standard input:2:3: invalid command \"jump 2\""),
        ("tap Banana", "unknown key \"Banana\""),
        ("wait -1", "invalid duration"),
        ("wait 1e99", "limit of 24 hours"),
    ] {
        assert_command_fails(&directory, "sim --script -", script, 1, expected_cause);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn error_without_display_or_terminal_suggests_sim_in_one_line() {
    let directory = tempfile::tempdir().unwrap();
    // No X server listens on display :59321.
    for (args, display) in
        [("", ""), ("play runner", ":59321"), ("--window", ""), ("--terminal", "")]
    {
        let mut command = create_binary_command(&directory, args);
        let output = command.env("DISPLAY", display).env("RUST_BACKTRACE", "1").output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{stderr}");
        assert_eq!(stderr.lines().count(), 1, "{stderr}");
        assert!(stderr.contains("glyphdelve sim"), "{stderr}");
    }
}

#[test]
fn version_flag_prints_package_version() {
    let directory = tempfile::tempdir().unwrap();
    let expected = format!("glyphdelve {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(run_binary(&directory, "--version", "").stdout, expected);
}

#[test]
fn help_lists_subcommands() {
    let directory = tempfile::tempdir().unwrap();
    assert!(run_binary(&directory, "--help", "").stdout.contains("convert"));
}

#[test]
fn shell_completions_list_flags() {
    let directory = tempfile::tempdir().unwrap();
    assert!(run_binary(&directory, "completions bash", "").stdout.contains("--record"));
}
