//! Tests the runner's raised terrain, launchers and set pieces.

use glyphdelve::{
    modes::runner::{Piece, PieceKinds},
    prelude::*,
};
use serde_json::Value;

use crate::support::*;

/// Advances `tick_count` ticks, and returns the hero's maximum height in pixels.
fn measure_peak_height(sim: &mut Sim, tick_count: u32) -> f64 {
    (0..tick_count)
        .map(|_| {
            sim.advance(1);
            sim.get_state_number("height")
        })
        .fold(0.0, f64::max)
}

#[test]
fn running_into_step_costs_health() {
    let state =
        start_runner_with_pieces(&[("hill", 40, 16, 90)]).play_script("wait 1.5").get_state();
    assert_eq!(state["health"], 3);
    assert_eq!(state["height"], 16.0);
}

#[test]
fn jumping_onto_step_costs_no_health() {
    let state = start_runner_with_pieces(&[("hill", 40, 16, 90)])
        .play_script("wait 0.4\nhold Space 0.4\nwait 0.7")
        .get_state();
    assert_eq!(state["health"], 4);
    assert_eq!(state["height"], 16.0);
}

#[test]
fn hero_stays_grounded_on_slopes() {
    let mut sim = start_mode("runner");
    for slope in [
        Piece { height_delta: 30, ..create_piece("hill", 20, 0, 60) },
        Piece { height_delta: -30, ..create_piece("hill", 80, 30, 60) },
    ] {
        sim.app.world_mut().spawn((runner::MODE, slope));
    }
    for (tick_count, expected_height) in [(50, 15.0), (30, 30.0), (30, 15.0), (40, 0.0)] {
        sim.advance(tick_count);
        let state = sim.get_state();
        assert_eq!(state["hero"], "running");
        assert_eq!(state["height"], expected_height);
        assert_eq!(state["health"], 4);
    }
}

#[test]
fn camera_follows_hero_onto_roof() {
    const SCARF_COLOUR: Rgb = Rgb(0xff_4038);
    let mut sim = start_runner_with_pieces(&[("roof", 1, 60, 200)]);
    sim.resize([80, 24]);
    sim.play_script("wait 2").screen();
    let picture = sim.app.world().resource::<Picture>();
    let has_scarf = |&y: &u32| {
        (0..40).any(|x| picture.get(UVec2::new(x, y)).unwrap().0.colour() == SCARF_COLOUR)
    };
    // The scarf is 16 pixels above the feet, so a fixed camera would put it in row
    // 96 - 12 - 60 - 16 = 8.
    assert_within_tolerance((0..96).find(has_scarf).unwrap().into(), 8.0 + 0.6 * 60.0, 5.0);
}

#[test]
fn spring_launches_hero_without_input() {
    let mut sim = start_runner_with_pieces(&[("mushroom", 20, 0, 0)]);
    // From a height of 10 pixels, the hero rises by 290² / (2 * 11) units, less half a tick.
    assert_within_tolerance(measure_peak_height(&mut sim, 60), 10.0 + 57.5, 1.0);
}

#[test]
fn updraught_lifts_hero_without_input() {
    let mut sim = start_runner_with_pieces(&[("whirl", 20, 0, 30)]);
    assert!(measure_peak_height(&mut sim, 80) > 48.0);
}

/// Jumps onto a piece of `kind`, and returns the state report after the contact.
fn land_on_piece(kind: &str) -> Value {
    start_runner_with_pieces(&[(kind, 37, 0, 0)])
        .play_script("hold Space 0.5\nwait 0.4")
        .get_state()
}

#[test]
fn landing_on_turtle_stomps_it() {
    let state = land_on_piece("turtle");
    assert_eq!(state["health"], 4);
    assert_eq!(state["score"], 100);
    assert!(state["height"].as_f64() > Some(30.0), "the hero did not bounce: {state}");
}

#[test]
fn landing_on_hedgehog_costs_health() {
    assert_eq!(land_on_piece("hedgehog")["health"], 3);
}

#[test]
fn slab_collapses_unless_hero_keeps_jumping() {
    for (script, expected_health) in
        [("wait 2.2", 3), ("wait 0.4\nhold Space 0.5\nwait 0.4\nhold Space 0.5\nwait 0.4", 4)]
    {
        let mut sim = start_runner_with_pieces(&[("pit", 10, 0, 100), ("slab", 10, 0, 100)]);
        assert_eq!(sim.play_script(script).get_state()["health"], expected_health, "{script:?}");
    }
}

#[test]
fn hit_during_chase_costs_two_health() {
    let mut sim = start_runner_with_pieces(&[("avalanche", 10, 0, 60), ("lion", 30, 0, 0)]);
    assert_eq!(sim.play_script("wait 1").get_state()["health"], 2);
}

#[test]
fn hazard_sprites_do_not_use_coin_colour() {
    let sim = create_game();
    let kinds = sim.app.world().resource::<PieceKinds>();
    let gallery = sim.app.world().resource::<Gallery>();
    let has_gold_pixel = |name: &str| {
        let frames =
            (0..gallery.get(name).frame_count()).map(|index| gallery.get(name).frame(index));
        frames.flat_map(|frame| (0..frame.size.x).flat_map(move |x| frame.column(x))).any(|pixel| {
            let [red, green, blue] = pixel.colour().channels();
            let Hsva { hue, saturation, value, .. } = Color::srgb_u8(red, green, blue).into();
            (25.0..65.0).contains(&hue) && saturation > 0.4 && value > 0.5
        })
    };
    assert!(has_gold_pixel("coin"));
    for kind in kinds.iter().filter(|kind| kind.is_hazard() && kind.terrain.is_none()) {
        assert!(
            !kind.sprite_variants.iter().chain([&kind.sprite]).any(|name| has_gold_pixel(name)),
            "a sprite of {} has a gold pixel",
            kind.name
        );
    }
}
