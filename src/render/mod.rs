//! Two software 3D renderers, which draw a world into a [`Picture`](crate::canvas::Picture).
//!
//! - [`Raycaster`] renders a grid [`Level`](crate::world::Level) lit by a [`LightMap`].
//!   [`Billboard`], [`Letter`] and [`WallText`] are then drawn over it with a depth test.
//! - [`BlockRenderer`] rasterises [`Voxels`](crate::world::Voxels), with shadows and glass.
//!
//! Both take their camera from a [`Viewpoint`] and sample [`Texture`]s. Neither depends on the ECS.
//!
//! # Examples
//!
//! Render one block, four blocks east of the camera:
//!
//! ```
//! use std::sync::Arc;
//!
//! use glyphdelve::{
//!     canvas::PixelArt,
//!     prelude::*,
//!     render::{BlockMaterial, BlockRenderer, Texture, Viewpoint},
//!     world::{Block, Region, Voxels},
//! };
//!
//! let mut voxels = Voxels::default();
//! let position = IVec3::new(4, 0, 0);
//! voxels.replace_blocks(Region::from_corners(position, position), |_| Block(1)).unwrap();
//!
//! let art = PixelArt::from_fn(UVec2::ONE, 1, |_, _, _| Rgb::WHITE.on(Surface::Wall));
//! let texture = Arc::new(Texture::new(&art));
//! let material =
//!     BlockMaterial { top_texture: texture.clone(), side_texture: texture, tint: Rgb(0xff8800) };
//! let mut renderer = BlockRenderer::new(&[material], 100.0);
//!
//! let view = Viewpoint { position: Vec3::splat(0.5), field_of_view: 90.0, ..default() };
//! let mut picture = Picture::new(UVec2::new(40, 12));
//! renderer.draw_voxels(&mut picture, &voxels, &view);
//!
//! let (_, depth) = picture.get(picture.size() / 2).unwrap();
//! assert!((depth - 3.5).abs() < 0.01);
//! ```

mod blocks;
mod column_span;
mod grid;
mod texture;
mod viewpoint;

pub use blocks::{BlockMaterial, BlockRenderer};
pub use grid::{Billboard, Letter, LightMap, LightPatch, Raycaster, WallText};
pub use texture::Texture;
pub use viewpoint::Viewpoint;
