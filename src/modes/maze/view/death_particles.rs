//! The particle effect for an enemy's death. Each particle is one glyph of the enemy's name, which
//! follows a ballistic trajectory and fades out.

use std::f32::consts::TAU;

use bevy::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::camera::PlayerCamera;
use crate::{
    canvas::{Picture, Rgb},
    engine::{Blend, Run, TICKS_PER_SECOND},
    modes::maze::{Enemy, Figure, Health, MODE, MazeSystems},
    render::Letter,
    world::{Body, Level, Thing},
};

pub(super) fn plugin(app: &mut App) {
    app.add_observer(spawn_death_particles)
        .add_systems(FixedUpdate, despawn_expired_particles.in_set(MazeSystems::Settle));
}

const LIFETIME_TICKS: u32 = 100;
/// How long the first copy of the name stays in a row, so that it is readable.
const NAME_DISPLAY_SECONDS: f32 = 0.3;
/// The number of copies of the name per cell of the enemy's height.
const NAME_COPIES_PER_CELL: f32 = 5.0;
/// A particle's maximum initial horizontal speed, in cells per second.
const MAX_HORIZONTAL_SPEED: f32 = 1.7;
/// A particle's maximum initial vertical speed, in cells per second.
const MAX_VERTICAL_SPEED: f32 = 3.0;
/// The downward acceleration, in cells per second squared.
const GRAVITY: f32 = 7.0;
/// The height of a landed particle above the floor, in cells. The floor would occlude a lower one.
const FLOOR_OFFSET: f32 = 0.04;

/// The emitter of one death effect. Particle positions are computed from its age on each frame.
#[derive(Component)]
pub(super) struct DeathParticles {
    start_tick: u32,
    base_position: Vec3,
    /// The height of the enemy's sprite, in cells.
    height: f32,
    name: String,
    colour: Rgb,
}

/// Spawns an emitter when [`Enemy`] is removed from an entity with zero health.
fn spawn_death_particles(
    event: On<Remove, Enemy>,
    enemies: Query<(&Thing, &Body, &Figure, &Health)>,
    run: Option<Res<Run>>,
    mut commands: Commands,
) {
    if let Ok((thing, body, figure, Health(0))) = enemies.get(event.entity)
        && let Some(run) = run
    {
        let emitter = DeathParticles {
            start_tick: run.tick,
            base_position: body.position,
            height: figure.height,
            name: thing.format_label(),
            colour: figure.art.frame(0).lod_glyph_colour,
        };
        commands.spawn((MODE, emitter));
    }
}

fn despawn_expired_particles(
    run: Res<Run>,
    emitters: Query<(Entity, &DeathParticles)>,
    mut commands: Commands,
) {
    for (entity, emitter) in &emitters {
        if run.tick >= emitter.start_tick + LIFETIME_TICKS {
            commands.entity(entity).despawn();
        }
    }
}

pub(super) fn draw_death_particles(
    run: Res<Run>,
    blend: Res<Blend>,
    level: Res<Level>,
    camera: Res<PlayerCamera>,
    emitters: Query<&DeathParticles>,
    mut picture: ResMut<Picture>,
) {
    for &DeathParticles { start_tick, base_position, height, ref name, colour } in &emitters {
        let age_ticks = (run.tick - start_tick) as f32 - 1.0 + **blend;
        let age_seconds = age_ticks / TICKS_PER_SECOND as f32;
        let colour = Rgb::WHITE
            .mix(colour, age_seconds * 6.0)
            .mix(Rgb::BLACK, (age_ticks / LIFETIME_TICKS as f32).powi(4) * 0.7);
        // A separate RNG with a fixed seed gives each particle the same velocity on every frame.
        let mut rng = Pcg32::seed_from_u64(base_position.element_sum().to_bits().into());
        let depth = (base_position - camera.position).xz().dot(camera.heading());
        let glyph_width =
            depth * Picture::CELL_SIZE.x as f32 / camera.compute_focal_length(picture.size().x);
        let name_length = name.chars().count();
        let copy_count = (height * NAME_COPIES_PER_CELL).ceil() as usize;
        let floor_height = base_position.y + FLOOR_OFFSET;
        let glyphs = name.chars().cycle().take(name_length * copy_count);
        let letters = glyphs.enumerate().map(|(index, glyph)| {
            let is_first_copy = index < name_length;
            let origin = if is_first_copy {
                let lateral_offset = (index as f32 - (name_length - 1) as f32 / 2.0) * glyph_width;
                base_position
                    + (camera.heading().perp() * lateral_offset).extend(height * 1.15).xzy()
            } else {
                base_position + Vec3::Y * height * rng.random_range(0.2..0.9)
            };
            let flight_seconds = if is_first_copy {
                (age_seconds - NAME_DISPLAY_SECONDS).max(0.0)
            } else {
                age_seconds
            };
            let horizontal_velocity = Vec2::from_angle(rng.random_range(0.0..TAU))
                * rng.random_range(0.2..1.0)
                * MAX_HORIZONTAL_SPEED;
            let velocity =
                horizontal_velocity.extend(rng.random_range(0.0..MAX_VERTICAL_SPEED)).xzy();
            let position =
                compute_ballistic_position(origin, velocity, flight_seconds, floor_height, &level);
            Letter { glyph, colour, position }
        });
        Letter::draw_letters(
            letters.filter(|letter| letter.glyph != ' '),
            &mut picture,
            &level.atmosphere,
            &camera,
        );
    }
}

/// Returns the position of a particle `elapsed_seconds` after it leaves `origin` with `velocity`.
/// The particle stops at walls and at `floor_height`.
fn compute_ballistic_position(
    origin: Vec3,
    velocity: Vec3,
    elapsed_seconds: f32,
    floor_height: f32,
    level: &Level,
) -> Vec3 {
    let drop_height = (origin.y - floor_height).max(0.0);
    let landing_seconds =
        (velocity.y + (velocity.y.powi(2) + 2.0 * GRAVITY * drop_height).sqrt()) / GRAVITY;
    let seconds = elapsed_seconds.min(landing_seconds);
    let unobstructed_position =
        origin + velocity * seconds - Vec3::Y * GRAVITY * seconds * seconds / 2.0;
    let trace_start = origin.with_y(floor_height);
    let trace_end = unobstructed_position.with_y(floor_height);
    let hit_fraction = level.trace_segment(trace_start, trace_end);
    let travel_fraction = if hit_fraction < 1.0 { hit_fraction * 0.9 } else { 1.0 };
    trace_start.lerp(trace_end, travel_fraction).with_y(unobstructed_position.y)
}
