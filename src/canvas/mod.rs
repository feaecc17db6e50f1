//! The two frame buffers: a [`Picture`] of colour samples and a [`Screen`] of character cells.
//!
//! A mode renders its world into the [`Picture`], which has 2x4 [`PackedSample`]s per cell. Each sample
//! has a colour and a [`Surface`] class. [`draw_glyphs`] converts the samples to [`ScreenCell`]s in one
//! of the [`Style`]s. The HUD and the menus then write text directly to the [`Screen`], and a front
//! end displays it. [`PixelArt`] holds the source pixels of sprites and textures.
//!
//! # Examples
//!
//! ```
//! use bevy::math::{IVec2, UVec2};
//! use glyphdelve::canvas::{GlyphSet, Picture, Rgb, Screen, Style, Surface, draw_glyphs};
//!
//! let size = UVec2::new(4, 1);
//! let mut picture = Picture::new(size);
//! picture.fill(picture.area(), Rgb(0xff8800).on(Surface::Figure));
//!
//! let mut screen = Screen::new(size);
//! draw_glyphs(&picture, Style::Ascii, GlyphSet::Octants, &mut screen);
//! screen.print(IVec2::ZERO, "Hi", Rgb::WHITE, Rgb::BLACK);
//! assert_eq!(screen.text(), "Hi██\n");
//! ```

mod art;
mod colour;
pub(crate) mod font;
mod glyph_set;
mod glyphs;
pub(crate) mod lanes;
mod material_glyph;
mod mosaic;
mod palette;
mod picture;
mod sample;
mod screen;

pub use art::{ArtFrame, PixelArt};
pub use colour::{ParseColourError, Rgb};
pub(crate) use font::is_drawable;
pub use glyph_set::GlyphSet;
pub(crate) use glyph_set::replace_non_ascii_glyphs;
pub(crate) use glyphs::strip_colour;
pub use glyphs::{Style, draw_glyphs};
pub use lanes::run_with_baseline_simd;
pub(crate) use material_glyph::{GlyphConfig, MaterialGlyph, hash_to_byte};
pub use palette::ColourDepth;
pub(crate) use palette::TerminalPalette;
pub use picture::Picture;
pub use sample::{PackedSample, Surface};
pub use screen::{Screen, ScreenCell};
