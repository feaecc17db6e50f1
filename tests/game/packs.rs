//! Content packs: validation, loading, hot reloading, scores and replays.

use std::{fs, time::Duration};

use glyphdelve::{
    engine::{HighScores, Replay},
    packs::create_zip_archive,
    prelude::*,
    storage::Source,
    world::{BlockKinds, Thing},
};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::*;

/// A `things.toml` that replaces the gnasher with a stationary one, which one wand shot kills.
const PASSIVE_GNASHER: &str = r#"[[thing]]
name = "gnasher"
symbol = "g"
sprite = "gnasher"
height = 0.7
[thing.enemy]
health = 10
speed = 0
radius = 0.3
flinches = true
score = 5
attacks = []
"#;
const DUEL_LEVEL: &str = "@....g.>";
/// Wins [`DUEL_LEVEL`] against [`PASSIVE_GNASHER`].
const DUEL_SCRIPT: &str = "tap F\nhold W 3";
const ONE_PIXEL_ART: &str = "a = '#ffffff'\n---\na";

/// Writes `files` to the installed pack `p` in `home`.
fn write_pack_files(home: &TempDir, files: &[(&str, &str)]) {
    write_files(home.path().join("packs/p"), files);
}

/// Installs a pack with the `things.toml` text `things` in `home`, and plays its level `level`.
/// Error notices are collected.
fn start_pack_level(home: &TempDir, things: &str, level: &str) -> Sim {
    write_pack_files(home, &[("things.toml", things), ("levels/duel.txt", level)]);
    let mut sim = create_game_with_plugin(notice_log_plugin, home);
    sim.play_level("maze", "duel").unwrap();
    sim
}

/// Overwrites `path` in the pack `p` with `text`, and advances `sim` until it reloads the pack.
fn modify_pack_file(sim: &mut Sim, home: &TempDir, path: &str, text: &str) {
    // The sleep guarantees a new modification time.
    std::thread::sleep(Duration::from_millis(20));
    write_pack_files(home, &[(path, text)]);
    sim.play_script("wait 0.7");
}

fn get_enemy_x(sim: &mut Sim) -> f64 {
    sim.get_state()["enemies"][0]["x"].as_f64().unwrap()
}

/// Advances `sim` by one second, and returns the first enemy's westward speed in cells per second.
fn measure_enemy_speed(sim: &mut Sim) -> f64 {
    let initial_x = get_enemy_x(sim);
    initial_x - get_enemy_x(sim.play_script("wait 1"))
}

/// Asserts that an error notice of `sim` contains `expected`.
#[track_caller]
fn assert_error_notice(sim: &mut Sim, expected: &str) {
    sim.screen();
    let errors = list_error_notices(sim);
    assert!(errors.iter().any(|error| error.contains(expected)), "no {expected:?} in {errors:?}");
}

#[test]
fn built_in_assets_are_valid_pack() {
    let report = run_binary(env!("CARGO_MANIFEST_DIR"), "check assets --json", "").parse_json();
    assert_eq!([&report["adds"], &report["unread"]], [&json!([]); 2]);
    for (kind, name) in [("weapon", "wand"), ("piece", "lion"), ("block", "sand"), ("sky", "ember")]
    {
        let entry = json!({ "kind": kind, "name": name });
        assert!(report["replaces"].as_array().unwrap().contains(&entry), "{entry}");
    }
}

