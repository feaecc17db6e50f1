//! Particle effects for footsteps, hits and collected prizes.

use bevy::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::RunnerViewport;
use crate::{
    canvas::{Picture, Rgb, Surface},
    engine::{GameSystems, Hit, Run},
    modes::runner::{
        Collected, Hero, MODE, Pace, RunnerSystems, UNITS_PER_PIXEL,
        hero::control::GroundContactChanged,
    },
    ui::theme::GOLD,
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        (update_particles, spawn_particles)
            .chain()
            .in_set(MODE.set(GameSystems::Simulate))
            .after(RunnerSystems::Settle),
    );
}

const DUST_COLOUR: Rgb = Rgb(0xd8_ccb0);
const SPARK_COLOUR: Rgb = Rgb(0xff_f0a0);
const LIFETIME_TICKS: u32 = 16;

/// A particle, with `position` in pixels from the ground under the hero and `velocity` in pixels
/// per tick.
#[derive(Component)]
pub(super) struct Particle {
    position: Vec2,
    velocity: Vec2,
    colour: Rgb,
    age_ticks: u32,
}

fn spawn_particles(
    run: Res<Run>,
    pace: Res<Pace>,
    hero: Single<&Hero>,
    mut ground_contacts: MessageReader<GroundContactChanged>,
    mut hits: MessageReader<Hit>,
    mut prizes: MessageReader<Collected>,
    mut commands: Commands,
) {
    // Use a separate RNG, so that changes to effects cannot affect gameplay.
    let mut rng = Pcg32::seed_from_u64(run.tick.into());
    let mut spawn_burst = |count: u32, position: Vec2, base_velocity: Vec2, spread: f32, colour| {
        for _ in 0..count {
            let velocity = base_velocity
                + Vec2::from_angle(rng.random_range(0.0..std::f32::consts::TAU))
                    * rng.random_range(0.3..1.0)
                    * spread;
            commands.spawn((MODE, Particle { position, velocity, colour, age_ticks: 0 }));
        }
    };
    let feet_position = Vec2::Y * (hero.height() / UNITS_PER_PIXEL + 1) as f32;
    let dust_velocity = Vec2::new(
        -Pace::STAGE_SPEEDS[pace.get_stage_at(run.tick)] as f32 / UNITS_PER_PIXEL as f32 * 0.6,
        0.35,
    );
    let emits_dust =
        hero.is_grounded() && run.tick.is_multiple_of(if hero.is_crouching() { 2 } else { 10 });
    spawn_burst(
        u32::from(emits_dust) + 5 * ground_contacts.read().count() as u32,
        feet_position - Vec2::X * 3.0,
        dust_velocity,
        0.4,
        DUST_COLOUR,
    );
    spawn_burst(
        14 * hits.read().count() as u32,
        feet_position + Vec2::new(4.0, 10.0),
        Vec2::ZERO,
        2.0,
        SPARK_COLOUR,
    );
    for Collected(prize) in prizes.read() {
        // Aim the particles at the hero, to visualise collection by the magnet.
        let position =
            prize.compute_bounds(run.tick + 1).center().as_vec2() / UNITS_PER_PIXEL as f32;
        spawn_burst(
            4,
            position,
            (feet_position + Vec2::Y * 12.0 - position) / LIFETIME_TICKS as f32,
            0.5,
            GOLD,
        );
    }
}

fn update_particles(mut particles: Query<(Entity, &mut Particle)>, mut commands: Commands) {
    for (entity, mut particle) in &mut particles {
        let velocity = particle.velocity;
        particle.position += velocity;
        particle.age_ticks += 1;
        if particle.age_ticks >= LIFETIME_TICKS {
            commands.entity(entity).despawn();
        }
    }
}

pub(super) fn draw_particles(
    viewport: Res<RunnerViewport>,
    particles: Query<&Particle>,
    mut picture: ResMut<Picture>,
) {
    for particle in &particles {
        let position =
            viewport.project_point(particle.position + particle.velocity * (viewport.blend - 1.0));
        let size =
            viewport.scale * 2.4_f32.lerp(0.8, particle.age_ticks as f32 / LIFETIME_TICKS as f32);
        picture.fill(
            Rect::from_center_size(position, Vec2::splat(size)),
            particle.colour.on(Surface::Figure),
        );
    }
}
