//! Weapons, ammunition, armour and power-ups.

use glyphdelve::{
    modes::maze::{Enemy, Health, Player},
    prelude::*,
    storage::Source,
    world::{AmmoKinds, Thing, WeaponKinds},
};

use crate::support::{
    bot::{Bot, Style},
    *,
};

const GOLEM_HEALTH: u64 = 130;
/// The amount by which a golem reduces the damage of each hit.
const GOLEM_ARMOUR: u64 = 4;

/// Starts a level and collects every weapon that the player does not start with.
fn start_maze_with_all_weapons() -> Sim {
    let mut sim = start_maze("@wJPUZ");
    sim.play_script("hold W 1.2");
    sim
}

#[test]
fn number_key_equips_weapon_in_its_slot() {
    let mut sim = start_maze_with_all_weapons();
    let equipped_weapons = [1, 2, 3, 4, 5, 6, 7]
        .map(|slot| sim.play_script(&format!("tap {slot}")).get_state()["weapon"].take());
    assert_eq!(
        equipped_weapons,
        ["blade", "wand", "scatter", "stinger", "lance", "firepot", "storm"]
    );
}

#[test]
fn number_key_is_ignored_for_weapon_not_carried() {
    assert_eq!(start_maze("@wJPUZ").play_script("tap 4").get_state()["weapon"], "wand");
}

#[test]
fn empty_weapon_is_replaced_by_wand() {
    let mut sim = start_maze_with_all_weapons();
    assert_eq!(sim.play_script("tap 7\nhold F 5").get_state()["weapon"], "wand");
}

#[test]
fn number_key_of_empty_weapon_reports_missing_ammunition() {
    let mut sim = start_maze_with_all_weapons();
    assert_eq!(sim.play_script("tap 7\nhold F 5\ntap 7").get_state()["weapon"], "wand");
    sim.assert_screen_contains("storm orb has no storms");
}

#[test]
fn user_binding_of_number_key_overrides_weapon_slot() {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("settings.toml", "version = 1\n[maze.keys]\nforward = [\"1\"]\n")]);
    let mut sim = create_game_with_home(&home);
    sim.start(create_file_launch(maze::MODE, Source::named("a.txt", "@....."))).unwrap();
    let state = sim.play_script("hold 1 0.4").get_state();
    assert_eq!(state["x"], 2.5);
    assert_eq!(state["weapon"], "wand");
}

#[test]
fn each_ammunition_kind_has_separate_limited_count() {
    let mut sim = start_maze("@aajjjjjjpu");
    let rounds = sim.play_script("hold W 2.2").get_state()["rounds"].take();
    assert_eq!(rounds, json!({ "charges": 10, "needles": 200, "prisms": 4, "pots": 3 }));
    assert_eq!(sim.count_entities::<Thing>(), 1, "the pickup that exceeds capacity must remain");
}

#[test]
fn lance_hits_every_enemy_in_line() {
    let mut sim = start_maze("@....|hshG");
    equip_weapon(&mut sim, "lance", 1);
    sim.play_script("hold F 0.3");
    assert_eq!(list_enemy_healths(&mut sim), [GOLEM_HEALTH - 75 + GOLEM_ARMOUR]);
}

#[test]
fn firepot_damages_player_at_close_range() {
    let mut sim = start_maze("@.");
    equip_weapon(&mut sim, "firepot", 1);
    assert!(sim.play_script("tap F\nwait 0.5").get_state_number("health") < 60.0);
}

#[test]
fn armour_absorbs_half_of_damage() {
    let state = start_maze("@[.g").play_script("hold W 0.2\nwait 1").get_state();
    assert_eq!(state["health"], 96);
    assert_eq!(state["armour"], 46);
}

#[test]
fn fury_triples_damage() {
    let mut sim = start_maze("@F...|G");
    sim.play_script("hold W 0.2\ntap F");
    assert_eq!(list_enemy_healths(&mut sim), [GOLEM_HEALTH - 3 * 10 + GOLEM_ARMOUR]);
}

#[test]
fn ward_prevents_damage_until_it_expires() {
    let mut sim = start_maze("@V.g");
    assert_eq!(sim.play_script("hold W 0.2\nwait 11.5").get_state_number("health"), 100.0);
    assert!(sim.play_script("wait 2").get_state_number("health") < 100.0);
}

