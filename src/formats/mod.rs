//! Parsers and serialisers for levels, block worlds and art.
//!
//! | Format | Read | Write |
//! |---|---|---|
//! | Native level text | [`LevelReader`] | [`LevelText`] |
//! | External mazes: text grids, CSV, PNG, Moving AI, cub3D, so_long | [`LevelReader`] | |
//! | `.world` block worlds | [`SavedWorld::from_source`] | [`SavedWorld::to_bytes`] |
//! | MagicaVoxel `.vox` models | [`read_vox`] | [`write_vox`] |
//! | Text art and PNG art | [`Gallery`] | |
//!
//! Parsers take a [`Source`](crate::storage::Source), and serialisers return bytes. The file I/O is
//! in [`storage`](crate::storage).
//!
//! # Examples
//!
//! ```
//! use glyphdelve::{formats::LevelReader, prelude::*, storage::Source, world::ThingKinds};
//!
//! let things = ThingKinds::default();
//! let gallery = Gallery::new_empty();
//! let reader = LevelReader { things: &things, gallery: &gallery };
//!
//! let level = reader.read(&Source::named("hall.txt", "#####\n#@.>#\n#####\n"), default())?;
//! assert_eq!(level.start, IVec2::new(1, 1));
//! assert_eq!(level.exits, [IVec2::new(3, 1)]);
//! # Ok::<(), glyphdelve::storage::FileError>(())
//! ```

mod art;
mod format_detection;
mod gallery;
mod header;
mod level;
mod vox;
mod world;

pub(crate) use gallery::ArtCategory;
pub use gallery::Gallery;
pub use level::{
    EndpointOverrides, LEVEL_EXTENSIONS, LevelFileKind, LevelReader, LevelText, StandardSymbol,
    TextSplice, classify_standard_symbol,
};
pub(crate) use level::{GridSymbols, format_moving_ai_map};
pub use vox::{VoxFileKind, check_vox_size, read_vox, write_vox};
pub use world::{SavedPose, SavedWorld, WorldHeader};
