//! Camera-facing sprites, with a per-sample depth test. A distant sprite is drawn as one glyph.

use bevy::prelude::*;

use super::{LightMap, ShearedProjection, shade::PackedShade, spans};
use crate::{
    canvas::{ArtFrame, PackedSample, Picture, Rgb},
    render::Viewpoint,
    world::LevelAtmosphere,
};

/// The depth below which a sprite is culled, in cells. A nearer sprite would fill the picture.
const MIN_DEPTH: f32 = 0.2;
/// The projected height, in screen rows, below which a sprite is replaced with a single glyph.
const MIN_SPRITE_ROWS: f32 = 2.0;
/// The projected height, in screen rows, below which a labelled sprite has its glyph above it.
const MAX_LABELLED_ROWS: f32 = 3.25;
/// The width-to-height ratio from which a sprite is recognisable without a label.
const MAX_LABELLED_ASPECT_RATIO: f32 = 2.0;

/// A camera-facing sprite in a level that a [`Raycaster`](super::Raycaster) renders.
#[derive(Clone, Copy, Debug)]
pub struct Billboard<'a> {
    /// The animation frame to draw.
    pub frame: ArtFrame<'a>,
    /// The world-space position of the centre of the sprite's bottom edge.
    pub feet: Vec3,
    /// The height of the sprite, in cells. The width follows from the frame's aspect ratio.
    pub height: f32,
    /// The fraction by which the sprite's colours are mixed with white, in `0.0..=1.0`.
    pub flash: f32,
}

impl Billboard<'_> {
    /// Draws `billboards` over `picture`, which a [`Raycaster`](super::Raycaster) has rendered from
    /// `view`. Returns whether any of them is at least partly visible.
    ///
    /// `billboards` need not be sorted by depth.
    pub fn draw_all<'a>(
        billboards: impl IntoIterator<Item = Billboard<'a>>,
        picture: &mut Picture,
        atmosphere: &LevelAtmosphere,
        lights: &LightMap,
        view: &Viewpoint,
    ) -> bool {
        let projection = ShearedProjection::new(view, picture.size());
        billboards.into_iter().fold(false, |is_any_visible, billboard| {
            is_any_visible | billboard.draw_sprite(picture, atmosphere, lights, &projection)
        })
    }

    /// Draws the sprite, its overlay glyph or both, depending on the projected height. Returns
    /// whether the billboard is visible.
    fn draw_sprite(
        &self,
        picture: &mut Picture,
        atmosphere: &LevelAtmosphere,
        lights: &LightMap,
        projection: &ShearedProjection,
    ) -> bool {
        let Some((bottom_centre, depth)) = project_point(self.feet, projection, atmosphere) else {
            return false;
        };
        let size = self.frame.size.as_vec2()
            * (self.height * projection.focal_length / depth / self.frame.size.y as f32);
        let area = Rect::from_center_size(bottom_centre - Vec2::Y * size.y / 2.0, size);
        let row_count = size.y / Picture::CELL_SIZE.y as f32;
        let letter_colour =
            apply_fog(self.frame.lod_glyph_colour.mix(Rgb::WHITE, self.flash), depth, atmosphere);
        // Also test a point near the top, which can be visible above a low occluder.
        let upper_point = area.center() - Vec2::Y * size.y * 0.35;
        let visible_point = [area.center(), upper_point]
            .into_iter()
            .find(|&point| passes_depth_test(picture, point, depth));
        if let Some(letter) = self.frame.lod_glyph.filter(|_| row_count < MIN_SPRITE_ROWS) {
            if let Some(point) = visible_point {
                picture.put_letter(point, letter, letter_colour, depth);
            }
            return visible_point.is_some();
        }

        let shade = PackedShade::new_emissive(
            lights.sample_light(self.feet.xz()),
            depth / atmosphere.view_distance,
        );
        let is_visible = picture.draw_frame_at_depth(
            self.frame.select_mip_level(size.y),
            area,
            depth,
            |pixels| {
                spans::shade_pixels(pixels, shade, atmosphere.fog_colour);
                for pixel in pixels
                    .iter_mut()
                    .filter(|pixel| self.flash > 0.0 && **pixel != PackedSample::TRANSPARENT)
                {
                    *pixel = pixel.with_colour(pixel.colour().mix(Rgb::WHITE, self.flash));
                }
            },
        );
        let is_small = row_count < MAX_LABELLED_ROWS && size.x < size.y * MAX_LABELLED_ASPECT_RATIO;
        let needs_label = self.frame.is_labelled && is_small && visible_point.is_some();
        if let Some(letter) = self.frame.lod_glyph.filter(|_| needs_label) {
            let label_position =
                area.center().with_y(area.min.y - Picture::CELL_SIZE.y as f32 * 0.75);
            picture.put_letter(label_position, letter, letter_colour, depth);
        }
        is_visible
    }
}

/// A single character at a world position, which occupies one screen cell at any distance.
#[derive(Clone, Copy, Debug)]
pub struct Letter {
    /// The character to draw.
    pub glyph: char,
    /// The foreground colour of the character, before fog is applied.
    pub colour: Rgb,
    /// The position of the character, in world space.
    pub position: Vec3,
}

impl Letter {
    /// Draws the `letters` that pass the depth test over `picture`, which a
    /// [`Raycaster`](super::Raycaster) has rendered from `view`.
    pub fn draw_letters(
        letters: impl IntoIterator<Item = Self>,
        picture: &mut Picture,
        atmosphere: &LevelAtmosphere,
        view: &Viewpoint,
    ) {
        let projection = ShearedProjection::new(view, picture.size());
        for Self { glyph, colour, position } in letters {
            if let Some((point, depth)) = project_point(position, &projection, atmosphere)
                && passes_depth_test(picture, point, depth)
            {
                picture.put_letter(point, glyph, apply_fog(colour, depth, atmosphere), depth);
            }
        }
    }
}

/// Returns the picture position, in samples, and the depth, in cells, of the world-space `point`,
/// or `None` if the depth is not between [`MIN_DEPTH`] and the view distance.
pub(super) fn project_point(
    point: Vec3,
    projection: &ShearedProjection,
    atmosphere: &LevelAtmosphere,
) -> Option<(Vec2, f32)> {
    let offset = point - projection.eye_position;
    let depth = offset.xz().dot(projection.heading);
    let screen_position = projection.vanishing_point
        + Vec2::new(offset.xz().dot(projection.heading.perp()), -offset.y)
            * (projection.focal_length / depth);
    (MIN_DEPTH..atmosphere.view_distance).contains(&depth).then_some((screen_position, depth))
}

/// Returns whether `point`, in samples, is inside `picture` and `depth` is less than the depth
/// stored there.
pub(super) fn passes_depth_test(picture: &Picture, point: Vec2, depth: f32) -> bool {
    picture
        .get(point.floor().as_ivec2().as_uvec2())
        .is_some_and(|(_, stored_depth)| depth < stored_depth)
}

/// Mixes a glyph's `colour` with the fog colour. The fog is quartic in `depth`, so that the glyph
/// stays legible until it is close to the view distance.
pub(super) fn apply_fog(colour: Rgb, depth: f32, atmosphere: &LevelAtmosphere) -> Rgb {
    colour.mix(atmosphere.fog_colour, (depth / atmosphere.view_distance).powi(4) * 0.7)
}