#[test]
fn check_lists_pack_contents() {
    let directory = tempfile::tempdir().unwrap();
    let things = format!(
        "{PASSIVE_GNASHER}[[thing]]\nname = 'urn'\nsymbol = 'h'\nsprite = 'urn'\nheight = 1"
    );
    write_files(
        &directory,
        &[
            ("p/Things.toml", &things),
            ("p/Art/Urn.txt", ONE_PIXEL_ART),
            ("p/README.txt", "Hi"),
            ("p/.git/config.toml", "?"),
        ],
    );
    let expected = [
        "p: the pack is valid",
        "  adds the art urn",
        "  adds the thing urn",
        "  replaces the thing gnasher",
        "  replaces the symbol h",
        "  does not use p/README.txt",
    ]
    .map(convert_to_native_separators);
    assert_eq!(run_binary(&directory, "check p", "").stdout.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn check_reports_location_of_each_error() {
    let edit_gnasher = |from, to| PASSIVE_GNASHER.replace(from, to);
    let duplicate_gnasher =
        |name| format!("{PASSIVE_GNASHER}{}", PASSIVE_GNASHER.replacen("gnasher", name, 1));
    let weapon = "[[weapon]]\nname = 'a'\nsprite = 'hand_wand'\nreload = 9\n";
    let pattern = "[[pattern]]\nname = 'a'\nfrom = 0\nparts = [\n{ kind = 'tiger', at = 0 }]";
    for (path, text, expected_error) in [
        (
            "things.toml",
            edit_gnasher("sprite = \"gnasher", "sprite = \"gnaser"),
            ":4:10: unknown sprite \"gnaser\": did you mean \"gnasher\"?",
        ),
        (
            "things.toml",
            edit_gnasher("speed = 0", "speed = nan"),
            ":8:9: `speed` must be from 0 to 30",
        ),
        ("things.toml", edit_gnasher("speed", "sped"), ":8:1: unknown field `sped`"),
        ("things.toml", edit_gnasher("[[thing]]", "[thing]"), ":1:2: each entry must begin with"),
        ("things.toml", edit_gnasher("\"g\"", "\"#\""), ":3:10: symbol '#' is reserved"),
        ("things.toml", duplicate_gnasher("gnasher"), ":14:8: duplicate thing name \"gnasher\""),
        (
            "things.toml",
            duplicate_gnasher("other"),
            ":15:10: symbol 'g' is already used by \"gnasher\"",
        ),
        (
            "things.toml",
            format!("{PASSIVE_GNASHER}[thing.behaviour]\nswims = true"),
            ":14:9: unknown behaviour",
        ),
        ("things.toml", format!("version = 2\n{PASSIVE_GNASHER}"), ": from a newer release"),
        (
            "things.toml",
            edit_gnasher("speed = 0", "speed =\u{a0}0"),
            ":8:8: unexpected no-break space",
        ),
        (
            "thing.toml",
            PASSIVE_GNASHER.to_owned(),
            ": unknown pack file: did you mean \"things.toml\"?",
        ),
        ("weapons.toml", format!("{weapon}sound = 'bang'"), ":5:9: unknown sound \"bang\""),
        (
            "weapons.toml",
            format!("{weapon}behaviour.hitscan = {{ damage = 1 }}"),
            ":5:21: `hitscan`: missing field `range`",
        ),
        ("patterns.toml", pattern.to_owned(), ":5:10: unknown piece \"tiger\""),
        (
            "campaign.toml",
            "[[episode]]\nlevels = ['room',\n'attic']".to_owned(),
            ":3:1: unknown level \"attic\"",
        ),
        ("levels/a.txt", "@.\n#?".to_owned(), ":2:2: unknown character '?'"),
        ("art/a.txt", "a = '#ffffff'\n---\naa\na".to_owned(), ":4:1: row has 1 pixels"),
        ("sounds/a.toml", "step = 1\n[[voice]]\nwave = 'sign'".to_owned(), ":3:8: unknown variant"),
    ] {
        let directory = tempfile::tempdir().unwrap();
        write_files(directory.path().join("p"), &[(path, &text)]);
        let output = run_binary(&directory, "check p", "");
        let expected = convert_to_native_separators(&format!("p/{path}")) + expected_error;
        assert!(output.exit_code == 1 && output.stderr.contains(&expected), "{}", output.stderr);
    }
}

#[test]
fn duplicate_art_name_in_pack_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    write_files(&directory, &[("p/art/x/a.txt", ONE_PIXEL_ART), ("p/art/y/a.txt", ONE_PIXEL_ART)]);
    let expected =
        convert_to_native_separators("y/a.txt: duplicate name \"a\": also used by p/art/x/a.txt");
    let output = run_binary(&directory, "check p", "");
    assert!(output.stderr.contains(&expected), "{}", output.stderr);
}

#[test]
fn pack_without_content_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    write_files(&directory, &[("q/notes.txt", "Hi")]);
    let output = run_binary(&directory, "sim maze --pack q", "");
    assert_eq!(output.exit_code, 1, "{}", output.stderr);
    assert!(output.stderr.contains("q: no content found"), "{}", output.stderr);
}

/// Plays [`DUEL_LEVEL`] in `home` with the extra arguments `args`, and returns the JSON report. The
/// pack `tame` is available in the working directory, but is not installed.
fn play_duel(home: &TempDir, args: &str) -> Value {
    write_files(home, &[("tame/things.toml", PASSIVE_GNASHER), ("a.txt", DUEL_LEVEL)]);
    let args = format!("sim maze a.txt --home . --script - --print json {args}");
    run_binary(home, &args, DUEL_SCRIPT).parse_json()
}

