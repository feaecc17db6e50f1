//! Generates descent floors in the text format of level files.
//!
//! Rooms occupy the slots of a coarse grid and are connected by a spanning tree. Locks on the path
//! to the exit partition the tree into zones. The trigger for each lock is in the preceding zone,
//! and extra corridors never cross a zone boundary, so every floor is solvable.

mod carve;
mod layout;
mod locks;
mod populate;
mod text_builder;

use bevy::prelude::*;
use rand::SeedableRng;
use rand_pcg::Pcg32;

use self::{layout::Room, text_builder::LevelTextBuilder};

/// A floor has a boss if its depth is a multiple of this value.
pub const BOSS_FLOOR_INTERVAL: u32 = 5;

/// An upgrade that the player can select at the start of a floor.
#[derive(Clone, Debug)]
pub struct UpgradeOffer {
    /// The name of the upgrade's thing kind.
    pub thing_name: String,
    /// The description displayed on the wall behind the upgrade.
    pub wall_text: String,
}

/// State shared by the generation passes of one floor.
struct FloorGenerator {
    grid: LevelTextBuilder,
    /// Topologically sorted: each room's index is greater than its parent's.
    rooms: Vec<Room>,
    rng: Pcg32,
    depth: u32,
}

/// Generates a floor from `seed`, and returns its legend entries and grid as text.
///
/// Size and difficulty increase with `depth`, which starts at 1. If `offers` is not empty, the
/// player starts in an upgrade room with up to three of them, which opens when one is collected.
///
/// The caller must prepend a header that ends in a legend table defining `,` (hall floor with a
/// high ceiling), `%` (pillar) and `=` (ledge).
pub fn generate_legend_and_grid(seed: u64, depth: u32, offers: &[UpgradeOffer]) -> String {
    let mut rng = Pcg32::seed_from_u64(seed ^ u64::from(depth) << 40);
    let rooms = layout::generate_rooms(&mut rng, depth);
    let size =
        rooms.iter().fold(IVec2::ZERO, |size, room| size.max(room.centre + room.half_size + 5));
    let mut generator = FloorGenerator { grid: LevelTextBuilder::new(size), rooms, rng, depth };
    generator.carve_layout();
    generator.build_start_area(offers);
    generator.build_locks();
    generator.populate_rooms();
    generator.grid.to_text()
}
