//! The data model of grid levels and block worlds, with their collision and search algorithms.
//!
//! - A [`Level`] is a 2D grid of [`Tile`]s with floor and ceiling heights. [`Body`] moves through
//!   it, [`GridRay`] traces it, [`Level::find_route`] searches it, and
//!   [`Level::check_solvability`] proves whether its exit is reachable.
//! - [`Voxels`] is a 3D world of [`Block`]s. [`VoxelEdit`] changes it reversibly, and
//!   [`VoxelSlice`] has its ray casts and collision.
//!
//! Both use Bevy's axes: x is east, y is up and z is south. Level cell `(x, y)` is at world
//! position `(x, z)`.
//!
//! Thing and weapon kinds are defined here because level files and the solver refer to things, and
//! because [`world::ThingKind`](ThingKind) and [`world::WeaponKind`](WeaponKind) are stable paths.
//!
//! ```
//! use bevy::math::IVec3;
//! use glyphdelve::world::{Material, Region, VoxelEdit, Voxels};
//!
//! let mut voxels = Voxels::default();
//! let brick = voxels.block_of(Material::Textured("brick".to_owned()));
//! let wall = Region::from_min_size(IVec3::ZERO, IVec3::new(4, 3, 1));
//!
//! let undo = VoxelEdit::from_fill(wall, brick)?.apply_to_voxels(&mut voxels)?;
//! assert_eq!(voxels.block_count(), 12);
//!
//! undo.apply_to_voxels(&mut voxels)?;
//! assert_eq!(voxels.block_count(), 0);
//! # Ok::<(), glyphdelve::world::VoxelLimitError>(())
//! ```

mod blocks;
mod grid;
mod kinds;

pub use blocks::{
    Block, BlockHit, BlockKind, BlockKinds, Material, Region, VoxelEdit, VoxelLimitError,
    VoxelSlice, Voxels, generate_platform, generate_terrain,
};
pub(crate) use blocks::{CHUNK_SIZE, Chunk, MaterialProperties, ModelPalette};
pub use grid::{
    Body, CARDINAL_DIRECTIONS, Difficulty, DoorType, GridRay, KeyColour, KeyColourSet, Level,
    LevelAtmosphere, LevelChanges, LightSource, Mechanism, MechanismEvent, Objective,
    ObjectiveKind, Obstruction, PartialPath, Route, SetCellError, Solvability, SolverEntity,
    TeleportTarget, Tile, TileTriggers,
};
pub use kinds::{
    things::{BossPhase, EnemyAttack, EnemyKind, Pickup, Thing, ThingKind, ThingKinds},
    upgrade::{Perk, Upgrade},
    weapons::{AmmoKind, AmmoKinds, WeaponKind, WeaponKinds},
};
