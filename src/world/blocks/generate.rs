//! Generators for new block worlds: a flat platform with a gatehouse, and seeded terrain.

use bevy::prelude::*;
use fastnoise_lite::{FastNoiseLite, FractalType};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::{Block, Material, Region, VoxelLimitError, Voxels};

/// The centre of a generated world, at ground level.
const ORIGIN: IVec3 = IVec3::new(512, 32, 512);
// Half of the side length of each world, in blocks.
const PLATFORM_HALF_EXTENT: i32 = 48;
const TERRAIN_HALF_EXTENT: i32 = 128;
// Heights relative to `ORIGIN`, in blocks.
const SEA_LEVEL: i32 = -5;
const MIN_ROCK_HEIGHT: i32 = 13;
const MIN_SNOW_HEIGHT: i32 = 18;

/// Builds a world from positions that are relative to [`ORIGIN`].
#[derive(Default)]
struct VoxelsBuilder(Voxels);

impl VoxelsBuilder {
    fn register_block(&mut self, name: &str) -> Block {
        self.0.block_of(Material::Textured(name.to_owned()))
    }

    fn fill_box(
        &mut self,
        corner: impl Into<IVec3>,
        opposite_corner: impl Into<IVec3>,
        block: Block,
    ) -> Result<(), VoxelLimitError> {
        let region = Region::from_corners(ORIGIN + corner.into(), ORIGIN + opposite_corner.into());
        self.0.replace_blocks(region, |_| block)
    }

    fn add_tree(&mut self, base: IVec3, height: i32) -> Result<(), VoxelLimitError> {
        let log = self.register_block("log");
        let leaves = self.register_block("leaves");
        let top = base + IVec3::Y * height;
        self.fill_box(top - IVec3::new(2, 1, 1), top + IVec3::new(2, 0, 1), leaves)?;
        self.fill_box(top - IVec3::new(1, 1, 2), top + IVec3::new(1, 0, 2), leaves)?;
        self.fill_box(top - IVec3::new(1, 0, 1), top + IVec3::ONE, leaves)?;
        self.fill_box(top, top + IVec3::Y * 2, leaves)?;
        self.fill_box(base, top, log)
    }
}

/// Generates a flat platform with a gatehouse. Returns the world and a start position west of the
/// gatehouse.
///
/// # Errors
///
/// Propagates the error of [`Voxels::replace_blocks`]. The platform is within its limits.
pub fn generate_platform() -> Result<(Voxels, Vec3), VoxelLimitError> {
    let mut builder = VoxelsBuilder::default();
    let [grass, tile, brick, stone, planks, gold, water] =
        ["grass", "tile", "brick", "stone", "planks", "gold", "water"]
            .map(|name| builder.register_block(name));
    let extent = PLATFORM_HALF_EXTENT;
    builder.fill_box([-extent, 0, -extent], [extent - 1, 0, extent - 1], grass)?;
    builder.fill_box([-extent, 0, -1], [extent - 1, 0, 1], tile)?;
    builder.fill_box([-2, 0, 4], [1, 0, 8], water)?;
    builder.fill_box([6, 1, -3], [8, 4, 3], brick)?;
    builder.fill_box([5, 5, -3], [9, 5, 3], planks)?;
    builder.fill_box([6, 1, -1], [8, 3, 1], Block::AIR)?;
    for z in [-4, 4] {
        builder.fill_box([5, 1, z - 1], [7, 6, z + 1], stone)?;
        builder.fill_box([6, 7, z], [6, 7, z], gold)?;
    }
    for (x, z) in [(3, -9), (12, 10), (20, -13), (-8, 12)] {
        builder.add_tree(IVec3::new(x, 1, z), 4)?;
    }
    Ok((builder.0, ORIGIN.as_vec3() + Vec3::new(-11.5, 4.0, 0.5)))
}

/// Generates hills, lakes and trees from `seed`. Returns the world and a start position above the
/// terrain.
///
/// # Errors
///
/// Propagates the error of [`Voxels::replace_blocks`]. The terrain is within its limits.
pub fn generate_terrain(seed: u64) -> Result<(Voxels, Vec3), VoxelLimitError> {
    let mut rng = Pcg32::seed_from_u64(seed);
    let mut noise = FastNoiseLite::with_seed(rng.random());
    noise.set_fractal_type(Some(FractalType::FBm));
    noise.set_fractal_octaves(Some(4));
    noise.set_frequency(Some(0.007));
    let sample_height = |x: i32, z: i32| {
        let sample = noise.get_noise_2d(x as f32, z as f32);
        (sample * 17.0 + sample.max(0.0) * sample * 22.0).floor() as i32
    };

    let mut builder = VoxelsBuilder::default();
    let [grass, dirt, stone, sand, snow, water] =
        ["grass", "dirt", "stone", "sand", "snow", "water"]
            .map(|name| builder.register_block(name));
    let mut trees = Vec::new();
    for z in -TERRAIN_HALF_EXTENT..TERRAIN_HALF_EXTENT {
        for x in -TERRAIN_HALF_EXTENT..TERRAIN_HALF_EXTENT {
            let height = sample_height(x, z);
            let (surface, subsurface) = match height {
                ..SEA_LEVEL => (water, sand),
                SEA_LEVEL => (sand, sand),
                MIN_SNOW_HEIGHT.. => (snow, stone),
                MIN_ROCK_HEIGHT.. => (stone, stone),
                _ => (grass, dirt),
            };
            let height = height.max(SEA_LEVEL);
            builder.fill_box([x, SEA_LEVEL - 6, z], [x, height - 3, z], stone)?;
            builder.fill_box([x, height - 2, z], [x, height - 1, z], subsurface)?;
            builder.fill_box([x, height, z], [x, height, z], surface)?;
            if surface == grass && x.abs().max(z.abs()) > 6 && rng.random_ratio(1, 170) {
                trees.push((IVec3::new(x, height + 1, z), rng.random_range(3..=5)));
            }
        }
    }
    trees.into_iter().try_for_each(|(base, height)| builder.add_tree(base, height))?;
    let max_start_height = (0..8).map(|x| sample_height(x, 0)).fold(SEA_LEVEL, i32::max);
    Ok((builder.0, ORIGIN.as_vec3() + Vec3::new(0.5, max_start_height as f32 + 6.0, 0.5)))
}
