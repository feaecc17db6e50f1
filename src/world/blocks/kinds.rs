//! Definitions of textured blocks. The built-in ones are in `assets/blocks.toml`.

use serde::Deserialize;

use crate::content::{ContentKind, Id, Registry};

/// The definition of a textured block in the hotbar: one `[[block]]` entry of `blocks.toml`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlockKind {
    /// The unique name, which is shown in the hotbar and stored in saved worlds.
    pub name: Id,
    /// The name of the block's sprite in the gallery.
    pub sprite: Id,
    /// The name of the sprite for the side faces, or `None` to use `sprite`.
    #[serde(rename = "side")]
    pub side_sprite: Option<Id>,
}

impl ContentKind for BlockKind {
    const TYPE_NAME: &str = "block";

    fn name(&self) -> &str {
        &self.name
    }
}

/// The registry of every [`BlockKind`].
pub type BlockKinds = Registry<BlockKind>;

impl BlockKinds {
    /// Returns the `[top, side]` sprite names of the block kind `name`.
    ///
    /// A saved world can contain a kind that is no longer registered. Both of its sprite names are
    /// `block_{name}`.
    pub fn resolve_sprite_names(&self, name: &str) -> [String; 2] {
        match self.find_by_name(name) {
            Some(kind) => {
                [kind.sprite, kind.side_sprite.unwrap_or(kind.sprite)].map(|id| id.to_string())
            }
            None => [format!("block_{name}"), format!("block_{name}")],
        }
    }
}