#[test]
fn run_with_pack_has_separate_leaderboard() {
    let home = tempfile::tempdir().unwrap();
    let base_report = play_duel(&home, "--record plain.replay");
    let pack_report = play_duel(&home, "--pack tame --record tame.replay");
    assert_eq!(base_report["state"]["kills"], 0);
    assert_eq!(pack_report["state"]["score"], 1005);
    assert_eq!(
        fs::read_dir(home.path().join("replays")).unwrap().count(),
        2 + usize::from(base_report["state"]["outcome"] == "won")
    );
    let scores = fs::read_to_string(home.path().join("scores.toml")).unwrap();
    assert!(scores.contains(" a, pack tame "), "{scores}");
}

#[test]
fn replay_with_missing_pack_is_rejected() {
    let home = tempfile::tempdir().unwrap();
    play_duel(&home, "--pack tame --record tame.replay");
    let output = run_binary(&home, "replay tame.replay --json", "");
    assert_eq!(output.exit_code, 3, "{}", output.stderr);
    assert!(output.stderr.contains("\"tame\" is not installed"), "{}", output.stderr);
}

#[test]
fn replay_uses_only_its_recorded_packs() {
    let home = tempfile::tempdir().unwrap();
    let base_report = play_duel(&home, "--record plain.replay");
    let pack_report = play_duel(&home, "--pack tame --record tame.replay");
    // A byte order mark and CRLF line endings do not change a pack's identity.
    let things = format!("\u{feff}{}", PASSIVE_GNASHER.replace('\n', "\r\n"));
    write_files(&home, &[("packs/tame/things.toml", &things)]);
    for (file_name, expected) in [("tame.replay", pack_report), ("plain.replay", base_report)] {
        let output = run_binary(&home, &format!("replay {file_name} --json --home ."), "");
        assert_eq!(output.parse_json(), expected, "{file_name}");
    }
}

#[test]
fn replay_mismatch_names_modified_pack() {
    let home = tempfile::tempdir().unwrap();
    play_duel(&home, "--pack tame --record tame.replay");
    let things = PASSIVE_GNASHER.replace("score = 5", "score = 6");
    write_files(&home, &[("packs/tame/things.toml", &things)]);
    let output = run_binary(&home, "replay tame.replay --json --home .", "");
    assert!(output.stderr.contains("pack tame has changed"), "{}", output.stderr);
}

#[test]
fn suspended_run_reactivates_its_pack_after_replay() {
    let home = tempfile::tempdir().unwrap();
    run_binary(&home, "sim builder --script - --record a.replay", "wait 1");
    let replay = Replay::from_source(&Source::read(home.path().join("a.replay")).unwrap()).unwrap();
    write_pack_files(&home, &[("blocks.toml", "[[block]]\nname = 'ice'\nsprite = 'ice'")]);
    let has_ice =
        |sim: &Sim| sim.app.world().resource::<BlockKinds>().find_by_name("ice").is_some();
    let mut sim = create_game_with_home(&home);
    sim.play("builder").unwrap();
    sim.execute_request(Request::Watch(replay.into())).unwrap();
    assert!(!has_ice(&sim));
    sim.execute_request(Request::Continue(builder::MODE.into())).unwrap();
    assert!(has_ice(&sim));
    assert_eq!(sim.play_script("tap R").get_state()["holding"], "ice");
}

#[test]
fn hot_reload_keeps_last_valid_pack_until_error_is_fixed() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_pack_level(&home, PASSIVE_GNASHER, DUEL_LEVEL);
    let invalid_things = PASSIVE_GNASHER.replace("speed = 0", "speed = 99");
    modify_pack_file(&mut sim, &home, "things.toml", &invalid_things);
    assert_error_notice(&mut sim, "things.toml:8:9");
    assert_eq!(get_enemy_x(&mut sim), 5.5);
    let valid_things = PASSIVE_GNASHER.replace("speed = 0", "speed = 1");
    modify_pack_file(&mut sim, &home, "things.toml", &valid_things);
    assert_within_tolerance(measure_enemy_speed(&mut sim), 1.0, 0.01);
}

#[test]
fn win_on_hot_reloaded_level_is_not_scored() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_pack_level(&home, PASSIVE_GNASHER, DUEL_LEVEL);
    modify_pack_file(&mut sim, &home, "levels/duel.txt", "@.>");
    assert_eq!(sim.play_script("hold W 1").get_state()["outcome"], "won");
    assert!(!sim.app.world().resource::<HighScores>().has_won(maze::MODE, "duel"));
}

#[test]
fn hot_reload_preserves_boss_phase() {
    let home = tempfile::tempdir().unwrap();
    let boss = format!("{PASSIVE_GNASHER}[[thing.phases]]\nbelow = 9\nspeed = 1\n");
    let mut sim = start_pack_level(&home, &boss, "@.........g>");
    let world = sim.app.world_mut();
    let mut enemy_healths = world.query_filtered::<&mut maze::Health, With<maze::Enemy>>();
    enemy_healths.single_mut(world).unwrap().0 = 5;
    sim.play_script("wait 1");
    modify_pack_file(&mut sim, &home, "things.toml", &boss.replace("speed = 1", "speed = 2.0"));
    assert_within_tolerance(measure_enemy_speed(&mut sim), 2.0, 0.01);
}

