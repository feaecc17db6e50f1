//! The campaign: its levels, the state that carries over between them, and its menus and music.

use std::{fs, path::Path};

use glyphdelve::{
    engine::{HighScores, RunMusic},
    modes::maze::Enemy,
    prelude::*,
    ui::MenuStack,
    world::{Solvability, Tile},
};
use tempfile::TempDir;

use crate::support::{
    bot::{Bot, Style},
    *,
};

const MAIN_LEVELS: [&str; 15] = [
    "1-the-gate",
    "2-the-cistern",
    "the-belfry",
    "the-hedge-court",
    "the-nest",
    "3-the-frozen-stair",
    "the-mirror-halls",
    "the-long-span",
    "5-the-three-vaults",
    "the-observatory",
    "4-the-foundry",
    "the-powder-store",
    "the-rising-tide",
    "the-pit",
    "6-the-last-throne",
];
const SECRET_LEVEL: &str = "the-margin";
const LEVELS_PER_EPISODE: usize = 5;
const TICKS_PER_MINUTE: u32 = 60 * 60;
const LEVEL_TIMEOUT_TICKS: u32 = 10 * TICKS_PER_MINUTE;
const NORMAL_DIFFICULTY: i32 = 1;
const HARD_DIFFICULTY: i32 = 2;

fn get_level(sim: &Sim) -> &Level {
    sim.app.world().resource()
}

fn get_level_name(sim: &Sim) -> &str {
    &sim.app.world().resource::<Run>().launch.level
}

fn get_menu_title(sim: &Sim) -> &str {
    &sim.app.world().resource::<MenuStack>().top_menu().expect("no menu is open").title
}

/// Loads each campaign level at `difficulty`, and returns `(name, measure(level))` for each.
fn measure_campaign_levels<T>(
    difficulty: i32,
    measure: impl Fn(&Level) -> T,
) -> Vec<(&'static str, T)> {
    let mut sim = start_maze_with_difficulty(difficulty, "@");
    let names = MAIN_LEVELS.into_iter().chain([SECRET_LEVEL]);
    names
        .map(|name| {
            sim.play_level("maze", name).unwrap();
            (name, measure(get_level(&sim)))
        })
        .collect()
}

#[test]
fn every_level_passes_validation_at_every_difficulty() {
    let validate_level = |level: &Level| {
        (level.check_solvability(), level.find_softlock(), level.lint_unmatched_signals())
    };
    for difficulty in 0..3 {
        for (name, (solvability, softlock, warnings)) in
            measure_campaign_levels(difficulty, validate_level)
        {
            assert_eq!(solvability, Ok(Solvability::Solvable), "{name}, difficulty {difficulty}");
            assert_eq!(softlock, None, "{name}, difficulty {difficulty}");
            assert_eq!(warnings, [""; 0], "{name}, difficulty {difficulty}");
        }
    }
}

/// Counts the cells of `level` that contain an enemy or can spawn one after a transition.
fn count_enemy_cells(level: &Level) -> usize {
    let has_enemy = |tile: &Tile| tile.thing.as_ref().is_some_and(|kind| kind.enemy.is_some());
    level.cells_with(|tile| level.iter_reachable_tiles(tile.symbol).any(has_enemy)).count()
}

#[test]
fn enemy_count_increases_with_difficulty_in_every_level() {
    let [easy, normal, hard] =
        [0, 1, 2].map(|difficulty| measure_campaign_levels(difficulty, count_enemy_cells));
    for (index, (name, _)) in easy.iter().enumerate() {
        let counts = [easy[index].1, normal[index].1, hard[index].1];
        assert!(counts[0] < counts[1] && counts[1] < counts[2], "{name}: {counts:?}");
    }
}

#[test]
fn only_first_level_has_no_mechanisms() {
    for (name, mechanism_count) in
        measure_campaign_levels(NORMAL_DIFFICULTY, |level| level.mechanisms().len())
    {
        assert_eq!(mechanism_count == 0, name == MAIN_LEVELS[0], "{name}");
    }
}

#[test]
fn par_times_total_at_least_45_minutes() {
    let par_times = measure_campaign_levels(NORMAL_DIFFICULTY, |level| level.par_seconds.unwrap());
    let total_seconds: u32 = par_times.iter().map(|(_, seconds)| seconds).sum();
    assert!(total_seconds >= 45 * 60, "par times total {total_seconds} s");
}

