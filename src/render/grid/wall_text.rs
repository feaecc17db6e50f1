//! Text on walls, drawn with one character per screen cell so that it stays legible.

use bevy::prelude::*;

use super::{
    ShearedProjection,
    billboard::{apply_fog, passes_depth_test, project_point},
};
use crate::{
    canvas::{Picture, Rgb},
    render::Viewpoint,
    world::LevelAtmosphere,
};

/// The projected wall width, in screen columns, from which the text is drawn. The length of the
/// longest word is used instead if it is smaller.
const MIN_LEGIBLE_COLUMNS: f32 = 6.0;
/// The offset subtracted from the text's depth, in cells, so that an oblique wall does not
/// occlude its own text.
const DEPTH_BIAS: f32 = 0.7;

/// A text label on one face of a level cell.
#[derive(Clone, Copy, Debug)]
pub struct WallText<'a> {
    /// The text to draw, which is word-wrapped to the projected width of the wall.
    pub text: &'a str,
    /// The foreground colour of the text, before fog is applied.
    pub colour: Rgb,
    /// The centre of the text, in world space.
    pub position: Vec3,
    /// The outward unit normal of the wall, in the xz plane.
    pub normal: Vec2,
}

impl WallText<'_> {
    /// Draws the text over `picture`, which a [`Raycaster`](super::Raycaster) has rendered from
    /// `view`. Draws nothing if the wall's projection is too narrow for legible text, or if the
    /// text would overlap an existing overlay glyph.
    pub fn draw_text(&self, picture: &mut Picture, atmosphere: &LevelAtmosphere, view: &Viewpoint) {
        let projection = ShearedProjection::new(view, picture.size());
        let cell_size = Picture::CELL_SIZE.as_vec2();
        let Some((centre, depth)) = project_point(self.position, &projection, atmosphere) else {
            return;
        };
        let view_cosine = (view.position - self.position).xz().normalize_or_zero().dot(self.normal);
        let wall_columns = view_cosine * projection.focal_length / depth / cell_size.x;
        let max_word_length =
            self.text.split_whitespace().map(|word| word.chars().count()).max().unwrap_or(0);
        if wall_columns < MIN_LEGIBLE_COLUMNS.min(max_word_length as f32) {
            return;
        }
        let wrap_width = max_word_length.max((wall_columns - 1.0) as usize).max(10);
        let lines = textwrap::wrap(self.text, wrap_width);
        let colour = apply_fog(self.colour, depth, atmosphere);
        let depth = (depth - DEPTH_BIAS).max(depth / 2.0);
        let mut letters = Vec::new();
        for (row, line) in lines.iter().enumerate() {
            let extent = Vec2::new(line.chars().count() as f32 + 2.0, lines.len() as f32);
            let top_left = (centre / cell_size - extent / 2.0).round();
            for (column, glyph) in format!(" {line} ").chars().enumerate() {
                letters.push((top_left + Vec2::new(column as f32, row as f32), glyph));
            }
        }
        if letters.iter().all(|&(cell, _)| picture.get_overlay_glyph(cell.as_ivec2()).is_none()) {
            letters
                .retain(|&(cell, _)| passes_depth_test(picture, (cell + 0.5) * cell_size, depth));
            for (cell, glyph) in letters {
                picture.put_letter((cell + 0.5) * cell_size, glyph, colour, depth);
            }
        }
    }
}
