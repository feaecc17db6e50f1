//! Tiles: the properties that a level's legend assigns to each map symbol.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{Body, Difficulty, TileTriggers};
use crate::{canvas::Rgb, content::Id, world::ThingKind};

/// The geometry, textures and contents shared by all cells with one map symbol.
///
/// Heights are in cell widths.
#[derive(Clone, Debug)]
pub struct Tile {
    /// The character that represents the tile in the level file.
    pub symbol: char,
    /// Whether the tile is a wall.
    pub solid: bool,
    /// Whether the tile marks the player's start cell.
    pub is_start: bool,
    /// Whether entering the tile completes the level.
    pub is_exit: bool,
    /// The height of the floor, in cells.
    pub floor: f32,
    /// The height of the ceiling in cells, or infinity for an outdoor tile.
    pub ceiling: f32,
    /// The rendered height of the wall or the roof, in cells, as seen from an outdoor cell.
    pub height: f32,
    /// The texture of the vertical faces: a wall, a door, a step or a lintel.
    pub side_texture: String,
    /// The name of the floor texture.
    pub floor_texture: String,
    /// The name of the ceiling texture.
    pub ceiling_texture: String,
    /// The door that occupies the cell.
    pub door: Option<DoorType>,
    /// The damage that the floor deals, in health points per second.
    pub damage_per_second: u32,
    /// The light at the centre of the cell.
    pub light: Option<LightSource>,
    /// The thing that spawns in the cell when the level starts.
    pub thing: Option<Arc<ThingKind>>,
    /// The difficulties at which `thing` spawns, or `None` for every difficulty.
    pub difficulties: Option<Vec<Difficulty>>,
    /// Whether entering the tile saves a checkpoint.
    pub is_checkpoint: bool,
    /// For an exit, the campaign level to load instead of the next one in order.
    pub next_level: Option<String>,
    /// A line of text that is shown while the player stands on the tile.
    pub sign_text: Option<String>,
    /// For a wall, the text rendered on its faces.
    pub wall_text: Option<String>,
    /// For a wall, a texture that is drawn once at its base, one cell high.
    pub panel_texture: Option<String>,
    /// The texture of a grate around the cell. A grate blocks bodies, but not sight or shots.
    pub grate_texture: Option<String>,
    /// The signal that the tile sends, its transitions and its teleporter target.
    pub triggers: TileTriggers,
    /// The index in [`Level::legend`](super::Level::legend) of the tile that supplies the textures.
    pub legend_index: usize,
    /// The raised fraction of the grate, from 0 to 1. It is `Some` only while the tile moves to or
    /// from a wall or a grate.
    pub closed_fraction: Option<f32>,
}

impl Tile {
    /// Returns whether a player can walk or jump from this tile to `target`, ignoring doors.
    pub fn can_traverse_to(&self, target: &Self) -> bool {
        self.can_climb_to(target, Body::MAX_CLIMB_HEIGHT)
    }

    /// Returns whether the tile blocks every body regardless of height, ignoring doors.
    pub fn is_barrier(&self) -> bool {
        self.solid
            || self.grate_texture.is_some()
            || self.closed_fraction.is_some()
            || self.thing.as_ref().is_some_and(|kind| kind.is_obstacle)
    }

    /// Returns whether the tile is not a barrier and has enough vertical clearance for a body.
    pub fn is_walkable(&self) -> bool {
        self.can_traverse_to(self)
    }

    /// Returns whether the tile is a wall that sends a signal when the player uses it.
    pub fn is_switch(&self) -> bool {
        self.solid && self.triggers.output_signal.is_some()
    }

    /// Returns the signal that the tile sends as a pressure plate. Returns `None` for a wall, and
    /// for a tile whose pickup or enemy sends the signal instead.
    pub fn plate_signal(&self) -> Option<Id> {
        let is_sent_by_thing = self.thing.as_ref().is_some_and(|kind| kind.can_send_signal());
        self.triggers.output_signal.filter(|_| !self.solid && !is_sent_by_thing)
    }

