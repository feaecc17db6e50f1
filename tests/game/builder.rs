//! The builder's movement, block placement and box edits, driven by key input.

use glyphdelve::{
    modes::builder::{Fill, Target},
    prelude::*,
    world::{Block, Material, Region, Voxels},
};

use crate::support::*;

/// Aims straight down and marks a 5x1x3 box in the platform.
const MARK_BOX_SCRIPT: &str = "mouse 0 900\ntap C\nhold S 0.5\nhold A 0.25";
/// Aims straight up and fills a column of 5 blocks. With no block in range, a corner is 6 blocks
/// ahead of the camera.
const FILL_COLUMN_SCRIPT: &str = "mouse 0 -2000\ntap C\nhold B 0.5\ntap E";
/// The platform's top face is at y = 33, and the eye is 1.6 blocks above the feet.
const STANDING_EYE_Y: f64 = 34.6;

fn get_eye_position(sim: &mut Sim) -> Vec3 {
    ["x", "y", "z"].map(|axis| sim.get_state_number(axis) as f32).into()
}

fn list_blocks(sim: &Sim) -> Vec<(IVec3, Block)> {
    sim.app.world().resource::<Voxels>().iter_blocks().collect()
}

/// Starts the builder in walking mode, facing a step that is 1 block high and begins at x = 503.
fn start_walking_before_step() -> Sim {
    let mut sim = start_mode("builder");
    sim.play_script("hold N 3\nhold B 1\ntap G\nwait 2");
    let step = Region::from_corners([503, 33, 510].into(), [512, 33, 514].into());
    sim.app.world_mut().resource_mut::<Voxels>().replace_blocks(step, |_| Block(1)).unwrap();
    sim
}

#[test]
fn flight_direction_depends_only_on_yaw() {
    for (script, direction) in [
        ("hold W 0.5", Vec3::X),
        ("hold D 0.5", Vec3::Z),
        ("hold B 0.5", Vec3::Y),
        ("mouse 750 -400\nhold S 0.5", Vec3::NEG_Z),
    ] {
        let mut sim = start_mode("builder");
        let start_position = get_eye_position(&mut sim);
        let displacement = get_eye_position(sim.play_script(script)) - start_position;
        assert!(displacement.abs_diff_eq(direction * 4.0, 0.01), "{script}: {displacement}");
    }
}

#[test]
fn yaw_wraps_below_zero() {
    assert_eq!(start_mode("builder").play_script("mouse -250 0").get_state_number("yaw"), 330.0);
}

#[test]
fn pitch_is_clamped_to_89_degrees() {
    let mut sim = start_mode("builder");
    assert_eq!(sim.play_script("mouse -250 -9000").get_state_number("pitch"), 89.0);
    assert_eq!(sim.play_script("hold Down 4").get_state_number("pitch"), -89.0);
}

#[test]
fn debug_overlay_shows_yaw_trigonometry() {
    start_mode("builder")
        .play_script("mouse -250 0\ntap F3")
        .assert_screen_contains("330.0° sin -0.500 cos  0.866");
}

#[test]
fn platform_stops_descent_in_both_movement_modes() {
    let mut sim = start_mode("builder");
    for script in ["hold N 3", "hold B 1\ntap G\nwait 2"] {
        assert_within_tolerance(
            sim.play_script(script).get_state_number("y"),
            STANDING_EYE_Y,
            0.01,
        );
    }
}

#[test]
fn one_block_step_stops_walking_until_jump() {
    let mut sim = start_walking_before_step();
    assert_within_tolerance(sim.play_script("hold W 1").get_state_number("x"), 502.7, 0.01);
    sim.play_script("tap Space\nhold W 1");
    assert_within_tolerance(sim.get_state_number("y"), STANDING_EYE_Y + 1.0, 0.01);
}

#[test]
fn block_is_placed_against_targeted_face() {
    let mut sim = start_mode("builder");
    let target: [i32; 3] = serde_json::from_value(sim.get_state()["target"].take()).unwrap();
    sim.play_script("tap 3\ntap E");
    let voxels = sim.app.world().resource::<Voxels>();
    assert_eq!(
        voxels.material(voxels.get_block(IVec3::from(target) + IVec3::Y)),
        Some(&Material::Textured("planks".to_owned()))
    );
}

#[test]
fn pick_selects_targeted_block() {
    let mut sim = start_mode("builder");
    assert_eq!(sim.play_script("tap 3\ntap E\ntap 1\ntap Q").get_state()["holding"], "planks");
}

#[test]
fn remove_deletes_targeted_block() {
    let mut sim = start_mode("builder");
    let initial_blocks = list_blocks(&sim);
    assert_ne!(list_blocks(sim.play_script("tap 3\ntap E")), initial_blocks);
    assert_eq!(list_blocks(sim.play_script("tap F")), initial_blocks);
}

#[test]
fn placement_inside_player_is_rejected() {
    let mut sim = start_mode("builder");
    let initial_count = sim.get_state_number("blocks");
    sim.play_script("hold N 1\nhold Down 2\ntap E");
    assert_eq!(sim.get_state_number("blocks"), initial_count);
}

#[test]
fn hud_shows_size_of_marked_box() {
    let mut sim = start_mode("builder");
    sim.play_script(MARK_BOX_SCRIPT);
    let region = sim.app.world().resource::<Target>().box_region().unwrap();
    assert_eq!(region.size(), IVec3::new(5, 1, 3));
    sim.assert_screen_contains("5x1x3");
}

#[test]
fn box_edit_covers_region_between_corners() {
    let mut sim = start_mode("builder");
    let initial_count = list_blocks(&sim).len();
    let cleared_count = list_blocks(sim.play_script(MARK_BOX_SCRIPT).play_script("tap F")).len();
    assert_eq!(cleared_count, initial_count - 15);
    assert_eq!(list_blocks(sim.play_script(FILL_COLUMN_SCRIPT)).len(), cleared_count + 5);
}

#[test]
fn history_steps_through_box_edits() {
    let mut sim = start_mode("builder");
    let initial_blocks = list_blocks(record_notices(&mut sim));
    let cleared_blocks = list_blocks(sim.play_script(MARK_BOX_SCRIPT).play_script("tap F"));
    sim.play_script(FILL_COLUMN_SCRIPT);
    assert_eq!(list_blocks(sim.play_script("tap Z")), cleared_blocks);
    assert_eq!(list_blocks(sim.play_script("tap Z")), initial_blocks);
    // An undo with an empty stack must leave the redo stack intact.
    assert_last_notice(sim.play_script("tap Z"), "Nothing to undo");
    assert_eq!(list_blocks(sim.play_script("tap Y")), cleared_blocks);
}

#[test]
fn fill_over_size_limit_is_rejected() {
    let mut sim = start_mode("builder");
    let initial_count = record_notices(&mut sim).get_state_number("blocks");
    sim.app.world_mut().write_message(Fill { region: Voxels::BOUNDS, block: Block(1) });
    assert_last_notice(sim.play_script("wait 0.1"), "limit of 16777216 blocks");
    assert_eq!(sim.get_state_number("blocks"), initial_count);
}

#[test]
fn terrain_is_determined_by_seed() {
    let count_blocks = |seed| {
        let mut sim = create_game();
        sim.start(Launch { level: "terrain".to_owned(), seed, ..Launch::new(builder::MODE) })
            .unwrap();
        sim.get_state_number("blocks")
    };
    let block_count = count_blocks(1);
    assert_eq!(count_blocks(1), block_count);
    assert_ne!(count_blocks(2), block_count);
}
