//! The level file format: parsing, validation and error messages.

use std::f64::consts::SQRT_2;

use glyphdelve::{formats::LevelReader, prelude::*, storage::Source, world::KeyColourSet};

use crate::support::*;

const CELLAR_LEVEL: &str = "name = \"The Cellar\"\nheading = 90\n[legend]\n\"=\" = { floor = 0.25 }\n---\n#######\n#@.==>#\n#. ###\n#######\n";

#[track_caller]
fn parse_level(text: &str) -> Level {
    read_level("a.txt", text).unwrap()
}

/// Formats the header values and geometry of `level`, for comparison with another level.
fn summarise_level(level: &Level) -> String {
    let cells: Vec<_> =
        level.cells_with(|_| true).map(|(_, tile)| (tile.solid, tile.floor)).collect();
    format!(
        "{} {} {} {} {:?} {cells:?}",
        level.name,
        level.heading,
        level.size(),
        level.start,
        level.exits
    )
}

/// Asserts that parsing or validating `text` fails with a message that has `expected_prefix`.
#[track_caller]
fn assert_level_error(text: &str, expected_prefix: &str) {
    let validate_level =
        |level| LevelReader::check_solvability(&level, &Source::named("a.txt", text));
    let message = read_level("a.txt", text).and_then(validate_level).unwrap_err().to_string();
    assert!(message.starts_with(expected_prefix), "expected {expected_prefix:?}, got {message:?}");
}

#[test]
fn header_defines_level_properties() {
    let level = parse_level(CELLAR_LEVEL);
    assert_eq!(level.name, "The Cellar");
    assert_eq!(level.heading, 90.0);
    assert_eq!(level.tile(IVec2::new(3, 1)).floor, 0.25);
}

#[test]
fn grid_defines_level_layout() {
    let level = parse_level(CELLAR_LEVEL);
    assert_eq!(level.size(), IVec2::new(7, 4));
    assert_eq!(level.start, IVec2::ONE);
    assert_eq!(level.exits, [IVec2::new(5, 1)]);
}

#[test]
fn space_is_floor() {
    assert!(!parse_level(CELLAR_LEVEL).tile(IVec2::new(2, 2)).solid);
}

#[test]
fn cells_outside_grid_rows_are_solid() {
    let level = parse_level(CELLAR_LEVEL);
    for cell in [[6, 2], [-1, 1], [3, 4]] {
        assert!(level.tile(cell.into()).solid, "cell {cell:?}");
    }
}

#[test]
fn encoding_and_whitespace_variants_parse_identically() {
    let text_with_bom = format!("\u{feff}{CELLAR_LEVEL}");
    let encode_utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        text_with_bom.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>()
    };
    let variants = [
        CELLAR_LEVEL.replace('\n', "\r\n").into_bytes(),
        text_with_bom.clone().into_bytes(),
        encode_utf16(u16::to_le_bytes),
        encode_utf16(u16::to_be_bytes),
        CELLAR_LEVEL.trim_end().into(),
        CELLAR_LEVEL.replace('\n', "   \n").into_bytes(),
        format!("\n{}\n \n\n", CELLAR_LEVEL.replace("---\n", "---\n\n  \n")).into_bytes(),
    ];
    let expected = summarise_level(&parse_level(CELLAR_LEVEL));
    for (index, bytes) in variants.into_iter().enumerate() {
        let level = read_level("A.TXT", bytes).unwrap();
        assert_eq!(summarise_level(&level), expected, "variant {index}");
    }
}

#[test]
fn invalid_utf8_is_rejected() {
    let error = read_level("a.txt", *b"name = 'Caf\xe9'\n---\n@").unwrap_err();
    assert_eq!(error.to_string(), "a.txt:1:12: not UTF-8 text: save the file as UTF-8");
}

/// Two disconnected floor regions, with no header, start or exit.
const BARE_GRID: &str = "..#...\n..#...\n###..#";

#[test]
fn default_start_is_in_largest_region() {
    assert!(parse_level(BARE_GRID).start.x > 2);
}

#[test]
fn default_start_is_on_plain_floor() {
    assert_eq!(parse_level("~~~>~~.").start.x, 6);
}

#[test]
fn exit_is_optional() {
    assert!(parse_level(BARE_GRID).exits.is_empty());
}

#[test]
fn default_name_is_file_stem() {
    assert_eq!(read_level("open.txt", BARE_GRID).unwrap().name, "open");
}

/// Overrides the standard symbols for floor (`.`), ammunition (`a`) and a torch (`t`).
const OVERRIDDEN_SYMBOLS_LEVEL: &str = r#"[legend]
"." = { floor = 1, ceiling = 3 }
a = { hazard = 5 }
t = { like = "t", hazard = 6 }
---
@atD"#;

