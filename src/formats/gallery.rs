//! The registry of textures, sprites and skies.

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use bevy::{platform::collections::HashMap, prelude::*};

use super::art;
use crate::{
    canvas::{PixelArt, Rgb, Surface},
    storage::{Diagnostic, FileError, Source},
};

/// The registry of all [`PixelArt`], keyed by name: textures, sprites and skies.
///
/// It contains the built-in art, and the art from plugins, enabled packs and the home directory.
#[derive(Resource, Clone)]
pub struct Gallery {
    general_art: ArtMap,
    /// Skies have a separate namespace, so `ember` can be both a sky and a projectile.
    skies: ArtMap,
    /// The error of each PNG that failed to load, keyed by art name.
    load_errors: HashMap<String, FileError>,
    /// The magenta chequerboard that is returned for an unknown name or for invalid art.
    placeholder: Arc<PixelArt>,
}

type ArtMap = HashMap<String, StoredArt>;

#[derive(Clone)]
enum StoredArt {
    Loaded(Arc<PixelArt>),
    /// Trusted text art, which is parsed on first access.
    Lazy(Source, Arc<OnceLock<Arc<PixelArt>>>),
}

impl StoredArt {
    fn from_art(name: &str, art: PixelArt) -> Self {
        Self::Loaded(Arc::new(art.with_name(name)))
    }

    /// Returns whether this is built-in art from a directory other than `art/maze`.
    fn is_non_maze_builtin(&self) -> bool {
        matches!(self, Self::Lazy(file, _)
            if file.path.starts_with("art") && !file.path.starts_with("art/maze"))
    }
}

/// The minimum ratio of width to height at which art with an ambiguous name is treated as a sky.
const MIN_SKY_ASPECT_RATIO: u32 = 2;

/// The two namespaces of a [`Gallery`].
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ArtCategory {
    General,
    Sky,
}

impl Gallery {
    /// Creates a gallery that contains no art.
    pub fn new_empty() -> Self {
        let sample_chequerboard = |_, x, y| Rgb(0xff_00ff * ((x + y) % 2)).on(Surface::Figure);
        let placeholder = Arc::new(PixelArt::from_fn(UVec2::splat(4), 1, sample_chequerboard));
        Self { general_art: default(), skies: default(), load_errors: default(), placeholder }
    }

    /// Returns whether `category` contains `name`, with no fallback to the other category.
    pub(crate) fn has_entry(&self, category: ArtCategory, name: &str) -> bool {
        match category {
            ArtCategory::General => self.general_art.contains_key(name),
            ArtCategory::Sky => self.skies.contains_key(name),
        }
    }

    /// Inserts the PNG or text art in `file` as `name`. If `is_trusted`, text is parsed lazily.
    ///
    /// For invalid art, returns the error and inserts a placeholder, so that references to `name`
    /// cause no further errors.
    pub(crate) fn insert_file(
        &mut self,
        category: ArtCategory,
        name: &str,
        file: &Source,
        is_trusted: bool,
    ) -> Result<(), Diagnostic> {
        let is_sky = category == ArtCategory::Sky;
        let entry = if file.has_extension("png") {
            let old_art = if is_sky { self.sky(name) } else { self.get(name) };
            let (_, frame_count) = parse_png_file_name(file);
            art::decode_png(&file.bytes, frame_count).map(|art| {
                StoredArt::from_art(name, art.with_glyph_config(old_art.glyph_config().clone()))
            })
        } else if is_trusted {
            Ok(StoredArt::Lazy(file.clone(), default()))
        } else {
            parse_text_art(file).map(|art| StoredArt::from_art(name, art))
        };
        let placeholder = StoredArt::Loaded(self.placeholder.clone());
        let entries = if is_sky { &mut self.skies } else { &mut self.general_art };
        entries.insert(name.to_owned(), entry.clone().unwrap_or(placeholder));
        entry.map(drop)
    }

    /// Returns whether a texture, a sprite or a sky is registered as `name`.
    pub fn contains_art(&self, name: &str) -> bool {
        self.general_art.contains_key(name) || self.skies.contains_key(name)
    }

    /// Returns the art registered as `name`, or a magenta chequerboard if there is none.
    pub fn get(&self, name: &str) -> &Arc<PixelArt> {
        self.load_art(name, self.general_art.get(name).or(self.skies.get(name)))
    }

    /// Returns the texture for `name`, which is either an art name or a hexadecimal colour.
    ///
    /// A colour such as `#5a4628` produces the `block_plain` texture, tinted with that colour.
    pub fn resolve_texture(&self, name: &str) -> Arc<PixelArt> {
        let Ok(tint) = name.parse::<Rgb>() else { return self.get(name).clone() };
        let base_texture = self.get("block_plain");
        let tint_pixel = |_, x, y| {
            let pixel = base_texture.frame(0).column(x)[y as usize];
            pixel.with_colour(Rgb::from_vec(pixel.colour().to_vec() * tint.to_vec()))
        };
        Arc::new(
            PixelArt::from_fn(base_texture.frame(0).size, 1, tint_pixel)
                .with_glyph_config(base_texture.glyph_config().clone()),
        )
    }

