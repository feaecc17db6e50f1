//! Draws the sky, three parallax layers and the ground, with landscape cross-fades and a day-night
//! cycle.

use std::f32::consts::TAU;

use bevy::{math::ops, prelude::*};

use super::{GROUND_DEPTH_PIXELS, RunnerViewport};
use crate::{
    canvas::{ArtFrame, PackedSample, Picture, Rgb, Screen, ScreenCell, Surface},
    formats::Gallery,
    modes::runner::{Course, Landscape},
};

/// Sprite name suffixes of the layers, from back to front. A sprite is named
/// `{landscape}_{suffix}`.
const LAYER_SUFFIXES: [&str; 4] = ["far", "mid", "near", "ground"];
/// The scroll speed of each layer relative to the ground.
const PARALLAX_FACTORS: [f64; 4] = [0.08, 0.22, 0.5, 1.0];
const FADE_TICKS: u32 = 120;
const DAY_TICKS: u32 = 5400;
const MAX_STAR_COUNT: f32 = 60.0;

/// The `[zenith, horizon]` colours for day, dusk and night.
const SKY_GRADIENTS: [[Rgb; 2]; 3] = [
    [Rgb(0x1f_4a96), Rgb(0x5d_8cc0)],
    [Rgb(0x2a_2466), Rgb(0xc8_6a48)],
    [Rgb(0x04_0618), Rgb(0x1a_2450)],
];
/// Scenery is blended towards this colour, to increase the contrast of the hero and hazards.
const SHADOW_COLOUR: Rgb = Rgb(0x08_0c24);
/// The `[day, night]` blend factors towards `SHADOW_COLOUR`.
const DIMMING_FACTORS: [f32; 2] = [0.22, 0.62];

pub(super) fn draw_landscape(
    viewport: Res<RunnerViewport>,
    gallery: Res<Gallery>,
    course: Res<Course>,
    mut picture: ResMut<Picture>,
) {
    let (day_fraction, darkness) = compute_time_of_day(viewport.tick);
    draw_sky(&mut picture, &viewport, day_fraction, darkness);
    let dimming = DIMMING_FACTORS[0].lerp(DIMMING_FACTORS[1], darkness);
    for (index, altitude) in [(0, 62.0), (1, 76.0)] {
        let cloud = gallery.get("cloud").frame(index);
        let cloud_offset = viewport.compute_scroll_distance() * 0.03 * f64::from(index + 1)
            + f64::from(index) * 130.0;
        let blend_cloud = |pixel: PackedSample, background: PackedSample| {
            background
                .colour()
                .mix(pixel.colour(), 0.6 - 0.42 * darkness)
                .on(Surface::Backdrop)
                .with_material_glyph_from(pixel)
        };
        for area in
            compute_tile_rects(&viewport, cloud, picture.size(), cloud_offset, altitude, 5.0)
        {
            picture.draw_blended_frame(cloud, area, blend_cloud);
        }
    }

    let get_landscape_name =
        |lookahead_ticks: u32| course.get_landscape_at(viewport.tick + lookahead_ticks).name();
    let fade_progress = (viewport.tick % Landscape::DURATION_TICKS + FADE_TICKS)
        .saturating_sub(Landscape::DURATION_TICKS) as f32
        / FADE_TICKS as f32;
    for (layer, parallax) in PARALLAX_FACTORS.into_iter().enumerate() {
        let is_ground = parallax == 1.0;
        let bottom = if is_ground { -GROUND_DEPTH_PIXELS } else { 0.0 };
        let surface = if is_ground { Surface::Ground } else { Surface::Backdrop };
        let dimming = if is_ground { dimming * 0.4 } else { dimming };
        // Keep the outgoing layer opaque until the fade is half complete, so that the sky never
        // shows through.
        let opacities = [
            (0, if is_ground { 1.0 } else { (2.0 - 2.0 * fade_progress).min(1.0) }),
            (FADE_TICKS, (2.0 * fade_progress).min(1.0)),
        ];
        for (lookahead_ticks, opacity) in
            opacities.into_iter().filter(|&(_, opacity)| opacity > 0.0)
        {
            let frame = gallery
                .get(&format!("{}_{}", get_landscape_name(lookahead_ticks), LAYER_SUFFIXES[layer]))
                .frame(0);
            let dim_pixel = |pixel: PackedSample| {
                pixel
                    .colour()
                    .mix(SHADOW_COLOUR, dimming)
                    .on(surface)
                    .with_material_glyph_from(pixel)
            };
            let cross_fade = |pixel: PackedSample, background: PackedSample| {
                let dominant = if opacity < 0.5 { background } else { dim_pixel(pixel) };
                dominant.with_colour(background.colour().mix(dim_pixel(pixel).colour(), opacity))
            };
            for area in compute_tile_rects(
                &viewport,
                frame,
                picture.size(),
                viewport.compute_scroll_distance() * parallax,
                bottom,
                1.0,
            ) {
                match opacity < 1.0 {
                    true => picture.draw_blended_frame(frame, area, cross_fade),
                    false => picture.draw_recoloured_frame(frame, area, dim_pixel),
                }
            }
        }
    }
}

