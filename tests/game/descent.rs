//! The descent: generated floors, progression between them, and upgrades.

use glyphdelve::{
    engine::RunSaveState,
    modes::maze::{Enemy, SpawnThing, Upgrades},
    prelude::*,
    ui::MenuStack,
    world::{Solvability, Thing, ThingKinds, Tile},
};
use tempfile::TempDir;

use crate::support::*;

const FLOOR_TIMEOUT_SECONDS: u32 = 400;

fn create_floor_launch(seed: u64, depth: u32) -> Launch {
    Launch { level: "endless".to_owned(), seed, ..Launch::new(maze::MODE) }.with(maze::DEPTH, depth)
}

fn get_depth(sim: &Sim) -> u32 {
    sim.app.world().resource::<Run>().launch.parse_option(maze::DEPTH).unwrap_or(1)
}

/// Writes a [`SpawnThing`] for the kind `name`, at `offset` cells from the level's start.
fn spawn_thing_near_start(sim: &mut Sim, name: &str, offset: IVec2) {
    let world = sim.app.world_mut();
    let level = world.resource::<Level>();
    let position = level.centre_of(level.start + offset);
    world.write_message(SpawnThing { name: name.to_owned(), position });
}

/// Calls `check(level, seed, depth)` for 100 generated floors, multiplied by the soak factor.
fn check_generated_floors(check: impl Fn(&Level, u64, u32)) {
    let mut sim = create_game();
    for seed in 0..100 * get_soak_factor() {
        let depth = 1 + seed as u32 % 20;
        sim.start(create_floor_launch(seed, depth)).unwrap();
        check(sim.app.world().resource(), seed, depth);
    }
}

#[test]
fn generated_floor_is_solvable_without_softlock() {
    check_generated_floors(|level, seed, _| {
        assert_eq!(level.check_solvability(), Ok(Solvability::Solvable), "seed {seed}");
        assert_eq!(level.find_softlock(), None, "seed {seed}");
    });
}

#[test]
fn generated_floor_has_every_kind_of_obstacle() {
    check_generated_floors(|level, seed, _| {
        let direct_route = level.find_route(level.start, &level.exits, default());
        assert!(direct_route.is_none(), "seed {seed} has no lock");
        assert!(!level.mechanisms().is_empty(), "seed {seed} has no mechanism");
        assert!(level.cells_with(|tile| tile.floor < -0.9).count() > 0, "seed {seed} has no pit");
    });
}

#[test]
fn every_fifth_floor_has_one_boss() {
    let has_boss = |tile: &Tile| tile.thing.as_ref().is_some_and(|kind| !kind.phases.is_empty());
    check_generated_floors(|level, seed, depth| {
        let boss_count =
            level.cells_with(|tile| level.iter_reachable_tiles(tile.symbol).any(has_boss)).count();
        assert_eq!(boss_count, usize::from(depth.is_multiple_of(5)), "seed {seed}");
    });
}

#[test]
fn enemy_count_increases_with_depth() {
    let mut sim = create_game();
    let counts = [1, 4, 9].map(|depth| {
        let count_enemies = |seed| {
            sim.start(create_floor_launch(seed, depth)).unwrap();
            sim.count_entities::<Enemy>()
        };
        (0..10).map(count_enemies).sum::<usize>()
    });
    assert!(counts[0] * 2 < counts[1] && counts[1] * 2 < counts[2], "{counts:?}");
}

fn count_upgrade_offers(sim: &mut Sim) -> usize {
    let world = sim.app.world_mut();
    world.query::<&Thing>().iter(world).filter(|thing| thing.upgrade.is_some()).count()
}

/// Covers the boss at depth 5. Also checks the menus, because playing five floors is slow.
#[test]
fn player_state_carries_over_through_five_floors() {
    let mut sim = create_game();
    sim.start(create_floor_launch(3, 1)).unwrap();
    for depth in 1..=5 {
        bot::run_skilled_bot(&mut sim, FLOOR_TIMEOUT_SECONDS);
        let exit_state = sim.play_script("wait 1").get_state();
        assert_eq!(exit_state["outcome"], "won", "depth {depth}");
        // The player takes one upgrade on each floor after the first.
        assert_eq!(exit_state["upgrades"].as_array().unwrap().len(), depth as usize - 1);
        let result_menu = sim.app.world().resource::<MenuStack>().top_menu().unwrap();
        assert!(result_menu.title.starts_with(&format!("Depth {depth} cleared")));

        let state = sim.activate_row(&format!("Down to depth {}", depth + 1)).get_state();
        assert_eq!(get_depth(&sim), depth + 1);
        for field in ["score", "health", "armour", "rounds", "upgrades"] {
            assert_eq!(state[field], exit_state[field], "{field} after depth {depth}");
        }
        assert_eq!(count_upgrade_offers(&mut sim), 3);
    }
    let upgrade_label =
        sim.get_state()["upgrades"][0].as_str().unwrap().replace('_', " ").to_uppercase();
    sim.play_script("tap Esc").activate_row("Upgrades").assert_screen_contains(&upgrade_label);
    sim.play_script("tap Esc").activate_row("Main menu");
    sim.assert_screen_contains("continue The Descent, depth 6");
}