/// Plays the level `name` with the default loadout for up to `max_ticks`. Returns whether `bot`
/// won.
fn play_level_with_bot(sim: &mut Sim, name: &str, mut bot: Bot, max_ticks: u32) -> bool {
    sim.play_level("maze", name).unwrap();
    bot.play(sim, max_ticks);
    sim.get_state()["outcome"] == "won"
}

#[test]
fn skilled_bot_wins_levels_with_default_loadout_within_three_attempts() {
    let mut sim = create_game();
    // The playthrough test covers every main level. Outside a soak run, play only the last level of
    // each episode, where the default loadout is the greatest disadvantage.
    let selected_levels = (1..).zip(MAIN_LEVELS).filter_map(|(number, name)| {
        (number % LEVELS_PER_EPISODE == 0 || get_soak_factor() > 1).then_some(name)
    });
    for name in selected_levels.chain([SECRET_LEVEL]) {
        let has_won = (0..3).any(|seed| {
            play_level_with_bot(&mut sim, name, Bot::new(Style::Skilled, seed), LEVEL_TIMEOUT_TICKS)
        });
        assert!(has_won, "{name}");
    }
}

#[test]
fn bot_that_never_fires_wins_at_most_two_levels() {
    let mut sim = create_game();
    let won_levels: Vec<_> = MAIN_LEVELS
        .into_iter()
        .filter(|name| {
            play_level_with_bot(&mut sim, name, Bot::new(Style::Runs, 0), TICKS_PER_MINUTE)
        })
        .collect();
    assert!(won_levels.len() <= 2, "won levels: {won_levels:?}");
}

/// Wins the current level with the skilled bot, loading the checkpoint after each of up to three
/// deaths. Prints a table row: level, time, damage taken, deaths and remaining ammunition.
fn win_current_level(sim: &mut Sim) {
    let name = get_level_name(sim).to_owned();
    let mut total_damage = 0;
    for death_count in 0..4 {
        if death_count > 0 {
            sim.play_script("wait 1").activate_row("Load checkpoint");
        }
        let mut bot = Bot::new(Style::Skilled, death_count);
        bot.play(sim, LEVEL_TIMEOUT_TICKS);
        total_damage += bot.damage;
        let state = sim.get_state();
        assert!(!state["outcome"].is_null(), "the bot timed out in {name}: {state}");
        if state["outcome"] == "won" {
            let seconds = sim.app.world().resource::<Run>().seconds();
            let rounds = &state["rounds"];
            println!("| {name} | {seconds:.0} s | {total_damage} | {death_count} | {rounds} |");
            return;
        }
    }
    panic!("the bot died 4 times in {name}");
}

/// Returns the keys of the maze leaderboards in the `scores.toml` of `home` that have a best time.
fn list_timed_leaderboards(home: &Path) -> Vec<String> {
    let scores: toml::Table =
        fs::read_to_string(home.join("scores.toml")).unwrap().parse().unwrap();
    let leaderboards = scores["maze"].as_table().unwrap().iter();
    leaderboards
        .filter(|(_, best)| best.get("ticks").is_some())
        .map(|(key, _)| key.clone())
        .collect()
}

/// Asserts that `home` stores the results of winning every main level in sequence.
fn assert_campaign_results_are_stored(home: &Path) {
    let sim = create_game_with_home(home);
    let scores = sim.app.world().resource::<HighScores>();
    assert_eq!(MAIN_LEVELS.map(|name| scores.has_won(maze::MODE, name)), [true; 15]);
    assert!(!scores.has_won(maze::MODE, SECRET_LEVEL));

    // Only the first level started with the default loadout, so only it can set a best time.
    let keys = list_timed_leaderboards(home);
    assert!(matches!(&keys[..], [key] if key.starts_with(MAIN_LEVELS[0])), "{keys:?}");
}

