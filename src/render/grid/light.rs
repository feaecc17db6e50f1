//! Coloured lighting, stored at the cell corners around the camera and interpolated bilinearly.

use bevy::prelude::*;

use crate::{
    canvas::{
        Rgb,
        lanes::{pack_rgb, round_to_u32, select_max_f32, select_min_f32, unpack_rgb},
    },
    world::{GridRay, Level, LightSource},
};

/// The width and height of a [`LightMap`], in cell corners.
const MAP_SIZE: usize = 64;
/// The intensity at the centre of a light. An intensity of 1 leaves a texel's colour unchanged.
const PEAK_INTENSITY: f32 = 1.15;
/// The stored channel value that represents an intensity of 1.
const PACKED_INTENSITY_SCALE: f32 = 128.0;

/// The precomputed intensity of one point light at each cell corner that it illuminates.
///
/// Walls and doors cast shadows. [`LightMap::add_light`] adds a patch to a frame's lighting.
#[derive(Clone, Debug)]
pub struct LightPatch(Vec<(IVec2, f32)>);

impl LightPatch {
    /// Computes the patch of a light at `centre`, in the xz plane of `level`.
    ///
    /// The intensity is 0 at `radius`, which is in cells and is clamped to the maximum radius of a
    /// level's lights.
    pub fn new(level: &Level, centre: Vec2, radius: f32) -> Self {
        let radius = radius.min(LightSource::MAX_RADIUS);
        let min = (centre - radius).ceil().as_ivec2();
        let max = (centre + radius).floor().as_ivec2();
        let corners = (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| IVec2::new(x, y)));
        let lit_corners = corners.filter_map(|corner| {
            let offset = corner.as_vec2() - centre;
            let falloff = 1.0 - offset.length() / radius;
            let intensity = PEAK_INTENSITY * falloff * (0.4 + 0.6 * falloff);
            let is_lit = falloff > 0.0 && has_line_of_sight(level, centre, offset);
            is_lit.then_some((corner, intensity))
        });
        Self(lit_corners.collect())
    }
}

/// Returns whether the segment from `origin` to `origin + offset` enters no wall or door cell.
fn has_line_of_sight(level: &Level, origin: Vec2, offset: Vec2) -> bool {
    let mut ray = GridRay::new(origin, offset);
    loop {
        ray.advance_to_next_cell();
        // Exclude the endpoint, because it can be the corner of a wall cell.
        if ray.distance > 0.999 {
            return true;
        }
        let tile = level.tile(ray.cell);
        if tile.solid || tile.door.is_some() {
            return false;
        }
    }
}

/// A 64x64 grid of RGB light intensities, centred on the camera.
///
/// The size is fixed, so the cost per frame is independent of the level size.
pub struct LightMap {
    origin: IVec2,
    /// The light at each cell corner, in row-major order, scaled by [`PACKED_INTENSITY_SCALE`].
    corners: Box<[Rgb; MAP_SIZE * MAP_SIZE]>,
}

impl Default for LightMap {
    fn default() -> Self {
        Self { origin: IVec2::ZERO, corners: Box::new([pack_light(Vec3A::ONE); _]) }
    }
}

fn pack_light(light: Vec3A) -> Rgb {
    pack_rgb((light * PACKED_INTENSITY_SCALE).clamp(Vec3A::ZERO, Vec3A::splat(255.0)).into())
}

impl LightMap {
    /// The distance from the centre of the map to its edge, in cells. Light beyond it is ignored.
    pub const HALF_EXTENT: f32 = MAP_SIZE as f32 / 2.0;

    /// Centres the map on the xz position `centre`, and sets every corner to the RGB intensity
    /// `ambient`.
    pub fn reset(&mut self, centre: Vec2, ambient: Vec3A) {
        self.origin = centre.as_ivec2() - MAP_SIZE as i32 / 2;
        self.corners.fill(pack_light(ambient));
    }

    /// Adds `patch` to the map, multiplied by `colour`, whose channels are 1 at full intensity.
    pub fn add_light(&mut self, patch: &LightPatch, colour: Vec3A) {
        for &(corner, intensity) in &patch.0 {
            let position = (corner - self.origin).as_uvec2().as_usizevec2();
            // The border keeps the ambient value, because out-of-bounds lookups are clamped to it.
            if position.min_element() >= 2 && position.max_element() < MAP_SIZE - 2 {
                let packed = &mut self.corners[position.y * MAP_SIZE + position.x];
                let light = Vec3A::from(unpack_rgb(*packed)) / PACKED_INTENSITY_SCALE;
                *packed = pack_light(light + colour * intensity);
            }
        }
    }

    /// Returns the interpolated RGB light at the xz position `point`, where 1 is full intensity.
    pub fn sample_light(&self, point: Vec2) -> Vec3 {
        self.as_view().sample_light(point)
    }

    #[inline(always)]
    pub(super) fn as_view(&self) -> LightMapView<'_> {
        LightMapView { origin: self.origin.as_vec2(), corners: &self.corners }
    }
}

/// A copyable, read-only view of a [`LightMap`] for per-sample loops.
#[derive(Clone, Copy)]
pub(super) struct LightMapView<'a> {
    origin: Vec2,
    corners: &'a [Rgb; MAP_SIZE * MAP_SIZE],
}

impl LightMapView<'_> {
    #[inline(always)]
    pub fn sample_light(self, point: Vec2) -> Vec3 {
        // Clamps `coordinate` to the map, and converts it to units of 1/256 cell.
        let to_fixed_point = |coordinate: f32| {
            round_to_u32(
                select_min_f32(select_max_f32(coordinate, 0.0), MAP_SIZE as f32 - 2.0) * 256.0,
            )
        };
        let x = to_fixed_point(point.x - self.origin.x);
        let y = to_fixed_point(point.y - self.origin.y);
        let get_corner = |offset: u32| {
            let index = y / 256 * MAP_SIZE as u32 + x / 256 + offset;
            self.corners[(index % (MAP_SIZE * MAP_SIZE) as u32) as usize]
        };
        let interpolate_row =
            |offset: u32| get_corner(offset).mix_fixed_point(get_corner(offset + 1), x % 256);
        let light = interpolate_row(0).mix_fixed_point(interpolate_row(MAP_SIZE as u32), y % 256);
        unpack_rgb(light) / PACKED_INTENSITY_SCALE
    }
}