fn draw_sky(picture: &mut Picture, viewport: &RunnerViewport, day_fraction: f32, darkness: f32) {
    let (from, to, amount) = if darkness < 0.5 {
        (SKY_GRADIENTS[0], SKY_GRADIENTS[1], darkness * 2.0)
    } else {
        (SKY_GRADIENTS[1], SKY_GRADIENTS[2], darkness * 2.0 - 1.0)
    };
    let [top, horizon] = [0, 1].map(|index| from[index].mix(to[index], amount));
    picture.fill_rows(|y| top.mix(horizon, y / (viewport.origin.y * 0.8)));

    let sky_size = Vec2::new(picture.size().x as f32, viewport.origin.y);
    let arc_progress = (day_fraction * 2.0).fract();
    let colour = Rgb(if day_fraction < 0.5 { 0xff_faf0 } else { 0xc8_d4f0 });
    let centre = Vec2::new(
        0.9 - 0.8 * arc_progress,
        1.0 - 0.8 * ops::sin(arc_progress * TAU / 2.0).max(0.0).sqrt(),
    ) * sky_size;
    let radius = 6.0 * viewport.scale;
    for row in -radius as i32..=radius as i32 {
        let width = 2.0 * (radius * radius - (row * row) as f32).max(0.0).sqrt();
        let row_centre = centre.round() + Vec2::Y * (row as f32 + 0.5);
        picture.fill(
            Rect::from_center_size(row_centre, Vec2::new(width, 1.0)),
            colour.on(Surface::Figure),
        );
    }
}

/// Returns the rectangles, in samples, that tile `frame` horizontally across `picture_size` with a
/// period of `spacing` frame widths. `scroll_pixels` and the height `bottom` are in sprite pixels.
fn compute_tile_rects(
    viewport: &RunnerViewport,
    frame: ArtFrame,
    picture_size: UVec2,
    scroll_pixels: f64,
    bottom: f32,
    spacing: f32,
) -> impl Iterator<Item = Rect> + use<> {
    let size = frame.size.as_vec2() * viewport.scale;
    let period = frame.size.x as f32 * spacing;
    let first_corner = viewport
        .project_point(Vec2::new(-(scroll_pixels % f64::from(period)) as f32, bottom))
        .round();
    let step = period * viewport.scale;
    let tile_indices = (-first_corner.x / step).floor() as i32
        ..((picture_size.x as f32 - first_corner.x) / step).ceil() as i32;
    tile_indices.map(move |tile_index| {
        let left = first_corner.x + step * tile_index as f32;
        Rect::new(left, first_corner.y - size.y, left + size.x + 0.01, first_corner.y)
    })
}

/// Returns the fraction of the day elapsed since sunrise and the darkness on `tick`, both from 0 to
/// 1.
fn compute_time_of_day(tick: u32) -> (f32, f32) {
    // Offset the phase so that a run starts in the morning.
    let day_fraction = ((tick % DAY_TICKS) as f32 / DAY_TICKS as f32 + 0.1).fract();
    (day_fraction, (0.5 - ops::sin(day_fraction * TAU) * 1.6).clamp(0.0, 1.0))
}

/// Draws stars as glyphs directly on the `Screen`, in cells of dark sky, because a star is smaller
/// than a sample.
pub(super) fn draw_stars(
    viewport: Res<RunnerViewport>,
    picture: Res<Picture>,
    mut screen: ResMut<Screen>,
) {
    let brightness = compute_time_of_day(viewport.tick).1 * 2.0 - 1.0;
    for star_index in 0..(MAX_STAR_COUNT * brightness) as usize {
        // Irrational multipliers distribute the stars evenly over the screen.
        let normalised_position =
            (Vec2::new(0.618_034, 0.414_214) * (star_index * star_index) as f32 / 3.0).fract();
        let cell_position =
            (normalised_position * screen.size().as_vec2() * Vec2::new(1.0, 0.7)).as_ivec2();
        if let Some((sample, _)) = picture.get(cell_position.as_uvec2() * Picture::CELL_SIZE + 1)
            && sample.surface() == Surface::Sky
            && sample.colour().luma() < 60
            && let Some(ScreenCell { glyph: ' ', background, .. }) = screen.get(cell_position)
        {
            let glyph = ['.', '.', '+', '.', '*'][star_index % 5];
            screen.put(
                cell_position,
                ScreenCell {
                    glyph,
                    foreground: background.mix(Rgb::WHITE, 0.7 * brightness),
                    background,
                },
            );
        }
    }
}
