//! The glass pass: tints the samples behind the nearest glass face, and adds its border and a
//! diagonal highlight.

use bevy::prelude::*;

use super::{atlas::BlockAtlas, mesh::FaceTag, raster::VisibilityBuffer};
use crate::canvas::{MaterialGlyph, Picture, Rgb, Surface};

/// The weight of the glass tint in the blended colour.
const GLASS_OPACITY: f32 = 0.42;
/// The width of the border of a glass face, in blocks.
const BORDER_WIDTH: f32 = 0.07;
/// Half of the vertical extent of the diagonal highlight, in blocks.
const HIGHLIGHT_HALF_WIDTH: f32 = 0.09;

/// Blends the faces in `buffer` over `picture`, without changing its depths.
pub(super) fn shade_glass(
    picture: &mut Picture,
    buffer: &VisibilityBuffer,
    atlas: &BlockAtlas,
    view_distance: f32,
) {
    let projection = buffer.projection;
    for x in 0..projection.viewport_size.x as usize {
        let (tags, inverse_depths) = buffer.column(x);
        let (samples, _) = picture.column_mut(x);
        for (y, &tag) in tags.iter().enumerate().filter(|&(_, &tag)| tag != FaceTag::SKY) {
            let ray_direction =
                projection.compute_ray_direction(Vec2::new(x as f32, y as f32) + 0.5);
            let eye_to_point = ray_direction / inverse_depths[y];
            let [u, v] = tag
                .direction()
                .tangent_axes()
                .map(|axis| (projection.eye_position + eye_to_point).fract_gl()[axis]);
            let is_on_line = u.min(v) < BORDER_WIDTH
                || u.max(v) > 1.0 - BORDER_WIDTH
                || (v - u - 0.3).abs() < HIGHLIGHT_HALF_WIDTH;
            // Lines that are much narrower than a sample would alias, so they are omitted.
            let is_on_line =
                is_on_line && inverse_depths[y] * projection.focal_length * BORDER_WIDTH > 0.3;
            let visibility =
                1.0 - (eye_to_point.length_squared() / (view_distance * view_distance)).min(1.0);
            let background = samples[y];
            let tint = atlas.get_tint(tag.block());
            samples[y] = if is_on_line {
                let colour = background.colour().mix(tint.mix(Rgb::WHITE, 0.4), 0.8 * visibility);
                colour.on(Surface::Wall).with_material_glyph(MaterialGlyph::BLANK)
            } else {
                background.with_colour(background.colour().mix(tint, GLASS_OPACITY * visibility))
            };
        }
    }
}
