//! Piece definitions, loaded from `assets/pieces.toml` and from packs.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    content::{Behaviours, ContentKind, Id, Registry},
    packs::{PackReader, RegisterPackContent, validate_behaviours, validate_sprite_name},
};

pub(super) fn plugin(app: &mut App) {
    app.register_registry(PieceKinds::default(), load_piece_kinds);
}

/// The definition of a hazard, prize, terrain segment or decoration.
///
/// Lengths are in sprite pixels. Speeds are in units per tick, where one pixel is
/// [`UNITS_PER_PIXEL`](crate::modes::runner::UNITS_PER_PIXEL) units.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct PieceKind {
    /// The unique name by which patterns refer to the kind.
    pub name: Id,
    /// The sprite name. For a floor or gap, the sprite is a single plank that is tiled.
    pub sprite: Id,
    /// Alternative sprite names. A piece's arrival tick selects `sprite` or one of these.
    #[serde(rename = "variants")]
    pub sprite_variants: Vec<Id>,
    /// The sprite of one link of the chain that the piece hangs from.
    #[serde(rename = "chain")]
    pub chain_sprite: Option<Id>,
    /// The sprite that fills a gap, such as water.
    #[serde(rename = "fill")]
    pub fill_sprite: Option<Id>,
    /// The duration of each animation frame, in ticks. 0 disables animation.
    pub frame_ticks: u32,
    /// The sprite's offset from the hitbox in pixels, with x right and y up.
    pub offset: IVec2,
    /// The hitbox width and height, in pixels. A hazard's hitbox should be smaller than its sprite.
    pub size: IVec2,
    /// The speed towards the hero relative to the ground, in units per tick.
    pub speed: i32,
    /// The hit points lost on contact. A non-zero value makes the piece a hazard.
    pub damage: u32,
    /// Whether the hero collects the piece on contact.
    #[serde(rename = "prize")]
    pub is_prize: bool,
    /// Whether the generator occasionally substitutes this kind for another prize.
    #[serde(rename = "rare")]
    pub is_rare: bool,
    /// The terrain type, or `None` if the piece does not modify the ground.
    #[serde(rename = "footing")]
    pub terrain: Option<PieceTerrain>,
    /// The upward speed given to a hero who lands on the piece, in units per tick. A non-zero value
    /// makes a hazard stompable.
    #[serde(rename = "launch")]
    pub launch_speed: i32,
    /// The upward acceleration applied while the hero overlaps the piece, in units per tick
    /// squared.
    #[serde(rename = "lift")]
    pub lift_acceleration: i32,
    /// The number of consecutive ticks for which a floor supports the hero. 0 means unlimited.
    #[serde(rename = "crumbles")]
    pub crumble_ticks: u8,
    /// Whether a floor is drawn as a vehicle that stays under the hero.
    #[serde(rename = "carries")]
    pub is_vehicle: bool,
    /// Whether the piece follows the hero for its duration and adds 1 to the damage of each hit.
    #[serde(rename = "chases")]
    pub is_chaser: bool,
    /// The periodic vertical motion, if any.
    #[serde(rename = "bobs")]
    pub bob_motion: Option<BobMotion>,
    /// The falling motion, if any.
    #[serde(rename = "falls")]
    pub fall_motion: Option<FallMotion>,
    /// Additional components inserted on each piece of this kind.
    pub behaviour: Behaviours,
}

/// A vertical triangle-wave oscillation whose minimum is at the piece's arrival tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BobMotion {
    /// The peak displacement, in pixels.
    pub height: u8,
    /// The duration of one full cycle, in ticks.
    #[serde(rename = "ticks")]
    pub period_ticks: u8,
}

/// A constant-speed vertical fall that ends at the piece's `height`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FallMotion {
    /// The fall speed, in units per tick.
    pub speed: u8,
    /// The number of ticks between landing and the piece's arrival.
    #[serde(rename = "lands")]
    pub landing_lead_ticks: u8,
}

/// The terrain type of a piece, which determines how the hero collides with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PieceTerrain {
    /// A gap in the ground.
    Gap,
    /// A one-way platform, which the hero can jump through from below.
    Floor,
    /// Raised ground. A collision with its side damages the hero and moves the hero on top of it.
    Solid,
}

impl ContentKind for PieceKind {
    const TYPE_NAME: &str = "piece";

    fn name(&self) -> &str {
        &self.name
    }
}

impl PieceKind {
    /// Returns `true` if `damage` is non-zero.
    pub fn is_hazard(&self) -> bool {
        self.damage > 0
    }

    /// Returns `true` if the kind is a prize with the `coin` behaviour, which awards points.
    pub fn is_coin(&self) -> bool {
        self.is_prize && self.behaviour.is_enabled("coin")
    }

    /// Returns `true` if the kind is decorative and has no effect on gameplay.
    pub(crate) fn is_scenery(&self) -> bool {
        let applies_force = self.launch_speed > 0 || self.lift_acceleration > 0;
        !(self.is_hazard()
            || self.is_prize
            || self.is_chaser
            || applies_force
            || self.terrain.is_some())
    }

    pub(crate) fn is_solid(&self) -> bool {
        self.terrain == Some(PieceTerrain::Solid)
    }

    pub(crate) fn is_gap(&self) -> bool {
        self.terrain == Some(PieceTerrain::Gap)
    }
}

/// The registry of all loaded [`PieceKind`]s.
pub type PieceKinds = Registry<PieceKind>;

fn load_piece_kinds(kinds: &mut PieceKinds, pack: &mut PackReader, world: &World) {
    pack.read_entries("pieces.toml", kinds, |kind, entry| {
        validate_sprite_name(entry, "sprite", &kind.sprite, world);
        kind.sprite_variants
            .iter()
            .for_each(|name| validate_sprite_name(entry, "variants", name, world));
        kind.chain_sprite.iter().for_each(|name| validate_sprite_name(entry, "chain", name, world));
        kind.fill_sprite.iter().for_each(|name| validate_sprite_name(entry, "fill", name, world));
        let min_size = if kind.terrain.is_some() { 0 } else { 1 };
        for axis in 0..2 {
            entry.validate_range("size", kind.size[axis], min_size..=1000);
            entry.validate_range("offset", kind.offset[axis], -1000..=1000);
        }
        entry.validate_range("speed", kind.speed, 0..=200);
        entry.validate_range("launch", kind.launch_speed, 0..=400);
        entry.validate_range("lift", kind.lift_acceleration, 0..=40);
        entry.validate_range("damage", kind.damage, 0..=1000);
        if kind.is_prize && kind.is_hazard() {
            entry.report_error("prize", "`prize` and `damage` are mutually exclusive");
        }
        validate_behaviours::<PieceKind>(entry, "behaviour", &kind.behaviour, world);
    });
}
