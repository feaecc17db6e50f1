//! Short-lived visual effects: explosion and teleport animations, and beams.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    canvas::Rgb,
    engine::{GameSystems, RegisterSaved, Run},
    formats::Gallery,
    modes::maze::{Figure, Lamp, MODE, MazeSystems},
    world::{Body, LightSource},
};

pub(super) fn plugin(app: &mut App) {
    let systems = (animate_sprite_effects, despawn_expired_beams)
        .in_set(MODE.set(GameSystems::Simulate))
        .after(MazeSystems::Settle);
    app.add_systems(FixedUpdate, systems).register_saved(MODE).component::<SpriteEffect>("effect");
}

const TICKS_PER_FRAME: u32 = 5;

/// Plays the entity's sprite animation once and then despawns it. Holds the start tick.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct SpriteEffect(u32);

/// Returns the bundle for a light-emitting animation that is `height` cells tall.
fn create_sprite_effect(
    gallery: &Gallery,
    sprite_name: &str,
    base_position: Vec3,
    height: f32,
    light_colour: Rgb,
    start_tick: u32,
) -> impl Bundle + use<> {
    let figure = Figure { frame: Some(0), ..Figure::new(gallery.get(sprite_name), height) };
    let light =
        LightSource { colour: light_colour, radius: (height * 3.0).min(6.0), flicker: false };
    (MODE, SpriteEffect(start_tick), Body::new(base_position, 0.1), figure, Lamp::new(light))
}

/// Returns the bundle for an explosion animation that is `height` cells tall, centred on `centre`.
pub(crate) fn create_explosion_effect(
    gallery: &Gallery,
    centre: Vec3,
    height: f32,
    start_tick: u32,
) -> impl Bundle + use<> {
    let base_position = centre - Vec3::Y * height / 2.0;
    create_sprite_effect(gallery, "explosion", base_position, height, Rgb(0xc0_7020), start_tick)
}

/// Returns the bundle for the animation of an entity that appears or disappears at
/// `base_position`.
pub(crate) fn create_teleport_effect(
    gallery: &Gallery,
    base_position: Vec3,
    start_tick: u32,
) -> impl Bundle + use<> {
    create_sprite_effect(gallery, "shimmer", base_position, 1.2, Rgb(0x70_40c0), start_tick)
}

/// A visual effect that is drawn as a line of glyphs between two world positions.
#[derive(Component)]
pub(crate) struct Beam {
    pub start: Vec3,
    pub end: Vec3,
    pub colour: Rgb,
    /// The glyph pattern that repeats along the beam.
    pub glyphs: &'static str,
    /// The maximum random offset from the straight line, in cells, at 4 cells from the camera.
    pub jitter: f32,
    pub expiry_tick: u32,
}

impl Beam {
    /// Creates the straight beam of a hitscan weapon, which expires 20 ticks after `current_tick`.
    pub fn new_straight(start: Vec3, end: Vec3, colour: Rgb, current_tick: u32) -> Self {
        Self { start, end, colour, glyphs: "#*", jitter: 0.0, expiry_tick: current_tick + 20 }
    }

    /// Creates a beam with random vertex offsets, which expires 24 ticks after `current_tick`.
    pub fn new_lightning(start: Vec3, end: Vec3, colour: Rgb, current_tick: u32) -> Self {
        Self { start, end, colour, glyphs: "/\\*", jitter: 0.35, expiry_tick: current_tick + 24 }
    }

    /// Creates the pale yellow beam of an enemy's hitscan attack, from world position `start` to
    /// `end`.
    pub fn new_enemy_attack(start: Vec3, end: Vec3, current_tick: u32) -> Self {
        Self::new_straight(start, end, Rgb(0xff_ffc0), current_tick)
    }

    /// Creates the targeting line that is shown during the windup of an enemy's hitscan attack. It
    /// lasts one tick.
    pub fn new_attack_warning(start: Vec3, end: Vec3, current_tick: u32) -> Self {
        let colour = Rgb(0xff_4040);
        Self { start, end, colour, glyphs: ":", jitter: 0.0, expiry_tick: current_tick + 1 }
    }

    /// Creates the beam from a healer at `start` to its target at `end`.
    pub fn new_healing(start: Vec3, end: Vec3, current_tick: u32) -> Self {
        let colour = Rgb(0x70_ff80);
        Self { start, end, colour, glyphs: "+", jitter: 0.05, expiry_tick: current_tick + 30 }
    }

    /// Returns the bundle that spawns this beam in the maze.
    pub fn into_bundle(self) -> impl Bundle {
        (MODE, self)
    }
}

fn animate_sprite_effects(
    run: Res<Run>,
    mut effects: Query<(Entity, &SpriteEffect, &mut Figure)>,
    mut commands: Commands,
) {
    for (entity, &SpriteEffect(start_tick), mut figure) in &mut effects {
        let frame = (run.tick - start_tick) / TICKS_PER_FRAME;
        figure.frame = Some(frame);
        if frame >= figure.art.frame_count() {
            commands.entity(entity).despawn();
        }
    }
}

fn despawn_expired_beams(run: Res<Run>, beams: Query<(Entity, &Beam)>, mut commands: Commands) {
    for (entity, _) in beams.iter().filter(|(_, beam)| run.tick >= beam.expiry_tick) {
        commands.entity(entity).despawn();
    }
}
