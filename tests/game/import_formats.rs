//! Maze formats that need tokenising or a plausibility check, and their errors and warnings.

use std::fs;

use glyphdelve::prelude::*;
use tempfile::TempDir;

use crate::support::*;

const FIXTURE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/mazes");
const CSV_GRID: &str = "1,1,1,1,1\n0,0,0,0,1\n1,1,1,0,0\n1,1,1,1,1\n";

fn read_maze_fixture(file_name: &str) -> Result<Level, String> {
    read_level(file_name, fs::read(format!("{FIXTURE_DIRECTORY}/{file_name}")).unwrap())
        .map_err(|error| error.to_string())
}

/// Returns a directory with `a.txt`: a 5x5 maze whose walls are `?` and `!`, and whose floor is
/// `_`.
fn create_custom_symbol_maze() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    write_files(&directory, &[("a.txt", "5 5\n?_?!?\n?___?\n?!?_?\n?___!\n?_???\n")]);
    directory
}

/// Returns the JSON report of `glyphdelve check` with `options` for a file that contains `text`.
fn run_check_as_json(text: &str, options: &str) -> serde_json::Value {
    let directory = tempfile::tempdir().unwrap();
    write_files(&directory, &[("a.txt", text)]);
    run_binary(&directory, &format!("check a.txt --json {options}"), "").parse_json()
}

#[test]
fn fixtures_parse_to_expected_geometry() {
    for (file_name, expected_size, expected_route_length) in [
        ("spaced.cub", [5, 5], None),
        ("spaced-x.txt", [5, 5], Some(8.0)),
        ("hash-commas.csv", [5, 5], Some(7.0)),
        ("zero-walls.txt", [7, 5], Some(8.0)),
        ("size-and-entry-lines.txt", [7, 5], Some(12.0)),
        ("pandas-index.csv", [5, 5], Some(8.0)),
        ("two-three.csv", [5, 5], Some(6.0)),
        ("so-long.ber", [7, 5], Some(6.0)),
        ("a-maze-ing.txt", [7, 7], Some(8.0)),
        ("dark-margin.png", [9, 7], Some(22.0)),
        ("blue-path.png", [9, 7], Some(10.0)),
        ("grid-lines.png", [9, 7], Some(22.0)),
        ("open-row.txt", [7, 3], Some(6.0)),
    ] {
        let level = read_maze_fixture(file_name).unwrap();
        let route_length = level.find_shortest_exit_route().map(|route| route.length);
        assert_eq!(
            (level.size().to_array(), route_length, level.parse_warning),
            (expected_size, expected_route_length, None),
            "{file_name}"
        );
    }
}

#[test]
fn single_2_in_numeric_grid_is_exit() {
    assert_eq!(read_maze_fixture("lone-two.csv").unwrap().exits, [IVec2::new(1, 3)]);
}

#[test]
fn parse_error_locates_invalid_character() {
    for (file_name, expected) in [
        ("wrong-blame.txt", ":2:2: unknown character 'o'"),
        ("curly-quotes.txt", ":1:8: unexpected curly quote “"),
        ("nbsp-before-brace.txt", ":1:6: unexpected no-break space"),
    ] {
        let error = read_maze_fixture(file_name).unwrap_err();
        assert!(error.starts_with(&format!("{file_name}{expected}")), "{error}");
    }
}

#[test]
fn implausible_maze_loads_with_warning() {
    for (text, cause) in [
        ("1,1,1,1\n1,0,0\n1,1,1,1", "line 1 has 4 cells and line 2 has 3"),
        ("1111111\n1010101\n1111111", "3 disconnected regions"),
        ("00000\n11110\n00010\n00011\n00000", "walls and floor were swapped"),
        ("XXXXXX\nXSX  X\nXXXXXX", "start is enclosed"),
    ] {
        let warning = read_level("a.txt", text).unwrap().parse_warning.unwrap_or_default();
        assert!(warning.contains(cause), "{text}: {warning}");
    }
}

#[test]
fn unknown_symbol_error_suggests_wall_option() {
    let directory = create_custom_symbol_maze();
    let output = run_binary(&directory, "check a.txt", "");
    assert!(output.exit_code == 1 && output.stderr.contains("--wall"), "{}", output.stderr);
}

#[test]
fn symbol_options_parse_custom_grid() {
    let directory = create_custom_symbol_maze();
    for options in ["--wall ?!", "--floor _", "--wall ?! --floor _"] {
        let report =
            run_binary(&directory, &format!("check a.txt --json {options}"), "").parse_json();
        assert_eq!([&report["width"], &report["route"]], [5.0, 8.0], "{options}");
    }
}

#[test]
fn symbol_missing_from_both_options_is_rejected() {
    let directory = create_custom_symbol_maze();
    let output = run_binary(&directory, "check a.txt --wall ? --floor _", "");
    assert!(output.stderr.contains("a.txt:2:4: '!' is in neither"), "{}", output.stderr);
}

#[test]
fn duplicate_start_in_custom_grid_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    write_files(&directory, &[("b.txt", "????\n?ss?\n????")]);
    let output = run_binary(&directory, "check b.txt --wall ?", "");
    assert!(output.stderr.contains("b.txt:2:3: 's' is a duplicate start"), "{}", output.stderr);
}

#[test]
fn converted_custom_grid_matches_original() {
    let directory = create_custom_symbol_maze();
    assert_eq!(run_binary(&directory, "convert a.txt b.txt --floor _", "").exit_code, 0);
    let [original, converted] = ["a.txt --floor _", "b.txt"].map(|args| {
        run_binary(&directory, &format!("sim maze {args} --print json"), "").parse_json()
    });
    assert_eq!(original, converted);
}

#[test]
fn title_lines_before_grid_are_ignored() {
    let expected = run_check_as_json(CSV_GRID, "");
    for title in [
        "# my maze",
        "Labyrinth",
        "rows=4 cols=5",
        "c0,c1,c2,c3,c4",
        "Maze\nBy: nobody",
        "Maze,,,,\n,,,,",
    ] {
        for options in ["", "--wall 1"] {
            let report = run_check_as_json(&format!("{title}\n{CSV_GRID}"), options);
            assert_eq!(report, expected, "{title} {options}");
        }
    }
}

#[test]
fn number_formatting_does_not_change_grid() {
    let expected = run_check_as_json(CSV_GRID, "");
    // `n` in `template` stands for the cell's digit.
    for (template, separator) in [("\"n\"", ","), ("n.0", ","), ("n.000000000000000000e+00", " ")] {
        let format_row = |row: &str| {
            Vec::from_iter(row.split(',').map(|cell| template.replace('n', cell))).join(separator)
        };
        let text = Vec::from_iter(CSV_GRID.lines().map(format_row)).join("\n");
        assert_eq!(run_check_as_json(&text, ""), expected, "{template}");
    }
}

#[test]
fn infinite_cell_value_is_rejected() {
    let error = read_level("a.txt", CSV_GRID.replacen('1', "infinity", 1)).unwrap_err().to_string();
    assert!(error.contains(":1:1:"), "{error}");
}
