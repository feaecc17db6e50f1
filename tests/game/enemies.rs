//! The behaviour of each enemy and boss, and the tactics that counter it.

use glyphdelve::{
    modes::maze::{Enemy, Health, Shot},
    prelude::*,
    storage::Source,
};

use crate::support::{
    bot::{Bot, Style},
    *,
};

const EASY_DIFFICULTY: i32 = 0;
const NORMAL_DIFFICULTY: i32 = 1;
const REGULAR_ENEMY_SYMBOLS: &str = "ghGcvsem";
/// The level symbol and name of each boss.
const BOSSES: [(char, &str); 3] = [('W', "warden"), ('M', "matriarch"), ('Q', "oracle")];

/// Returns a grid with four rows of floor on each side of `middle_row`.
fn format_open_grid(middle_row: &str) -> String {
    let padding = format!("{}\n", ".".repeat(middle_row.len())).repeat(4);
    format!("{padding}{middle_row}\n{padding}")
}

fn has_matching_enemy(sim: &mut Sim, predicate: fn(&Enemy) -> bool) -> bool {
    sim.app.world_mut().query::<&Enemy>().iter(sim.app.world()).any(predicate)
}

/// Advances `sim` until an enemy satisfies `predicate`, and panics after 600 ticks.
#[track_caller]
fn advance_until_enemy_matches(sim: &mut Sim, predicate: fn(&Enemy) -> bool) {
    for _ in 0..600 {
        sim.advance(1);
        if has_matching_enemy(sim, predicate) {
            return;
        }
    }
    panic!("no enemy satisfied `predicate` within 600 ticks");
}

/// Sets the health of the first enemy whose current health satisfies `predicate`.
fn set_enemy_health(sim: &mut Sim, predicate: fn(u32) -> bool, new_health: u32) {
    let world = sim.app.world_mut();
    let mut query = world.query_filtered::<&mut Health, With<Enemy>>();
    query.iter_mut(world).find(|health| predicate(health.0)).unwrap().0 = new_health;
}

#[test]
fn every_attack_winds_up_for_at_least_twenty_ticks() {
    let mut sim = create_game();
    for symbol in REGULAR_ENEMY_SYMBOLS.chars().chain(BOSSES.map(|(symbol, _)| symbol)) {
        for distance in [1, 5, 10] {
            let grid = format_open_grid(&format!("@{}{symbol}", ".".repeat(distance - 1)));
            sim.start(create_file_launch(maze::MODE, Source::named("a.txt", grid))).unwrap();
            let mut wind_up_ticks = 0;
            let mut max_wind_up_ticks = 0;
            let has_attacked = (0..900).any(|_| {
                sim.advance(1);
                let is_winding_up = has_matching_enemy(&mut sim, Enemy::is_winding_up);
                wind_up_ticks = if is_winding_up { wind_up_ticks + 1 } else { 0 };
                max_wind_up_ticks = max_wind_up_ticks.max(wind_up_ticks);
                sim.count_entities::<Shot>() > 0 || sim.get_state_number("health") < 100.0
            });
            assert!(has_attacked, "{symbol:?} at distance {distance} did not attack");
            assert!(
                max_wind_up_ticks >= 20,
                "{symbol:?} at distance {distance} wound up for {max_wind_up_ticks} ticks"
            );
        }
    }
}

#[test]
fn every_enemy_can_damage_player_on_ledge() {
    for symbol in REGULAR_ENEMY_SYMBOLS.chars() {
        for height in [0.7, 1.5] {
            let grid = format_open_grid(&format!("@......{symbol}"));
            let mut sim = start_maze(&format!(
                "[legend]\n'.'.ceiling = 4\n'@'.floor = {height}\n---\n{grid}"
            ));
            let health = sim.play_script("wait 9").get_state_number("health");
            assert!(health < 100.0, "enemy {symbol:?}, ledge height {height}");
        }
    }
}

