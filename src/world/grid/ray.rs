//! Ray traversal of the grid, used for rendering, lighting, line of sight and shots.

use bevy::prelude::*;

use super::{Level, Tile};

/// A 2D ray that advances from one cell boundary to the next (a digital differential analyser).
#[derive(Clone)]
pub struct GridRay {
    /// The cell that the ray is currently in.
    pub cell: IVec2,
    /// The distance at which the ray entered `cell`, as a multiple of its direction vector.
    pub distance: f32,
    /// Whether the ray entered `cell` through its east or west side.
    pub crossed_x: bool,
    step: IVec2,
    /// The distance from the origin to the next cell boundary, on each axis.
    boundary_distances: Vec2,
    /// The distance between consecutive cell boundaries, on each axis.
    boundary_spacing: Vec2,
}

impl GridRay {
    /// Creates a ray in the cell that contains `origin`. `direction` need not be normalised.
    #[inline(always)]
    pub fn new(origin: Vec2, direction: Vec2) -> Self {
        let is_negative = direction.cmplt(Vec2::ZERO);
        let boundary_spacing = direction.max(-direction).max(Vec2::splat(1e-20)).recip();
        // Avoid `Vec2::floor`, which is a slow function call under Bevy's `libm` feature.
        let cell_min = Vec2::new(origin.x.floor(), origin.y.floor());
        let offset = origin - cell_min;
        Self {
            cell: cell_min.as_ivec2(),
            distance: 0.0,
            crossed_x: false,
            step: IVec2::select(is_negative, IVec2::NEG_ONE, IVec2::ONE),
            boundary_distances: Vec2::select(is_negative, offset, 1.0 - offset) * boundary_spacing,
            boundary_spacing,
        }
    }

    /// Advances the ray into the next cell.
    #[inline(always)]
    pub fn advance_to_next_cell(&mut self) {
        self.crossed_x = self.boundary_distances.x < self.boundary_distances.y;
        if self.crossed_x {
            self.distance = self.boundary_distances.x;
            self.cell.x += self.step.x;
            self.boundary_distances.x += self.boundary_spacing.x;
        } else {
            self.distance = self.boundary_distances.y;
            self.cell.y += self.step.y;
            self.boundary_distances.y += self.boundary_spacing.y;
        }
    }

    /// Returns the distance at which the ray leaves `cell`, in the unit of `distance`.
    #[inline(always)]
    pub fn exit_distance(&self) -> f32 {
        self.boundary_distances.min_element()
    }
}

impl Level {
    /// Returns the fraction of the segment from `start` to `end` that precedes the first
    /// obstruction, or 1 if the segment is unobstructed.
    pub fn trace_segment(&self, start: Vec3, end: Vec3) -> f32 {
        trace_segment_through_tiles(start, end, |cell| {
            (!self.is_opaque(cell)).then(|| self.tile(cell))
        })
    }

    /// Returns whether the segment from `start` to `end` is unobstructed.
    pub fn has_line_of_sight(&self, start: Vec3, end: Vec3) -> bool {
        self.trace_segment(start, end) >= 1.0
    }
}

/// Implements [`Level::trace_segment`]. `get_transparent_tile` returns the tile of a cell, or
/// `None` if the cell is opaque.
pub(super) fn trace_segment_through_tiles<'a>(
    start: Vec3,
    end: Vec3,
    get_transparent_tile: impl Fn(IVec2) -> Option<&'a Tile>,
) -> f32 {
    let mut ray = GridRay::new(start.xz(), (end - start).xz());
    while ray.distance < 1.0 {
        let tile = get_transparent_tile(ray.cell);
        let is_unobstructed = tile.is_some_and(|tile| {
            let is_in_height_range = |fraction: f32| {
                (tile.floor..=tile.ceiling).contains(&start.y.lerp(end.y, fraction))
            };
            is_in_height_range(ray.distance) && is_in_height_range(ray.exit_distance().min(1.0))
        });
        if !is_unobstructed {
            return ray.distance;
        }
        if let Some(distance) = tile.and_then(|tile| intersect_obstacle(start, end, ray.cell, tile))
        {
            return distance;
        }
        ray.advance_to_next_cell();
    }
    1.0
}

/// The radius, in cells, of the vertical cylinder that represents an obstacle in ray tests.
const OBSTACLE_RADIUS: f32 = 0.3;

/// Returns the fraction of the segment from `start` to `end` at which it enters the obstacle that
/// `tile` has in `cell`. Returns `None` if there is no obstacle or the segment misses it.
fn intersect_obstacle(start: Vec3, end: Vec3, cell: IVec2, tile: &Tile) -> Option<f32> {
    let obstacle = tile.thing.as_ref().filter(|kind| kind.is_obstacle)?;
    let centre = cell.as_vec2() + 0.5;
    // An obstacle does not block a segment that starts or ends at the obstacle itself.
    if [start, end].iter().any(|point| point.xz().distance(centre) < OBSTACLE_RADIUS / 2.0) {
        return None;
    }
    let direction = (end - start).xz();
    let nearest_fraction = (centre - start.xz()).dot(direction) / direction.length_squared();
    let distance_squared = (start.xz() + direction * nearest_fraction).distance_squared(centre);
    let half_chord = ((OBSTACLE_RADIUS * OBSTACLE_RADIUS - distance_squared)
        / direction.length_squared())
    .sqrt();
    // A miss or a vertical segment produces NaN, which fails the range test.
    let entry_fraction =
        Some(nearest_fraction - half_chord).filter(|fraction| (0.0..1.0).contains(fraction))?;
    (start.y.lerp(end.y, entry_fraction) <= tile.floor + obstacle.height).then_some(entry_fraction)
}
