//! The palette of an imported MagicaVoxel model, retained so that an export can reproduce it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The colours and material properties of a `.vox` file, and their mapping to block ids.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ModelPalette {
    /// RGBA values. Index 0 holds MagicaVoxel's colour 1.
    pub colours: Vec<[u8; 4]>,
    /// The display order of the colours in MagicaVoxel, if the file specifies one.
    #[serde(rename = "layout")]
    pub index_map: Option<Vec<u8>>,
    /// The material properties (glass, metal and so on), keyed by 1-based colour number.
    #[serde(rename = "finishes")]
    pub material_properties: BTreeMap<u32, MaterialProperties>,
    /// Element `n` is the index in `colours` of `Block(n + 1)`.
    #[serde(rename = "places")]
    pub colour_indices: Vec<u8>,
}

/// The property values of one MagicaVoxel material, keyed by property name.
pub type MaterialProperties = BTreeMap<String, String>;

impl ModelPalette {
    /// Returns whether `colours[colour_index]` has the material type `_glass`.
    pub fn is_glass(&self, colour_index: usize) -> bool {
        self.material_properties
            .get(&(colour_index as u32 + 1))
            .and_then(|properties| properties.get("_type"))
            .is_some_and(|material_type| material_type == "_glass")
    }
}
