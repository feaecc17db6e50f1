//! Axis-aligned boxes in integer block coordinates.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// An axis-aligned box of blocks with inclusive bounds. It is empty if `min > max` on any axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// The minimum block position, inclusive.
    pub min: IVec3,
    /// The maximum block position, inclusive.
    pub max: IVec3,
}

impl Region {
    /// Creates a region from two opposite corners, in either order.
    pub fn from_corners(first: IVec3, second: IVec3) -> Self {
        Self { min: first.min(second), max: first.max(second) }
    }

    /// Creates a region that contains only the block at `position`.
    pub fn at(position: IVec3) -> Self {
        Self::from_corners(position, position)
    }

    /// Creates the region of the blocks that the bounding box from `min` to `max` overlaps.
    pub fn from_aabb(min: Vec3, max: Vec3) -> Self {
        Self { min: min.floor().as_ivec3(), max: max.ceil().as_ivec3() - 1 }
    }

    /// Returns the length of the region on each axis, in blocks.
    pub fn size(self) -> IVec3 {
        (self.max - self.min + 1).max(IVec3::ZERO)
    }

    /// Returns the number of block positions in the region.
    pub fn volume(self) -> u64 {
        self.size().as_u64vec3().element_product()
    }

    /// Returns the intersection of this region and `other`, which can be empty.
    pub fn compute_intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// Returns whether `position` is inside the region.
    pub fn contains_position(self, position: IVec3) -> bool {
        self.min.cmple(position).all() && position.cmple(self.max).all()
    }

    /// Creates a region from its minimum corner `min` and its `size` in blocks.
    pub fn from_min_size(min: IVec3, size: IVec3) -> Self {
        Self { min, max: min + size - 1 }
    }

    /// Returns the smallest region that contains both this region and `other`.
    pub fn compute_union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Returns the region expanded by `margin` blocks on every side.
    pub fn grown(self, margin: i32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Returns one of the region's eight outer vertices. Bits 0, 1 and 2 of `index` select the
    /// maximum x, y and z respectively.
    pub fn corner(self, index: usize) -> Vec3 {
        let is_max = BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0);
        IVec3::select(is_max, self.max + 1, self.min).as_vec3()
    }

    /// Iterates over the first position of each row. Rows are parallel to the x axis.
    pub fn iter_row_starts(self) -> impl Iterator<Item = IVec3> {
        Self { max: self.max.with_x(self.min.x), ..self }.positions()
    }

    /// Iterates over every position in the region, with x varying fastest and y slowest.
    pub fn positions(self) -> impl Iterator<Item = IVec3> {
        let Self { min, max } = self;
        (min.y..max.y + 1).flat_map(move |y| {
            (min.z..max.z + 1)
                .flat_map(move |z| (min.x..max.x + 1).map(move |x| IVec3::new(x, y, z)))
        })
    }
}