#[test]
fn legend_entry_replaces_standard_symbol() {
    let level = parse_level(OVERRIDDEN_SYMBOLS_LEVEL);
    let tile = level.tile(IVec2::new(1, 0));
    assert!(tile.thing.is_none());
    assert_eq!(tile.damage_per_second, 5);
}

#[test]
fn legend_entry_like_its_own_symbol_extends_standard_symbol() {
    let level = parse_level(OVERRIDDEN_SYMBOLS_LEVEL);
    let tile = level.tile(IVec2::new(2, 0));
    assert!(tile.thing.is_some());
    assert_eq!(tile.damage_per_second, 6);
}

#[test]
fn standard_symbols_inherit_overridden_floor_height() {
    let level = parse_level(OVERRIDDEN_SYMBOLS_LEVEL);
    assert_eq!(level.tile(IVec2::new(2, 0)).floor, 1.0);
    assert_eq!(level.tile(IVec2::new(3, 0)).ceiling, 2.0, "a door is 1 higher than its floor");
}

const DERIVED_SYMBOLS_LEGEND: &str = r#"[legend]
x = { like = ">", floor = 0.25 }
e = { like = "D", ceiling = 1.4 }
f = { like = "e" }
---
"#;

#[test]
fn symbol_like_exit_is_exit() {
    let mut sim = start_maze(&format!("{DERIVED_SYMBOLS_LEGEND}@.x"));
    assert_eq!(sim.play_script("hold W 1").get_state()["outcome"], "won");
}

#[test]
fn symbol_like_custom_door_inherits_its_ceiling() {
    assert_eq!(parse_level(&format!("{DERIVED_SYMBOLS_LEGEND}@f")).tile(IVec2::X).ceiling, 1.4);
}

#[test]
fn heights_exactly_at_limits_are_accepted() {
    parse_level(
        "[legend]
'.' = { floor = 0.45, ceiling = 3 }
1 = { floor = 1.2 }
2 = { floor = 0.3, ceiling = 1.2 }
---
@1.2>",
    );
}

#[test]
fn parse_error_reports_location_with_cause() {
    for (text, expected) in [
        ("\n###\n#@é", "a.txt:3:3: unknown character 'é'"),
        ("@\t.", "a.txt:1:2: unknown character: a tab"),
        ("@.\n.@", "a.txt:2:2: duplicate start"),
        ("name = \"x\"\n  nmae = 1\n---\n@", "a.txt:2:3: unknown field `nmae`"),
        ("name = \"x\"\n@", "a.txt:1:1: unknown character 'n'. A header must end"),
        ("[legend]\nx = { wall = \"cheese\" }\n---\n@", "a.txt:2:14: unknown texture \"cheese\""),
        ("[legend]\nx = { thing = \"cow\" }\n---\n@", "a.txt:2:15: unknown thing \"cow\""),
        ("[legend]\nx = { floor = nan }\n---\n@", "a.txt:2:15: NaN is not between"),
        ("[legend]\nx = { floor = 2 }\n---\n@", "a.txt:2:1: 'x' has its floor, 2, above"),
        (
            "[legend]\nx = { like = \"z\" }\nz = { like = \"x\" }\n---\n@",
            "a.txt:2:1: 'x' has a circular `like`",
        ),
        ("", "a.txt: the file contains no grid"),
        ("###", "a.txt: there is no floor"),
    ] {
        assert_level_error(text, expected);
    }
}

#[test]
fn level_exceeding_limit_is_rejected() {
    assert_eq!(parse_level(&".".repeat(4096)).size().x, 4096);
    for (text, expected) in [
        (".".repeat(4097), "a.txt:1:1: larger than the limit of 4096x4096"),
        (".\n".repeat(4097), "a.txt:4097:1: larger than the limit of 4096x4096"),
        (("$".repeat(1000) + "\n").repeat(51), "a.txt:51:1: more than the limit of 50000"),
    ] {
        assert_level_error(&text, expected);
    }
}

/// A ledge (`=`), a low gap (`-`), a pit (`_`), and a pit that contains the red key (`1`).
const OBSTRUCTION_LEGEND: &str = "[legend]
'=' = { floor = 0.8, ceiling = 3 }
'-' = { ceiling = 0.5 }
_ = { floor = -2 }
1 = { like = '_', thing = 'red_key' }
---
";

#[test]
fn unreachable_exit_error_names_obstruction() {
    for (legend, grid, location, obstruction) in [
        ("", "@#>", "1:3", "walls"),
        ("", "@#\n#>", "2:2", "walls"),
        ("", "@R.r>", "1:2", "this red door"),
        ("", "r@RB.b>", "1:4", "this blue door"),
        (OBSTRUCTION_LEGEND, "@.=>", "7:3", "this ledge"),
        (OBSTRUCTION_LEGEND, "@-.>", "7:2", "this gap"),
        // The key is reachable, but the player cannot leave the pit with it.
        (OBSTRUCTION_LEGEND, "1@R>", "7:3", "this red door"),
    ] {
        let expected = format!("a.txt:{location}: the exit cannot be reached: {obstruction}");
        assert_level_error(&format!("{legend}{grid}"), &expected);
    }
}

