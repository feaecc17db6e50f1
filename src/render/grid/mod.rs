//! A raycaster for grid levels, which casts one ray per column of samples.

mod billboard;
mod column;
mod column_renderer;
mod grate;
mod light;
mod shade;
mod spans;
mod wall_text;

use std::sync::Arc;

use bevy::{math::ops, prelude::*};
use macro_rules_attribute::apply;

pub use billboard::{Billboard, Letter};
pub use light::{LightMap, LightPatch};
pub use wall_text::WallText;

use self::{column_renderer::ColumnRenderer, shade::RowShadeCache};
use super::{Texture, Viewpoint};
use crate::{
    canvas::{
        Picture, PixelArt,
        lanes::{LANE_COUNT, vectorised},
    },
    world::{Level, Tile},
};

/// A column raycaster that renders one [`Level`] and stores its textures.
pub struct Raycaster {
    /// The textures of each tile, indexed by [`Tile::legend_index`].
    tile_textures: Vec<TileTextures>,
    sky: Arc<PixelArt>,
    /// The maximum height of the level geometry, in cells.
    max_height: f32,
    /// For each row, the depth at which its ray intersects a horizontal plane that is one cell
    /// above or below the camera.
    row_depths: Vec<f32>,
    /// For each tile index, the lowest index of a tile with an identical floor and ceiling.
    appearance_classes: [u8; 256],
    /// Scratch buffer, reused between frames.
    shade_cache: RowShadeCache,
}

/// The resolved textures of one entry in a level's legend.
struct TileTextures {
    side: Arc<Texture>,
    floor: Arc<Texture>,
    ceiling: Arc<Texture>,
    grate: Option<Arc<Texture>>,
    panel: Option<Arc<Texture>>,
}

/// The projection of one frame. Pitch is a vertical shear, so that walls stay vertical on screen.
#[derive(Clone, Copy)]
struct ShearedProjection {
    eye_position: Vec3,
    /// The fractional part of the camera's x and z. Texture coordinates that are relative to it
    /// keep their precision far from the origin.
    eye_cell_offset: Vec2,
    heading: Vec2,
    focal_length: f32,
    /// The picture position of the horizon in the direction of `heading`, in samples.
    vanishing_point: Vec2,
}

impl ShearedProjection {
    fn new(view: &Viewpoint, viewport_size: UVec2) -> Self {
        let focal_length = view.compute_focal_length(viewport_size.x);
        let vanishing_point = viewport_size.as_vec2() / 2.0
            + Vec2::Y * ops::tan(view.pitch.to_radians()) * focal_length;
        Self {
            eye_position: view.position,
            eye_cell_offset: view.position.xz().fract_gl(),
            heading: view.heading(),
            focal_length,
            vanishing_point,
        }
    }

    /// Returns the direction in the xz plane of the ray through the picture column `x`, in samples.
    ///
    /// Its component along `heading` is 1, so the ray parameter equals the depth and there is no
    /// fisheye distortion.
    #[inline(always)]
    fn compute_ray_direction(&self, x: f32) -> Vec2 {
        self.heading + self.heading.perp() * ((x - self.vanishing_point.x) / self.focal_length)
    }
}

/// The read-only inputs for rendering one frame.
struct FrameContext<'a> {
    raycaster: &'a Raycaster,
    level: &'a Level,
    lights: &'a LightMap,
    projection: ShearedProjection,
}

impl Raycaster {
    /// Creates a raycaster for `level`, with `sky` as its panorama.
    ///
    /// `get_texture` is called with each texture name in the level's legend.
    pub fn new(
        level: &Level,
        sky: Arc<PixelArt>,
        mut get_texture: impl FnMut(&str) -> Arc<Texture>,
    ) -> Self {
        let resolve_textures = |tile: &Tile| TileTextures {
            side: get_texture(&tile.side_texture),
            floor: get_texture(&tile.floor_texture),
            ceiling: get_texture(&tile.ceiling_texture),
            grate: tile.grate_texture.as_deref().map(&mut get_texture),
            panel: tile.panel_texture.as_deref().map(&mut get_texture),
        };
        let heights = level
            .legend()
            .iter()
            .flat_map(|tile| [tile.floor, tile.height, column::compute_roof_height(tile)]);
        Self {
            tile_textures: level.legend().iter().map(resolve_textures).collect(),
            sky,
            max_height: heights.filter(|height| height.is_finite()).fold(f32::MIN, f32::max),
            row_depths: Vec::new(),
            appearance_classes: [0; _],
            shade_cache: default(),
        }
    }

    /// Renders `level` from `view`, lit by `lights`, overwriting every sample and depth of
    /// `picture`.
    ///
    /// # Panics
    ///
    /// May panic if `level` has a longer legend than the level passed to [`Raycaster::new`].
    pub fn draw(
        &mut self,
        picture: &mut Picture,
        level: &Level,
        lights: &LightMap,
        view: &Viewpoint,
    ) {
        let projection = ShearedProjection::new(view, picture.size());
        let compute_row_depth = |row| {
            projection.focal_length
                / (row as f32 + 0.5 - projection.vanishing_point.y).abs().max(0.01)
        };
        self.row_depths.clear();
        self.row_depths.extend((0..picture.size().y as usize + LANE_COUNT).map(compute_row_depth));
        self.appearance_classes =
            column::compute_appearance_classes(level.tiles(), &self.tile_textures);
        let mut shade_cache = std::mem::take(&mut self.shade_cache);
        let context = FrameContext { raycaster: self, level, lights, projection };
        draw_columns(&context, &mut shade_cache, picture);
        self.shade_cache = shade_cache;
    }
}

#[apply(vectorised)]
fn draw_columns<S: Simd>(
    simd: S,
    context: &FrameContext,
    shade_cache: &mut RowShadeCache,
    picture: &mut Picture,
) {
    let scratch = &mut vec![[0; _]; (picture.size().y as usize).div_ceil(LANE_COUNT)];
    let grate_hits = &mut Vec::new();
    for x in 0..picture.size().x as usize {
        let (samples, depths) = picture.column_mut(x);
        shade_cache.begin_column(context, x, samples.len());
        let mut renderer = ColumnRenderer {
            simd,
            context,
            ray_direction: context.projection.compute_ray_direction(x as f32 + 0.5),
            shade_cache,
            unpainted_rows: 0..samples.len(),
            samples,
            depths,
            scratch,
            grate_hits,
        };
        column::render_column(&mut renderer);
        renderer.draw_grates();
    }
}
