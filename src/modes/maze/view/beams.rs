//! Draws each [`Beam`] as a polyline of glyphs.

use bevy::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::camera::PlayerCamera;
use crate::{
    canvas::{Picture, Rgb},
    engine::Run,
    modes::maze::combat::effects::Beam,
    render::Letter,
    world::Level,
};

const SEGMENT_COUNT: u32 = 8;
const GLYPHS_PER_SEGMENT: u32 = 14;
/// The interval at which a beam's random vertex offsets are regenerated.
const JITTER_INTERVAL_TICKS: u32 = 8;

pub(super) fn draw_beams(
    run: Res<Run>,
    level: Res<Level>,
    camera: Res<PlayerCamera>,
    beams: Query<&Beam>,
    mut picture: ResMut<Picture>,
) {
    for beam in &beams {
        // Use a separate RNG, so that visual effects never advance the simulation's RNG.
        let seed = beam.end.element_sum().to_bits() ^ (run.tick / JITTER_INTERVAL_TICKS);
        let mut rng = Pcg32::seed_from_u64(seed.into());
        let start_distance = beam.start.distance(camera.position).max(0.3);
        let end_distance = beam.end.distance(camera.position).max(0.3);
        let vertices: Vec<Vec3> = (0..=SEGMENT_COUNT)
            .map(|index| {
                // Perspective-correct interpolation spaces the vertices evenly on screen.
                let screen_fraction = index as f32 / SEGMENT_COUNT as f32;
                let world_fraction = screen_fraction * start_distance
                    / (screen_fraction * start_distance + (1.0 - screen_fraction) * end_distance);
                let point = beam.start.lerp(beam.end, world_fraction);
                let random_offset = Vec3::from([(); 3].map(|()| rng.random_range(-1.0..1.0)));
                let is_endpoint = index == 0 || index == SEGMENT_COUNT;
                let amplitude = if is_endpoint {
                    0.0
                } else {
                    beam.jitter * point.distance(camera.position) / 4.0
                };
                point + random_offset * amplitude
            })
            .collect();
        let positions = vertices.windows(2).flat_map(|segment| {
            (0..GLYPHS_PER_SEGMENT)
                .map(|index| segment[0].lerp(segment[1], index as f32 / GLYPHS_PER_SEGMENT as f32))
        });
        let letters = positions.zip(beam.glyphs.chars().cycle()).enumerate().map(
            |(index, (position, glyph))| Letter {
                glyph,
                colour: beam.colour.mix(Rgb::WHITE, 0.2 * (index % 3) as f32),
                position,
            },
        );
        Letter::draw_letters(letters, &mut picture, &level.atmosphere, &camera);
    }
}
