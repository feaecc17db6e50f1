//! The serde schema of a level's TOML header, and its validation.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::LevelReader;
use crate::{
    canvas::Rgb,
    content::{BoundedF32, Id},
    storage::{Diagnostic, parse_toml},
    world::{Difficulty, DoorType, LevelAtmosphere, LightSource},
};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct LevelHeader {
    pub name: Option<String>,
    pub heading: BoundedF32<-360, 360>,
    #[serde(rename = "par")]
    pub par_seconds: Option<u32>,
    pub sky: Option<Spanned<String>>,
    fog: FogSpec,
    ambient: Option<Rgb>,
    pub legend: BTreeMap<Spanned<String>, LegendEntrySpec>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct FogSpec {
    #[serde(alias = "color")]
    colour: Option<Rgb>,
    distance: Option<BoundedF32<2, 60>>,
}

/// The legend entry of one symbol. Unset fields are inherited from `base_symbol`.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct LegendEntrySpec {
    #[serde(rename = "like")]
    pub base_symbol: Option<char>,
    #[serde(rename = "wall")]
    pub wall_texture: Option<Spanned<String>>,
    pub height: Option<HeightValue>,
    pub floor: Option<HeightValue>,
    pub ceiling: Option<HeightValue>,
    pub sky: Option<bool>,
    pub floor_texture: Option<Spanned<String>>,
    pub ceiling_texture: Option<Spanned<String>>,
    pub side_texture: Option<Spanned<String>>,
    pub door: Option<DoorType>,
    #[serde(rename = "hazard")]
    pub hazard_damage: Option<BoundedF32<0, 1000>>,
    pub light: Option<LightSource>,
    pub thing: Option<Spanned<String>>,
    pub difficulties: Option<Vec<Difficulty>>,
    pub checkpoint: Option<bool>,
    #[serde(rename = "leads_to")]
    pub next_level: Option<String>,
    pub sign: Option<String>,
    #[serde(rename = "words")]
    pub wall_text: Option<Spanned<String>>,
    pub grate: Option<Spanned<String>>,
    pub panel: Option<Spanned<String>>,
    /// The signal that the tile sends. An empty string, here or in `teleport`, clears the value
    /// inherited from `base_symbol`.
    #[serde(rename = "sends")]
    pub output_signal: Option<Id>,
    pub teleport: Option<Spanned<String>>,
    #[serde(rename = "on")]
    pub signal_transitions: Option<BTreeMap<Id, char>>,
    pub delay: Option<DurationSeconds>,
    #[serde(rename = "after")]
    pub timed_transition: Option<TimedTransitionSpec>,
    pub speed: Option<BoundedF32<0, 100>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TimedTransitionSpec {
    #[serde(rename = "seconds")]
    pub delay_seconds: DurationSeconds,
    #[serde(rename = "becomes")]
    pub target_symbol: char,
}

/// The maximum length of `wall_text`, in characters.
const MAX_WALL_TEXT_LENGTH: usize = 80;

type DurationSeconds = BoundedF32<0, 3600>;

type HeightValue = BoundedF32<-16, 16>;

impl LevelHeader {
    /// Parses `text`, and checks that `reader` has every texture and thing that it references.
    pub fn from_toml(text: &str, reader: LevelReader) -> Result<Self, Diagnostic> {
        let header: Self = parse_toml(text)?;
        let create_error = |value: &Spanned<String>, cause: String| {
            Err(Diagnostic::from_offset(text, value.span().start, cause))
        };
        let legend_textures = header.legend.values().flat_map(|entry| {
            [
                &entry.wall_texture,
                &entry.floor_texture,
                &entry.ceiling_texture,
                &entry.side_texture,
                &entry.grate,
                &entry.panel,
            ]
        });
        // A legend texture can be a colour literal, which needs no gallery entry.
        let unknown_texture = legend_textures
            .flatten()
            .filter(|name| name.get_ref().parse::<Rgb>().is_err())
            .chain(&header.sky)
            .find(|name| !reader.gallery.contains_art(name.get_ref()));
        if let Some(value) = unknown_texture {
            let name = value.get_ref();
            let cause = match reader.gallery.find_load_error(name) {
                Some(error) => format!("failed to load texture {name:?}: {error}"),
                None => format!(
                    "unknown texture {name:?}: not found in the built-in art, the packs or the \
                     PNGs in the home directory. Names are in lower case"
                ),
            };
            return create_error(value, cause);
        }
        let unknown_thing = header
            .legend
            .values()
            .flat_map(|entry| &entry.thing)
            .find(|name| reader.things.find_by_name(name.get_ref()).is_none());
        if let Some(value) = unknown_thing {
            let valid_names: Vec<_> = reader.things.iter().map(|kind| kind.name.as_str()).collect();
            let name = value.get_ref();
            let cause =
                format!("unknown thing {name:?}: expected one of {}", valid_names.join(", "));
            return create_error(value, cause);
        }
        let count_characters = |value: &Spanned<String>| value.get_ref().chars().count();
        for entry in header.legend.values() {
            if let Some(wall_text) = &entry.wall_text
                && count_characters(wall_text) > MAX_WALL_TEXT_LENGTH
            {
                let cause = format!("`words` must be at most {MAX_WALL_TEXT_LENGTH} characters");
                return create_error(wall_text, cause);
            }
            if let Some(target) = &entry.teleport
                && count_characters(target) > 1
            {
                let cause = "`teleport` must be the one character of the target cell".to_owned();
                return create_error(target, cause);
            }
        }
        Ok(header)
    }

    pub fn to_atmosphere(&self) -> LevelAtmosphere {
        let is_outdoors = self.sky.is_some();
        let default_fog_colour = if is_outdoors { Rgb(0x9d_b8d2) } else { Rgb(0x06_070e) };
        let default_view_distance = if is_outdoors { 60.0 } else { 30.0 };
        LevelAtmosphere {
            sky: self.sky.as_ref().map_or("night", |sky| sky.get_ref()).to_owned(),
            fog_colour: self.fog.colour.unwrap_or(default_fog_colour),
            view_distance: self.fog.distance.map_or(default_view_distance, |distance| distance.0),
            ambient: self.ambient.unwrap_or(Rgb::WHITE),
        }
    }
}