    /// Returns whether a body can move between this tile and `other` in both directions without
    /// jumping, ignoring doors.
    pub fn can_walk_between(&self, other: &Self) -> bool {
        self.can_climb_to(other, Body::MAX_STEP_HEIGHT)
            && other.can_climb_to(self, Body::MAX_STEP_HEIGHT)
    }

    fn can_climb_to(&self, target: &Self, max_step_height: f32) -> bool {
        let clearance = self.ceiling.min(target.ceiling) - self.floor.max(target.floor);
        let step_height = target.floor - self.floor;
        !target.is_barrier()
            && step_height <= max_step_height + Body::HEIGHT_EPSILON
            && clearance >= Body::HEIGHT - Body::HEIGHT_EPSILON
    }

    /// Returns whether the tile has a `thing` or a `light`, and therefore spawns an entity.
    pub fn has_thing_or_light(&self) -> bool {
        self.thing.is_some() || self.light.is_some()
    }

    /// Returns the tile's `light`, falling back to the light of its `thing`.
    pub fn effective_light(&self) -> Option<LightSource> {
        self.light.or_else(|| self.thing.as_ref()?.light)
    }

    /// Returns the colour of the key that the tile's pickup grants or its enemy drops.
    pub fn key_colour(&self) -> Option<KeyColour> {
        self.thing.as_ref()?.key_colour()
    }
}

/// The type of a door, which determines who can open it and how it moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum DoorType {
    /// A sliding door that needs no key.
    Plain,
    /// A door that is rendered as a wall, and opens by lowering into the floor.
    Secret,
    /// A sliding door that needs the key of the given colour.
    Locked(KeyColour),
}

impl TryFrom<String> for DoorType {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let key_colour = KeyColour::ALL.into_iter().find(|colour| colour.to_string() == name);
        match name.as_str() {
            "plain" => Ok(Self::Plain),
            "secret" => Ok(Self::Secret),
            _ => key_colour.map(Self::Locked).ok_or(format!(
                "unknown door {name:?}: expected \"plain\", \"secret\", \"red\", \"blue\" or \"gold\""
            )),
        }
    }
}

/// The colour of a key and of the doors that it unlocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KeyColour {
    /// The red key, marked with a ring.
    Red,
    /// The blue key, marked with a triangle.
    Blue,
    /// The gold key, marked with a cross.
    Gold,
}

impl KeyColour {
    /// Every key colour, in declaration order.
    pub const ALL: [Self; 3] = [Self::Red, Self::Blue, Self::Gold];
}

impl fmt::Display for KeyColour {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(["red", "blue", "gold"][*self as usize])
    }
}

/// A bit set of [`KeyColour`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KeyColourSet(pub(super) u8);

impl KeyColourSet {
    /// The set that contains every key.
    pub const FULL: Self = Self(0b111);

    /// Returns a copy of the set with `key` added.
    pub fn with_key(self, key: KeyColour) -> Self {
        Self(self.0 | 1 << key as u8)
    }

    /// Returns whether `key` is in the set.
    pub fn contains_key(self, key: KeyColour) -> bool {
        self == self.with_key(key)
    }

    /// Returns whether `tile` has no locked door, or the set contains the key of that door.
    pub fn can_unlock(self, tile: &Tile) -> bool {
        !matches!(tile.door, Some(DoorType::Locked(key)) if !self.contains_key(key))
    }
}

/// A coloured point light, which walls occlude.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LightSource {
    /// The colour at the light's position.
    #[serde(alias = "color")]
    pub colour: Rgb,
    /// The range in cells, at most [`LightSource::MAX_RADIUS`].
    pub radius: f32,
    /// Whether the intensity flickers over time.
    #[serde(default)]
    pub flicker: bool,
}

impl LightSource {
    /// The maximum `radius` of a light, in cells.
    pub const MAX_RADIUS: f32 = 12.0;
}
