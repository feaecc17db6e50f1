//! Import and export of MagicaVoxel `.vox` models.
//!
//! MagicaVoxel is z-up, so its `(x, y, z)` maps to `(x, z, -y)` in world coordinates.

mod chunks;
mod palette;
mod read;
mod scene;
mod write;

use std::io::{BufRead, Read};

pub use read::read_vox;
pub use write::{check_vox_size, write_vox};

use crate::storage::{Diagnostic, FileKind};

/// The [`FileKind`] of `.vox` files, which validates the signature and the version.
pub struct VoxFileKind;

impl FileKind for VoxFileKind {
    fn validate_content(&self, content: &mut dyn BufRead) -> Result<(), Diagnostic> {
        /// The format version that MagicaVoxel has written since release 0.99.7.
        const MAX_VERSION: u32 = 200;
        let mut prefix = Vec::new();
        content.take(8).read_to_end(&mut prefix).map_err(Diagnostic::new)?;
        match chunks::parse_version(&prefix)? {
            ..=MAX_VERSION => Ok(()),
            version => Err(Diagnostic::new(format!("unsupported .vox version {version}"))),
        }
    }
}
