//! Block worlds: chunked storage, edits, collision and generation.

mod chunk;
mod collision;
mod edit;
mod generate;
mod kinds;
mod material;
mod model_palette;
mod region;
mod voxels;

pub use chunk::{CHUNK_SIZE, Chunk};
pub use collision::{BlockHit, VoxelSlice};
pub use edit::VoxelEdit;
pub use generate::{generate_platform, generate_terrain};
pub use kinds::{BlockKind, BlockKinds};
pub use material::{Block, Material};
pub use model_palette::{MaterialProperties, ModelPalette};
pub use region::Region;
pub use voxels::{VoxelLimitError, Voxels};