#[test]
fn enemy_wakes_only_within_fog_distance() {
    for (fog_distance, expected) in [(60, true), (40, false)] {
        let mut sim =
            start_maze(&format!("fog.distance = {fog_distance}\n---\n@{}g", ".".repeat(50)));
        let is_awake = has_matching_enemy(sim.play_script("wait 0.2"), Enemy::is_awake);
        assert_eq!(is_awake, expected, "fog distance {fog_distance}");
    }
}

#[test]
fn ram_catches_sprinting_player() {
    let mut sim = start_maze(&format!("{}@....c", ".".repeat(70)));
    assert!(sim.play_script("tap R\nhold S 8").get_state_number("health") < 100.0);
}

/// Dodges the charge of a ram, and returns once the wall has stunned it.
fn start_maze_with_stunned_ram() -> Sim {
    let mut sim = start_maze(&format_open_grid("..@........c"));
    advance_until_enemy_matches(&mut sim, Enemy::is_charging);
    advance_until_enemy_matches(sim.play_script("hold D 0.3"), Enemy::is_stunned);
    sim
}

#[test]
fn dodged_ram_is_stunned_without_damaging_player() {
    assert_eq!(start_maze_with_stunned_ram().get_state_number("health"), 100.0);
}

#[test]
fn stunned_ram_takes_double_damage() {
    let mut sim = start_maze_with_stunned_ram();
    // The ram is 2 cells behind the player and 1.5 to the left. The wand's base damage is 10.
    assert_eq!(list_enemy_healths(sim.play_script("mouse -1200 0\ntap F")), [50]);
}

#[test]
fn only_flying_enemy_survives_crossing_lava() {
    for (symbol, is_flying) in [('g', false), ('v', true)] {
        let mut sim = start_maze(&format!("@{}{symbol}", "~".repeat(12)));
        let state = sim.play_script("wait 6").get_state();
        let has_crossed = state["enemies"][0]["x"].as_f64().is_some_and(|x| x < 5.0);
        assert_eq!(has_crossed, is_flying, "enemy {symbol:?}");
        assert_eq!(state["kills"], u32::from(!is_flying), "enemy {symbol:?}");
    }
}

/// Starts a level in which the player has `weapon` and faces an awake sentinel.
fn start_maze_facing_sentinel(weapon: &str) -> Sim {
    let mut sim = start_maze(&format_open_grid("@.........s"));
    equip_weapon(sim.play_script("wait 0.3"), weapon, 5);
    sim
}

#[test]
fn shield_blocks_frontal_shots() {
    let mut sim = start_maze_facing_sentinel("scatter");
    assert_eq!(list_enemy_healths(sim.play_script("hold F 1")), [60]);
}

#[test]
fn lance_pierces_shield() {
    assert_eq!(
        start_maze_facing_sentinel("lance").play_script("hold F 0.5").get_state()["kills"],
        1
    );
}

#[test]
fn shield_is_lowered_during_wind_up() {
    let mut sim = start_maze_facing_sentinel("wand");
    advance_until_enemy_matches(&mut sim, Enemy::is_winding_up);
    assert_eq!(list_enemy_healths(sim.play_script("tap F")), [50]);
}

#[test]
fn bloat_explodes_on_reaching_player() {
    let mut sim = start_maze("@...e");
    assert_eq!(sim.play_script("wait 3").get_state()["kills"], 1);
    assert!(sim.get_state_number("health") < 75.0);
}

#[test]
fn shooting_bloat_kills_adjacent_enemies() {
    let mut sim = start_maze("........#g\n@.......|e\n........#g");
    let state = sim.play_script("hold F 0.5\nwait 0.5").get_state();
    assert_eq!(state["kills"], 3);
    assert_eq!(state["health"], 100);
}

#[test]
fn shaman_heals_damaged_enemy() {
    let mut sim = start_maze("@.|..G\n###..m\n###...");
    assert_eq!(list_enemy_healths(sim.play_script("tap F"))[0], 124);
    assert_eq!(list_enemy_healths(sim.play_script("wait 3"))[0], 130);
}

const ENCLOSED_SHAMAN_LEVEL: &str = "@|.....\n#|..m..\n#|.....";

