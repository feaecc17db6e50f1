//! Combat rules common to all enemies: aiming, waking, pathfinding, damage and death.

use glyphdelve::{
    engine::Settings,
    modes::maze::{DIFFICULTY, Enemy, Shot},
    prelude::*,
};

use crate::support::*;

/// Returns the (x, z) position of each enemy, in cells.
fn list_enemy_positions(sim: &mut Sim) -> Vec<Vec2> {
    let world = sim.app.world_mut();
    let mut query = world.query_filtered::<&Body, With<Enemy>>();
    query.iter(world).map(|body| body.position.xz()).collect()
}

#[test]
fn gnasher_dies_after_two_wand_shots() {
    let mut sim = start_maze("@.......g");
    assert_eq!(sim.play_script("tap F\nwait 0.2").get_state()["kills"], 0);
    let state = sim.play_script("tap F").get_state();
    assert_eq!(state["kills"], 1);
    assert_eq!(state["score"], 100);
}

#[test]
fn one_scatter_shot_kills_several_gnashers() {
    let state =
        start_maze(".......g\n@w.....g\n.......g").play_script("hold W 0.2\ntap F").get_state();
    assert_eq!(state["kills"], 3);
    assert_eq!(state["ammo"], 7);
}

#[test]
fn aim_assist_corrects_only_small_errors() {
    for (mouse_counts, expected_kills) in [(60, 1), (150, 0)] {
        let mut sim = start_maze(".........\n@.......g\n.........");
        let state = sim.play_script(&format!("mouse {mouse_counts} 0\nhold F 0.4")).get_state();
        assert_eq!(state["kills"], expected_kills, "{mouse_counts} mouse counts");
    }
}

#[test]
fn wall_blocks_shots() {
    assert_eq!(start_maze("@...#...g").play_script("hold F 0.4").get_state()["kills"], 0);
}

#[test]
fn enemy_behind_door_attacks_only_after_hearing_shot() {
    let mut sim = start_maze("@D.\n##g");
    let world = sim.play_script("wait 3").app.world_mut();
    assert!(!world.query::<&Enemy>().single(world).unwrap().is_awake());
    assert!(sim.play_script("tap F\nwait 4").get_state_number("health") < 100.0);
}

#[test]
fn enemy_finds_path_around_wall() {
    let mut sim = start_maze("@.#.g\n..#..\n..#..\n.....");
    let position = list_enemy_positions(sim.play_script("tap F\nwait 5"))[0];
    assert!(position.distance(Vec2::splat(0.5)) < 1.2, "enemy position: {position}");
}

#[test]
fn hexer_projectile_can_be_dodged() {
    for (script, expected_health) in [("wait 1.3", 88), ("wait 0.3\nhold D 0.2\nwait 0.8", 100)] {
        let mut sim = start_maze(".......\n@.....h\n.......");
        while sim.count_entities::<Shot>() == 0 {
            sim.advance(1);
        }
        assert_eq!(sim.play_script(script).get_state()["health"], expected_health, "{script:?}");
    }
}

#[test]
fn enemies_surrounding_player_do_not_overlap() {
    let mut sim = start_maze("......ggg\n@.....ggg\n......ggg");
    let positions = list_enemy_positions(sim.play_script("wait 3"));
    assert_eq!(positions.len(), 9);
    let player_position = Vec2::new(0.5, 1.5);
    for (index, position) in positions.iter().enumerate() {
        assert!(position.distance(player_position) < 3.0, "enemy at {position} did not approach");
        for &other in &positions[..index] {
            assert!(position.distance(other) > 0.4, "enemies at {position} and {other} overlap");
        }
    }
}

#[test]
fn difficulty_scales_enemy_damage() {
    let measure_first_hit_damage = |difficulty| {
        let mut sim = start_maze("@.g");
        sim.app.world_mut().resource_mut::<Settings>().set(DIFFICULTY, difficulty);
        sim.execute_request(Request::Restart).unwrap();
        100.0 - sim.play_script("wait 1.2").get_state_number("health")
    };
    assert_eq!([0, 1, 2].map(measure_first_hit_damage), [4.0, 8.0, 12.0]);
}

#[test]
fn damage_indicator_points_to_attacker() {
    let cases = [(0, "▲▲▲"), (750, "◀◀◀"), (-750, "▶▶▶"), (1500, "▼▼▼")];
    for (mouse_counts, expected_arrows) in cases {
        let mut sim = start_maze("@.g");
        sim.play_script(&format!("mouse {mouse_counts} 0\nwait 1.2"))
            .assert_screen_contains(expected_arrows);
    }
}

#[test]
fn enter_after_death_restarts_level() {
    let mut sim = start_maze("@.G");
    assert_eq!(sim.play_script("wait 12").get_state()["outcome"], "lost");
    assert_eq!(sim.play_script("tap Enter").get_state()["health"], 100);
    assert_eq!(sim.count_entities::<Enemy>(), 1);
}

/// `1` to `4` are stairs of the maximum step height, and `5` is too high to step onto.
const STEP_LEGEND: &str = "[legend]
'.' = { ceiling = 3 }
1 = { floor = 0.3 }
2 = { floor = 0.6 }
3 = { floor = 0.9 }
4 = { floor = 1.2 }
5 = { floor = 0.4 }
";

#[test]
fn enemy_finds_path_around_low_wall() {
    let mut sim = start_maze(&format!("{STEP_LEGEND}---\n.....\n.@5g.\n....."));
    assert!(sim.play_script("hold W 0.2\nwait 4").get_state_number("health") < 100.0);
}

#[test]
fn enemy_climbs_stairs_of_maximum_step_height() {
    let mut sim = start_maze(&format!("{STEP_LEGEND}'@' = {{ like = '4' }}\n---\n@44321g"));
    assert!(sim.play_script("tap F\nwait 5").get_state_number("health") < 100.0);
}