/// Asserts that the progress in `home` unlocks later episodes and the arenas, but not the secret
/// level.
fn assert_campaign_levels_are_unlocked(home: &Path) {
    // The row of the locked secret level is between 1-5 and 2-1, and the selection skips it.
    let mut sim = create_game_with_home(home);
    sim.activate_row("Maze").select_row("1-5").play_script("tap Down\ntap Enter");
    assert_eq!(get_level_name(sim.activate_row("Normal")), MAIN_LEVELS[5]);

    for boss_name in ["Matriarch", "Oracle", "Warden"] {
        let mut sim = create_game_with_home(home);
        sim.activate_row("Maze").activate_row(&format!("Arena of the {boss_name}"));
        assert_eq!(get_level_name(&sim), format!("arena-of-the-{}", boss_name.to_lowercase()));
    }
}

/// `cargo test --test game campaign_playthrough -- --nocapture` prints the result of each level.
///
/// The stored progress is checked here too, because the playthrough is too slow to repeat.
#[test]
fn campaign_playthrough_by_skilled_bot_completes_every_level() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    assert!(get_menu_title(sim.start_mode_from_menu("Maze")).starts_with("Episode 1"));
    sim.activate_row("Normal");
    for (level_number, expected_name) in (1..).zip(MAIN_LEVELS) {
        assert_eq!(get_level_name(&sim), expected_name);
        win_current_level(&mut sim);
        sim.play_script("wait 1");
        if level_number == MAIN_LEVELS.len() {
            sim.assert_screen_contains("for 15 levels");
        } else if level_number.is_multiple_of(LEVELS_PER_EPISODE) {
            let episode_number = level_number / LEVELS_PER_EPISODE;
            assert!(
                get_menu_title(&sim).starts_with(&format!("Episode {episode_number} complete"))
            );
            sim.activate_row("Next").play_script("wait 1");
            assert!(get_menu_title(&sim).starts_with(&format!("Episode {}:", episode_number + 1)));
            sim.activate_row("Start");
        } else {
            sim.activate_row("Next");
        }
    }
    assert_campaign_results_are_stored(home.path());
    assert_campaign_levels_are_unlocked(home.path());
}

/// Creates a home directory with a pack whose campaign has the levels `a` and `b`. An exit behind
/// the start of `a` leads to the secret level `s`.
fn create_home_with_minimal_campaign() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    let files = [
        (
            "campaign.toml",
            "[[episode]]\nlevels = ['a', 'b']\nsecrets = ['s']\n[ending]\nname = 'Fin'\nstory = 'All is well.'",
        ),
        ("levels/a.txt", "[legend]\n1 = { like = '>', leads_to = 's' }\n---\n1.@wJ[r~~..>"),
        ("levels/b.txt", "@.>"),
        ("levels/s.txt", "[legend]\n1 = { like = '>', leads_to = 'b' }\n---\n@.1"),
    ];
    write_files(home.path().join("packs/p"), &files);
    home
}

/// Wins level `a` of the minimal campaign in `home`, then continues to `b` in a new app.
///
/// Returns the new app, and the state at the end of `a`.
fn continue_after_first_level(home: &TempDir) -> (Sim, serde_json::Value) {
    let mut first_sim = create_game_with_home(home);
    first_sim.start_mode_from_menu("Maze").activate_row("Hard").play_script("hold W 2\nwait 1");
    let exit_state = first_sim.get_state();

    let mut sim = create_game_with_home(home);
    sim.start_mode_from_menu("Maze").play_script("tap Esc");
    (sim, exit_state)
}

#[test]
fn loadout_carries_over_to_next_level_after_relaunch() {
    let home = create_home_with_minimal_campaign();
    let (mut sim, exit_state) = continue_after_first_level(&home);
    assert!(exit_state["health"].as_u64() < Some(100));
    let state = sim.get_state();
    for field in ["health", "armour", "weapon", "rounds"] {
        assert_eq!(state[field], exit_state[field], "{field}");
    }
}

#[test]
fn keys_do_not_carry_over_to_next_level() {
    let home = create_home_with_minimal_campaign();
    let (mut sim, exit_state) = continue_after_first_level(&home);
    assert_eq!(exit_state["keys"], json!(["red"]));
    assert_eq!(sim.get_state()["keys"], json!([]));
}

#[test]
fn ending_totals_include_levels_won_before_relaunch() {
    let home = create_home_with_minimal_campaign();
    let (mut sim, _) = continue_after_first_level(&home);
    sim.play_script("hold W 1\nwait 1").assert_screen_contains("for 2 levels");
}