    /// Returns the sorted names of the built-in maze textures and of all custom art except skies.
    pub fn list_texture_names(&self) -> Vec<&str> {
        let textures = self.general_art.iter().filter(|(_, entry)| !entry.is_non_maze_builtin());
        collect_sorted_names(textures.map(|(name, _)| name))
    }

    /// Returns the sorted names of all skies.
    pub fn list_sky_names(&self) -> Vec<&str> {
        collect_sorted_names(self.skies.keys())
    }

    /// Returns the sky registered as `name`. Falls back to [`Gallery::get`] if there is none.
    pub fn sky(&self, name: &str) -> &Arc<PixelArt> {
        self.load_art(name, self.skies.get(name).or(self.general_art.get(name)))
    }

    fn load_art<'a>(&'a self, name: &str, entry: Option<&'a StoredArt>) -> &'a Arc<PixelArt> {
        match entry {
            None => &self.placeholder,
            Some(StoredArt::Loaded(art)) => art,
            Some(StoredArt::Lazy(file, cache)) => {
                cache.get_or_init(|| match parse_text_art(file) {
                    Ok(art) => Arc::new(art.with_name(name)),
                    Err(diagnostic) => {
                        panic!("built-in {}", diagnostic.into_file_error(&file.path))
                    }
                })
            }
        }
    }

    /// Returns an iterator over all distinct art names, in arbitrary order.
    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        let sky_names = self.skies.keys().filter(|&name| !self.general_art.contains_key(name));
        self.general_art.keys().chain(sky_names).map(String::as_str)
    }

    /// Parses `text` in the format of `assets/art`, and registers it as `name`, replacing any
    /// existing art with that name.
    ///
    /// # Errors
    ///
    /// Returns an error if `text` is not valid text art, or exceeds 32 frames of 512x512 pixels.
    pub fn add_text_art(&mut self, name: &str, text: &str) -> Result<(), Diagnostic> {
        self.insert_art(name, art::parse_text(text)?);
        Ok(())
    }

    /// Decodes the PNG in `file`, and registers it under its lower-case file stem.
    ///
    /// `NAME.png` has one frame, and `NAME@4.png` is a horizontal sprite sheet of four frames. The
    /// new art replaces any existing `NAME`, and inherits its glyph configuration. Returns `NAME`,
    /// or `sky/NAME` if a sky was replaced.
    ///
    /// # Errors
    ///
    /// Returns an error if the PNG is invalid, its width is not a multiple of the frame count, or
    /// it exceeds 32 frames of 512x512 pixels. The error is also stored, and is reported for any
    /// level that references `NAME`.
    pub fn add_png_art(&mut self, file: &Source) -> Result<String, FileError> {
        let (name, frame_count) = parse_png_file_name(file);
        let name = name.as_str();
        let art = art::decode_png(&file.bytes, frame_count)
            .map_err(|diagnostic| diagnostic.into_file_error(&file.path))
            .inspect_err(|error| _ = self.load_errors.insert(name.to_owned(), error.clone()))?;
        let is_sky = self.is_sky_replacement(name, &art);
        let old_art = if is_sky { self.sky(name) } else { self.get(name) };
        self.insert_art(name, art.with_glyph_config(old_art.glyph_config().clone()));
        Ok(if is_sky { format!("sky/{name}") } else { name.to_owned() })
    }

    /// Returns the error from [`Gallery::add_png_art`] for the art `name`, if its PNG failed to load.
    pub(super) fn find_load_error(&self, name: &str) -> Option<&FileError> {
        self.load_errors.get(name)
    }

    /// Returns whether `art` replaces the sky `name`. If both namespaces contain `name`, the aspect
    /// ratio of `art` decides.
    fn is_sky_replacement(&self, name: &str, art: &PixelArt) -> bool {
        let size = art.frame(0).size;
        self.skies.contains_key(name)
            && (!self.general_art.contains_key(name) || size.x >= size.y * MIN_SKY_ASPECT_RATIO)
    }

    fn insert_art(&mut self, name: &str, art: PixelArt) {
        let is_sky = self.is_sky_replacement(name, &art);
        let entries = if is_sky { &mut self.skies } else { &mut self.general_art };
        entries.insert(name.to_owned(), StoredArt::from_art(name, art));
    }
}

fn collect_sorted_names<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    Vec::from_iter(BTreeSet::from_iter(names.map(String::as_str)))
}

fn parse_text_art(file: &Source) -> Result<PixelArt, Diagnostic> {
    art::parse_text(&file.decode_text()?)
}

/// Returns the art name and the frame count from a file name of the form `NAME.png` or
/// `NAME@COUNT.png`.
fn parse_png_file_name(file: &Source) -> (String, u32) {
    let stem = file.stem().to_lowercase();
    stem.rsplit_once('@')
        .and_then(|(name, frame_count)| Some((name.to_owned(), frame_count.parse().ok()?)))
        .unwrap_or((stem, 1))
}