#[test]
fn quick_save_is_refused_in_descent() {
    let mut sim = create_game();
    sim.start(create_floor_launch(3, 4)).unwrap();
    sim.play_script("tap F5").assert_screen_contains("no quick save");
    assert_eq!(sim.app.world().resource::<RunSaveState>().iter_save_points().count(), 0);
}

/// Starts depth 4 with seed 3, spawns an adjacent golem, and waits 12 s for it to kill the player.
fn lose_run_to_golem() -> Sim {
    let mut sim = create_game();
    sim.start(create_floor_launch(3, 4)).unwrap();
    spawn_thing_near_start(&mut sim, "golem", IVec2::X);
    sim.play_script("wait 12");
    sim
}

#[test]
fn result_screen_shows_details_of_death() {
    let screen_text = lose_run_to_golem().get_screen_text();
    for (label, expected_value) in [("Killed by", "the golem"), ("Depth", " 4 ")] {
        let row = screen_text.lines().find(|line| line.contains(label)).unwrap_or_default();
        assert!(row.contains(expected_value), "no {label} {expected_value:?} in\n{screen_text}");
    }
}

#[test]
fn enter_after_death_starts_new_descent() {
    let mut sim = lose_run_to_golem();
    assert_eq!(get_depth(sim.play_script("tap Enter")), 1);
    assert_eq!(sim.app.world().resource::<Level>().name, "Depth 1");
    assert_ne!(sim.app.world().resource::<Run>().launch.seed, 3);
}

/// Returns the initial enemies that the binary reports for `--level level_name --seed seed`.
fn list_initial_enemies(level_name: &str, seed: u64) -> serde_json::Value {
    let directory = tempfile::tempdir().unwrap();
    let args = format!("sim maze --print json --level {level_name} --seed {seed}");
    run_binary(&directory, &args, "").parse_json()["state"]["enemies"].take()
}

#[test]
fn daily_descent_ignores_seed_option() {
    assert_eq!(list_initial_enemies("daily", 1), list_initial_enemies("daily", 2));
}

#[test]
fn endless_descent_uses_seed_option() {
    assert_ne!(list_initial_enemies("endless", 1), list_initial_enemies("endless", 2));
}

/// Starts the level `grid`, and gives the player each of `upgrades` in order.
fn start_maze_with_upgrades(upgrades: &[&str], grid: &str) -> Sim {
    let mut sim = start_maze(grid);
    for name in upgrades {
        spawn_thing_near_start(&mut sim, name, IVec2::ZERO);
        sim.advance(2);
    }
    let world = sim.app.world_mut();
    assert_eq!(world.query::<&Upgrades>().single(world).unwrap().acquired_names, upgrades);
    sim
}

#[test]
fn damage_upgrades_stack() {
    // The cumulative damage after each of two shots. The wand's base damage is 10, and a golem has
    // 130 health and reduces each hit by 4.
    let cases: [(&[&str], _); 4] = [
        (&[], [6, 12]),
        (&["might", "might"], [11, 22]),
        (&["old_faithful", "first_strike"], [36, 52]),
        (&["glass_cannon", "piercing"], [18, 36]),
    ];
    for (upgrades, expected) in cases {
        let mut sim = start_maze_with_upgrades(upgrades, "@..|G");
        let total_damage = ["tap F", "wait 0.3\ntap F"]
            .map(|script| 130 - list_enemy_healths(sim.play_script(script))[0]);
        assert_eq!(total_damage, expected, "{upgrades:?}");
    }
}