#[test]
fn shaman_summons_up_to_limit() {
    let mut sim = start_maze_with_difficulty(EASY_DIFFICULTY, ENCLOSED_SHAMAN_LEVEL);
    assert_eq!(sim.play_script("wait 1.5").count_entities::<Enemy>(), 3);
    assert_eq!(sim.play_script("wait 16").count_entities::<Enemy>(), 5);
}

#[test]
fn summoned_enemy_awards_no_score() {
    let mut sim = start_maze_with_difficulty(EASY_DIFFICULTY, ENCLOSED_SHAMAN_LEVEL);
    set_enemy_health(sim.play_script("wait 1.5"), |health| health == 20, 0);
    let state = sim.play_script("wait 0.1").get_state();
    assert_eq!(state["kills"], 1);
    assert_eq!(state["score"], 0);
}

#[test]
fn enemy_retaliates_when_hit_by_another_kind() {
    // The grate stops the golem in the hexer's line of fire.
    let mut sim = start_maze_with_difficulty(EASY_DIFFICULTY, "@|G.....h");
    let healths = list_enemy_healths(sim.play_script("wait 14"));
    assert!(matches!(healths[..], [..130]), "enemy healths: {healths:?}");
}

#[test]
fn each_boss_phase_changes_arena() {
    for (_, boss_name) in BOSSES {
        let mut sim = create_game();
        sim.play_level("maze", &format!("arena-of-the-{boss_name}")).unwrap();
        let grids = [1700, 1100, 500].map(|boss_health| {
            set_enemy_health(&mut sim, |health| health > 200, boss_health);
            let level = sim.play_script("wait 0.1").app.world().resource::<Level>();
            String::from_iter(level.cells_with(|_| true).map(|(_, tile)| tile.symbol))
        });
        assert_ne!(grids[0], grids[1], "{boss_name}");
        assert_ne!(grids[1], grids[2], "{boss_name}");
    }
}

#[test]
fn boss_killed_in_one_hit_sends_skipped_phase_signals() {
    let mut sim =
        start_maze("[legend]\nX = { wall = 'stone', speed = 9, on.warden_3 = '.' }\n---\n@X>#W");
    set_enemy_health(&mut sim, |_| true, 0);
    assert_eq!(sim.play_script("hold W 1").get_state()["outcome"], "won");
}

#[test]
fn stationary_bot_loses_to_every_boss_on_easy_with_any_weapon() {
    for (symbol, boss_name) in BOSSES {
        for weapon in ["wand", "scatter", "stinger", "lance", "firepot"] {
            let grid = format_open_grid(&format!("..@.......{symbol}.."));
            let mut sim = start_maze_with_difficulty(EASY_DIFFICULTY, &grid);
            equip_weapon(&mut sim, weapon, 500);
            Bot::new(Style::Stands, 0).with_preferred_weapon(weapon).play(&mut sim, 120 * 60);
            assert_eq!(sim.get_state()["outcome"], "lost", "weapon {weapon}, boss {boss_name}");
        }
    }
}

/// Plays the arena of `boss_name` with `bot` for up to 180 s of game time. Returns whether it won.
fn play_arena(boss_name: &str, difficulty: i32, mut bot: Bot) -> bool {
    let mut sim = start_maze_with_difficulty(difficulty, "@");
    sim.play_level("maze", &format!("arena-of-the-{boss_name}")).unwrap();
    bot.play(&mut sim, 180 * 60);
    sim.get_state()["outcome"] == "won"
}

#[test]
fn skilled_bot_wins_every_arena_within_three_attempts() {
    for (_, boss_name) in BOSSES {
        let has_won = (0..3)
            .any(|seed| play_arena(boss_name, NORMAL_DIFFICULTY, Bot::new(Style::Skilled, seed)));
        assert!(has_won, "{boss_name}");
    }
}

#[test]
fn unskilled_bots_win_no_arena_on_easy() {
    for (_, boss_name) in BOSSES {
        for style in [Style::Stands, Style::Runs] {
            assert!(
                !play_arena(boss_name, EASY_DIFFICULTY, Bot::new(style, 0)),
                "{boss_name}, {style:?}"
            );
        }
    }
}