/// The name and grid rows of each balance scenario. Rows are padded with floor.
const ENCOUNTERS: [(&str, [&str; 5]); 13] = [
    ("gnasher group", ["", "......gg", "@.....gg", "......gg", ""]),
    ("adjacent gnasher", ["", "", "@g", "", ""]),
    ("distant hexer", ["", "", "@...............................................|h|", "", ""]),
    ("hexers in a line", ["", "", "@...........h.h.h.h", "", ""]),
    ("adjacent golem", ["", "", "@G", "", ""]),
    ("ram", ["", "", "@...............c", "", ""]),
    ("bats", ["..........v", "", "@...........v", "", "..........v"]),
    ("sentinel group", ["", ".........ss", "@........ss", ".........ss", ""]),
    ("bloats", ["", "..........e", "@..........e", "..........e", ""]),
    (
        "shaman with escort",
        ["......G....h", "........h", "@..........m", "........h", "......G....h"],
    ),
    ("warden", ["", "", "@........W", "", ""]),
    ("matriarch", ["", "", "@........M", "", ""]),
    ("oracle", ["", "", "@........Q", "", ""]),
];
const ENCOUNTER_TIMEOUT_SECONDS: f32 = 60.0;

/// Returns the text of a 60x9 level with the encounter `rows` in its middle.
fn format_encounter_level(rows: [&str; 5]) -> String {
    // The bot targets an enemy at any distance if the enemy sends a signal.
    let legend: String = "ghGcvsemWMQ"
        .chars()
        .map(|symbol| format!("{symbol} = {{ like = '{symbol}', sends = 'a' }}\n"))
        .collect();
    let padded_rows = ["", ""].into_iter().chain(rows).chain(["", ""]);
    let grid: String = padded_rows.map(|row| format!("......{row:.<54}\n")).collect();
    format!("fog.distance = 60\n[legend]\n{legend}---\n{grid}")
}

/// Returns the seconds that the skilled bot needs to kill every enemy in `rows`.
///
/// The bot fires `round_count` rounds of `weapon`, then the wand. Its health is reset every tick.
fn measure_clear_seconds(
    sim: &mut Sim,
    rows: [&str; 5],
    weapon: &'static str,
    round_count: u32,
) -> f32 {
    let source = Source::named("hall.txt", format_encounter_level(rows));
    sim.start(create_file_launch(maze::MODE, source)).unwrap();
    equip_weapon(sim, weapon, round_count);
    let get_elapsed_seconds = |sim: &Sim| sim.app.world().resource::<Run>().seconds();
    let mut bot = Bot::new(Style::Skilled, 1).with_preferred_weapon(weapon);
    while sim.count_entities::<Enemy>() > 0 && get_elapsed_seconds(sim) < ENCOUNTER_TIMEOUT_SECONDS
    {
        let world = sim.app.world_mut();
        world.query_filtered::<&mut Health, With<Player>>().single_mut(world).unwrap().0 = 500;
        bot.tick(sim);
    }
    // Release the bot's keys before `sim` is reused.
    bot.play(sim, 0);
    get_elapsed_seconds(sim)
}

/// `cargo test --test game weapon_balance -- --nocapture` prints the table of clear times.
#[test]
fn weapon_balance_makes_each_weapon_fastest_in_one_to_four_encounters() {
    let mut sim = create_game();
    let world = sim.app.world();
    let ammo_kinds = world.resource::<AmmoKinds>();
    let weapons: Vec<_> = world
        .resource::<WeaponKinds>()
        .iter()
        .map(|kind| (kind.name.0, ammo_kinds.find_by_name(&kind.ammo()).unwrap().capacity))
        .collect();
    assert_eq!(weapons.len(), 7);

    let weapon_names: Vec<_> = weapons.iter().map(|&(name, _)| name).collect();
    println!("| Seconds to clear | {} |", weapon_names.join(" | "));
    let mut win_counts = vec![0; weapons.len()];
    for (encounter_name, rows) in ENCOUNTERS {
        let times: Vec<_> = weapons
            .iter()
            .map(|&(weapon, capacity)| measure_clear_seconds(&mut sim, rows, weapon, capacity))
            .collect();
        let min_time = times.iter().copied().fold(f32::MAX, f32::min);
        let fastest_indices: Vec<_> =
            (0..times.len()).filter(|&index| times[index] == min_time).collect();
        // A tie counts for no weapon.
        if let [index] = fastest_indices[..] {
            win_counts[index] += 1;
        }
        let columns: Vec<_> = times.iter().map(|time| format!("{time:.1}")).collect();
        println!("| {encounter_name} | {} |", columns.join(" | "));
    }
    assert!(
        win_counts.iter().all(|count| (1..=4).contains(count)),
        "win counts of {weapon_names:?}: {win_counts:?}"
    );
}