#[test]
fn inescapable_pit_is_softlock() {
    let level = parse_level(&format!("{OBSTRUCTION_LEGEND}_@>"));
    assert_eq!(level.find_softlock(), Some(IVec2::ZERO));
}

#[test]
fn passing_key_holder_before_drop_is_softlock() {
    // The warden (`W`) holds the gold key, and the player can pass it without killing it.
    let legend = "[legend]
_ = { floor = -2 }
Z = { like = '_', door = 'gold' }
E = { like = '>', floor = -2 }
---
";
    for (grid, expected) in [("@W._ZE", Some(IVec2::new(3, 0))), ("@y._ZE", None), ("@W.Y.E", None)]
    {
        assert_eq!(parse_level(&format!("{legend}{grid}")).find_softlock(), expected, "{grid}");
    }
}

#[test]
fn route_is_shortest_eight_connected_path_without_corner_cutting() {
    for (grid, expected_length) in [
        ("@...\n....\n...>", 1.0 + 2.0 * SQRT_2),
        ("@#\n.>", 2.0),
        ("@.#.>\n..#..\n.....", 4.0 + 2.0 * SQRT_2),
        ("r@R.>", 3.0),
        (">...@.>", 2.0),
    ] {
        let level = parse_level(grid);
        let route = level.find_route(level.start, &level.exits, KeyColourSet::FULL).unwrap();
        assert_within_tolerance(route.length, expected_length, 1e-6);
    }
}

/// A Moving AI map with each passable symbol in its first row, and each solid one in its second.
const MOVING_AI_MAP: &str = "type octile\r\nheight 2\r\nwidth 4\r\nmap\r\n.GS.\r\n@OTW\r\n";

#[test]
fn moving_ai_map_uses_its_own_symbols() {
    let level = read_level("a.MAP", MOVING_AI_MAP).unwrap();
    assert!(level.cells_with(|_| true).all(|(cell, tile)| tile.solid == (cell.y == 1)));
}

/// Returns the error message for [`MOVING_AI_MAP`] with `original` replaced by `replacement`.
fn get_edited_map_error(original: &str, replacement: &str) -> String {
    read_level("a.map", MOVING_AI_MAP.replace(original, replacement)).unwrap_err().to_string()
}

#[test]
fn moving_ai_map_with_mismatched_size_is_rejected() {
    assert_eq!(
        get_edited_map_error("@OTW", "@O"),
        "a.map:6:3: row has 2 cells, but the header declares 4"
    );
    assert_eq!(
        get_edited_map_error("height 2", "height 3"),
        "a.map:7:1: found 2 rows, but the header declares 3"
    );
}

#[test]
fn moving_ai_map_with_unknown_symbol_is_rejected() {
    assert_eq!(get_edited_map_error("G", "#"), "a.map:5:2: unknown character '#'");
}

#[test]
fn moving_ai_map_exceeding_size_limit_is_rejected() {
    assert!(get_edited_map_error("width 4", "width 4097").contains("limit of 4096x4096"));
}

/// A level whose name contains characters with no glyph, markup, and an ANSI escape sequence.
const ESCAPE_SEQUENCE_LEVEL: &str = "name = \"迷宮 <b>\\u001b[31m\"\n---\n@.>";

/// Runs the binary with `args` in a directory where `a.txt` is [`ESCAPE_SEQUENCE_LEVEL`].
fn run_binary_with_escape_sequence_level(args: &str) -> ProcessOutput {
    let directory = tempfile::tempdir().unwrap();
    write_files(&directory, &[("a.txt", ESCAPE_SEQUENCE_LEVEL)]);
    run_binary(&directory, args, "")
}

#[test]
fn unescaped_control_character_in_name_is_rejected() {
    // TOML does not allow a literal U+001B in a string.
    assert_level_error(&ESCAPE_SEQUENCE_LEVEL.replace("\\u001b", "\u{1b}"), "a.txt:1:15:");
}

#[test]
fn level_name_is_sanitised_on_screen() {
    start_maze(ESCAPE_SEQUENCE_LEVEL).assert_screen_contains("?? <b>?[31m");
    let output = run_binary_with_escape_sequence_level("sim maze a.txt --print ansi");
    assert!(!output.stdout.contains("\u{1b}[31m"));
}

#[test]
fn level_name_is_preserved_in_check_json() {
    let report = run_binary_with_escape_sequence_level("check a.txt --json").parse_json();
    assert_eq!(report["name"], "迷宮 <b>\u{1b}[31m");
}

#[test]
fn level_name_is_escaped_in_check_output() {
    assert!(
        run_binary_with_escape_sequence_level("check a.txt").stdout.contains("迷宮 <b>\\u{1b}[31m")
    );
}