#[test]
fn at_least_fifteen_upgrades_are_registered() {
    let sim = create_game();
    let kinds = sim.app.world().resource::<ThingKinds>();
    assert!(kinds.iter().filter(|kind| kind.upgrade.is_some()).count() >= 15);
}

#[test]
fn upgrade_changes_its_statistic() {
    // The last element of each case is the expected value with the upgrade, then without it.
    let cases = [
        ("haste", "@..|G", "hold F 1.05", "/enemies/0/health", [106.0, 112.0]),
        ("fork", "@..|gg", "hold F 0.5", "/kills", [2.0, 1.0]),
        ("rampage", "@..|g|G", "hold F 0.9", "/enemies/0/health", [104.0, 124.0]),
        ("volatile", "@...|gg", "hold F 0.5\nwait 0.5", "/kills", [2.0, 1.0]),
        ("vigour", "@", "wait 0.1", "/health", [130.0, 100.0]),
        ("juggernaut", "@......", "hold W 1", "/x", [5.0, 5.5]),
        ("fleet", "@......", "hold W 1", "/x", [6.25, 5.5]),
        ("plating", "@..|g", "hold F 0.5", "/armour", [3.0, 0.0]),
        ("thorns", "@g", "wait 1.2", "/kills", [1.0, 0.0]),
        ("salamander", "@~k", "hold W 0.2\ntap F\nwait 3", "/health", [100.0, 0.0]),
        ("second_wind", "@~", "hold W 0.2\nwait 5", "/health", [50.0, 0.0]),
    ];
    for (upgrade, grid, script, json_pointer, expected) in cases {
        let actual = [&[upgrade][..], &[]].map(|upgrades| {
            let state = start_maze_with_upgrades(upgrades, grid).play_script(script).get_state();
            state.pointer(json_pointer).unwrap().as_f64().unwrap()
        });
        assert_eq!(actual, expected, "{upgrade}");
    }
}

/// Starts a level with `upgrade` and loses most of the player's health to lava. The player then
/// faces a door with a gnasher behind it.
fn start_maze_with_low_health(upgrade: &str) -> Sim {
    let mut sim = start_maze_with_upgrades(&[upgrade], "@~.D.|g");
    sim.play_script("hold W 0.2\nwait 2.6\nhold W 0.2\nwait 0.5");
    sim
}

#[test]
fn leech_restores_health_on_kill() {
    let mut sim = start_maze_with_low_health("leech");
    let initial_health = sim.get_state_number("health");
    sim.play_script("tap E\nwait 0.4\nhold F 0.5");
    assert_eq!(sim.get_state_number("health"), initial_health + 2.0);
}

#[test]
fn mending_regenerates_health_up_to_fifty() {
    let mut sim = start_maze_with_low_health("mending");
    assert_eq!(sim.play_script("wait 40").get_state_number("health"), 50.0);
}

#[test]
fn last_stand_increases_damage_at_low_health() {
    let mut sim = start_maze_with_low_health("last_stand");
    assert_eq!(list_enemy_healths(sim.play_script("tap E\nwait 0.4\ntap F")), [2]);
}

#[test]
fn thrift_reduces_ammunition_use() {
    let mut sim = start_maze_with_upgrades(&["thrift"], "@");
    equip_weapon(&mut sim, "stinger", 200);
    let state = sim.play_script("hold F 10").get_state();
    assert_within_tolerance(state["rounds"]["needles"].as_f64().unwrap(), 120.0, 15.0);
}

/// Wins depth 1 with the skilled bot, with `home` as the home directory.
fn win_first_floor(home: &TempDir) -> Sim {
    let mut sim = create_game_with_home(home);
    sim.start(create_floor_launch(3, 1)).unwrap();
    bot::run_skilled_bot(&mut sim, FLOOR_TIMEOUT_SECONDS);
    sim
}

#[test]
fn descent_is_saved_between_floors() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = win_first_floor(&home);
    let report = run_binary(&home, "sim maze --continue --home . --print json", "").parse_json();
    assert_eq!(report["state"]["score"], sim.get_state()["score"]);
}

#[test]
fn restart_confirmation_keeps_descent_by_default() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = win_first_floor(&home);
    let score = sim.get_state()["score"].take();
    sim.play_script("wait 1\ntap Enter\ntap Esc").activate_row("Restart");
    assert_eq!(sim.app.world().resource::<glyphdelve::ui::MenuStack>().len(), 2);
    assert_ne!(score, 0);
    assert_eq!(sim.play_script("tap Enter").get_state()["score"], score);
}