#[test]
fn installed_pack_with_error_is_skipped_entirely() {
    let home = tempfile::tempdir().unwrap();
    write_pack_files(&home, &[("things.toml", PASSIVE_GNASHER), ("blocks.toml", "?")]);
    write_files(&home, &[("a.txt", DUEL_LEVEL)]);
    let output = run_binary(&home, "sim maze a.txt --home . --print json", "");
    assert_eq!(output.parse_json()["state"]["enemies"][0]["health"], 20);
    assert!(output.stderr.contains("blocks.toml:1:"), "{}", output.stderr);
    assert!(output.stderr.contains("not loaded"), "{}", output.stderr);
}

#[test]
fn pack_defines_campaign_order() {
    let home = tempfile::tempdir().unwrap();
    let files = [
        ("campaign.toml", "[[episode]]\nlevels = ['über', 'a']"),
        ("levels/a.txt", "@.>"),
        ("levels/Über.txt", "@>"),
    ];
    write_pack_files(&home, &files);
    let mut sim = create_game_with_home(&home);
    sim.assert_screen_contains("Über");
    sim.start_mode_from_menu("Maze")
        .activate_row("Normal")
        .play_script("hold W 1\nwait 1")
        .assert_screen_contains("Next: A");
}

#[test]
fn course_includes_pattern_of_three_identical_hazards() {
    let mut app = glyphdelve::app();
    let format_part = |tick| format!("{{ kind = 'bird', at = {tick}, height = 77 }}");
    let parts = [0, 10, 20].map(format_part).join(", ");
    app.register_file(
        "patterns.toml",
        &format!("[[pattern]]\nname = 'a'\nfrom = 0\nparts = [{parts}]"),
    );
    let world = app.world();
    let mut course = runner::Course::new_classic(0);
    let mut pieces =
        std::iter::from_fn(|| course.pop_due_piece(9000, world.resource(), world.resource()));
    assert!(pieces.any(|piece| piece.height == 77));
}

/// Returns a home directory that has the pack `p` both as a directory and as a `.zip` file.
fn create_home_with_duplicate_pack() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    write_pack_files(&home, &[("levels/a.txt", "@.>")]);
    let archive = create_zip_archive(&[Source::named("levels/a.txt", "@..>")]).unwrap();
    fs::write(home.path().join("packs/p.zip"), archive).unwrap();
    home
}

#[test]
fn duplicate_pack_name_is_reported() {
    let home = create_home_with_duplicate_pack();
    assert_error_notice(&mut create_game_with_plugin(notice_log_plugin, &home), "same name");
}

#[test]
fn run_with_duplicate_pack_is_scored() {
    let home = create_home_with_duplicate_pack();
    let mut sim = create_game_with_home(&home);
    sim.play_level("maze", "a").unwrap();
    sim.play_script("hold W 1").screen();
    assert!(sim.app.world().resource::<HighScores>().has_won(maze::MODE, "a"));
}

#[test]
fn pack_passed_twice_on_command_line_is_playable() {
    let home = create_home_with_duplicate_pack();
    let args = "sim maze packs/p --pack packs/p --script - --print json";
    assert_eq!(run_binary(&home, args, "hold W 1").parse_json()["state"]["outcome"], "won");
}

/// Plays a level in `home` whose enemy summons at most two treasures and drops the red key.
fn start_summoner_level(home: &TempDir) -> Sim {
    let summons = "summons = { thing = 'treasure', count = 1, most = 2, windup = 20, rest = 20 }";
    let things = format!("{PASSIVE_GNASHER}drops = 'red'\n[thing.behaviour]\n{summons}");
    start_pack_level(home, &things, DUEL_LEVEL)
}

#[test]
fn summon_limit_applies_to_pickups() {
    let home = tempfile::tempdir().unwrap();
    // The count includes the summoner and the exit.
    assert_eq!(start_summoner_level(&home).play_script("wait 10").count_entities::<Thing>(), 4);
}

#[test]
fn dropped_key_emits_light() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_summoner_level(&home);
    let world = sim.play_script("tap F\nwait 1").app.world_mut();
    let mut lit_things = world.query_filtered::<&Thing, With<maze::Lamp>>();
    assert!(lit_things.iter(world).any(|thing| thing.name == "red_key"));
}