/// Wins both levels of the minimal campaign in `home`, and closes the ending to show the result.
fn complete_minimal_campaign(home: &TempDir) -> Sim {
    let (mut sim, _) = continue_after_first_level(home);
    sim.play_script("hold W 1\nwait 1\ntap Enter");
    sim
}

#[test]
fn result_screen_after_ending_selects_main_menu() {
    let home = create_home_with_minimal_campaign();
    complete_minimal_campaign(&home).assert_screen_contains("> Main menu");
}

#[test]
fn win_with_carried_loadout_sets_no_best_time() {
    let home = create_home_with_minimal_campaign();
    let mut sim = complete_minimal_campaign(&home);
    assert!(!sim.app.world().resource::<Run>().is_record_eligible);
    assert!(!sim.get_screen_text().contains("New best"));
}

#[test]
fn restart_discards_carried_loadout() {
    let home = create_home_with_minimal_campaign();
    let mut sim = complete_minimal_campaign(&home);
    sim.assert_screen_contains("fresh start");
    assert_eq!(sim.play_script("tap Up").activate_row("Restart").get_state()["rounds"], json!({}));
}

#[test]
fn win_after_restart_sets_best_time() {
    let home = create_home_with_minimal_campaign();
    let mut sim = complete_minimal_campaign(&home);
    sim.play_script("tap Up").activate_row("Restart");
    sim.play_script("hold W 1\nwait 1\ntap Enter").assert_screen_contains("New best time");
}

/// From the minimal campaign's level list, takes the secret exit of level `a`, and wins level `s`.
fn win_secret_level(sim: &mut Sim) {
    sim.activate_row("1-1").activate_row("Normal").play_script("hold S 1\nwait 1");
    sim.activate_row("A secret level! S").play_script("hold W 1\nwait 1");
}

#[test]
fn secret_level_leads_back_to_campaign() {
    let home = create_home_with_minimal_campaign();
    let mut sim = create_game_with_home(&home);
    win_secret_level(sim.activate_row("Maze"));
    assert_eq!(get_level_name(&sim), "s");
    assert_eq!(get_level_name(sim.activate_row("Next: B")), "b");
}

#[test]
fn secret_level_is_listed_only_after_it_is_won() {
    let home = create_home_with_minimal_campaign();
    let mut sim = create_game_with_home(&home);
    sim.activate_row("Maze").assert_screen_contains("2 more to unlock");
    win_secret_level(&mut sim);
    sim.activate_row("Levels").assert_screen_contains("*  S");
}

#[test]
fn exits_to_and_from_built_in_secret_level_are_reachable() {
    let mut sim = create_game();
    for (source, destination) in [("the-belfry", SECRET_LEVEL), (SECRET_LEVEL, "the-hedge-court")] {
        sim.play_level("maze", source).unwrap();
        let (exit_cell, _) = get_level(&sim)
            .cells_with(|tile| tile.next_level.as_deref() == Some(destination))
            .next()
            .unwrap();
        let launch = sim.app.world().resource::<Run>().launch.clone();
        sim.start(launch.with(maze::EXIT_CELL, maze::CellCoordinates(exit_cell))).unwrap();
        assert!(get_level(&sim).find_shortest_exit_route().is_some(), "{source} to {destination}");
    }
}

/// A `scores.toml` from the first release, whose keys have no level revision.
const LEGACY_SCORES: &str = "version = 1
[maze.1-the-gate]\nscore = 900\nticks = 3000
[maze.3-the-frozen-stair]\nscore = 1\nticks = 600\n";

/// Writes [`LEGACY_SCORES`] to `home`, and opens the maze's level list.
fn open_level_list_with_legacy_scores(home: &TempDir) -> Sim {
    write_files(home, &[("scores.toml", LEGACY_SCORES)]);
    let mut sim = create_game_with_home(home);
    sim.resize([100, 50]);
    sim.activate_row("Maze");
    sim
}

#[test]
fn legacy_best_time_is_shown_in_level_list() {
    let home = tempfile::tempdir().unwrap();
    open_level_list_with_legacy_scores(&home)
        .assert_screen_contains("0:50.0 on an earlier version");
}

#[test]
fn legacy_win_unlocks_levels() {
    let home = tempfile::tempdir().unwrap();
    // A win of level 6 unlocks level 7. Eight main levels and three arenas remain locked.
    open_level_list_with_legacy_scores(&home).assert_screen_contains("11 more to unlock");
}

#[test]
fn new_best_time_does_not_overwrite_legacy_score() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = open_level_list_with_legacy_scores(&home);
    bot::run_skilled_bot(sim.activate_row("1-1").activate_row("Normal"), 300);
    sim.assert_screen_contains("New best time");
    let scores = fs::read_to_string(home.path().join("scores.toml")).unwrap();
    assert!(scores.contains("[maze.1-the-gate]\nscore = 900\nticks = 3000"), "{scores}");
}

#[test]
fn command_line_start_skips_briefing() {
    let directory = tempfile::tempdir().unwrap();
    let report = run_binary(&directory, "sim maze --script - --print json", "wait 1").parse_json();
    assert_eq!(report["paused"], false);
    assert_eq!(report["tick"], 60);
}

/// A level with a golem that exists only on hard, and whose death opens the route to the exit.
const HARD_ONLY_GOLEM_LEVEL: &str = "[legend]
1 = { thing = 'golem', sends = 'go', difficulties = ['hard'] }
2 = { wall = 'stone', speed = 9, on.go = '.' }
---
@.12>";

#[test]
fn thing_spawns_only_at_listed_difficulties() {
    for (difficulty, expected_count) in [(NORMAL_DIFFICULTY, 0), (HARD_DIFFICULTY, 1)] {
        let mut sim = start_maze_with_difficulty(difficulty, HARD_ONLY_GOLEM_LEVEL);
        assert_eq!(sim.count_entities::<Enemy>(), expected_count, "difficulty {difficulty}");
    }
}

#[test]
fn cell_of_omitted_thing_does_not_become_pressure_plate() {
    let state = start_maze(HARD_ONLY_GOLEM_LEVEL).play_script("hold W 2").get_state();
    assert!(state["outcome"].is_null());
}

fn get_music_name(sim: &Sim) -> Option<&'static str> {
    sim.app.world().resource::<RunMusic>().0
}

#[test]
fn level_plays_music_of_its_episode_or_descent() {
    let mut sim = create_game();
    for (level_name, expected) in [
        (MAIN_LEVELS[0], "music_maze"),
        (MAIN_LEVELS[5], "music_peak"),
        (MAIN_LEVELS[10], "music_furnace"),
        ("endless", "music_descent"),
    ] {
        sim.play_level("maze", level_name).unwrap();
        assert_eq!(get_music_name(sim.play_script("wait 0.1")), Some(expected));
    }
}

#[test]
fn awake_boss_starts_boss_music() {
    assert_eq!(get_music_name(start_maze("@....W").play_script("wait 0.3")), Some("music_boss"));
}

/// Starts a level with raised and lowered floors, and collects its treasure.
fn start_uneven_level() -> Sim {
    let mut sim = start_maze("[legend]\n'.'.ceiling = 4\n1.floor = 1\n2.floor = -1\n---\n11@$22");
    sim.play_script("hold W 0.2");
    sim
}

#[test]
fn status_bar_shows_score() {
    start_uneven_level().assert_screen_contains("250 pts");
}

#[test]
fn map_shows_floor_heights() {
    let mut sim = start_uneven_level();
    sim.play_script("tap Tab").assert_screen_contains("^^^^..");
    sim.assert_screen_contains("vvvv");
}

/// Writes a valid and an invalid level to `home`, and opens the maze's level list.
fn open_level_list_with_user_levels(home: &TempDir) -> Sim {
    write_files(home, &[("levels/Mine.TXT", "..@"), ("broken.txt", "@?")]);
    let mut sim = create_game_with_home(home);
    sim.activate_row("Maze");
    sim
}

#[test]
fn level_in_home_directory_starts_from_level_list() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = open_level_list_with_user_levels(&home);
    assert_eq!(sim.activate_row("Mine.TXT").get_state_number("x"), 2.5);
}

#[test]
fn invalid_level_reports_error_without_closing_level_list() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = open_level_list_with_user_levels(&home);
    sim.activate_row("broken.txt").assert_screen_contains("unknown character");
    assert_eq!(sim.activate_row("Mine.TXT").get_state_number("x"), 2.5);
}
