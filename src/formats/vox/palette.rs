//! Maps the materials of a world to the 255 palette entries of a `.vox` file.
//!
//! The colours of an imported model keep their indices. Other materials are assigned to indices
//! that no block uses.

use std::cmp::Reverse;

use indexmap::IndexMap;

use crate::{
    canvas::Rgb,
    formats::Gallery,
    world::{BlockKinds, Material, MaterialProperties, ModelPalette, Voxels},
};

const PALETTE_SIZE: usize = 255;

/// The attributes of a material that a `.vox` palette can represent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PaletteEntry {
    colour: Rgb,
    is_glass: bool,
}

/// Builds a palette with an index for every material of `voxels`. Also returns the number of
/// colours that did not fit, and were mapped to the nearest entry.
pub(super) fn build_export_palette(
    voxels: &Voxels,
    kinds: &BlockKinds,
    gallery: &Gallery,
) -> (ModelPalette, usize) {
    let convert_material = |material: &Material| PaletteEntry {
        colour: match material {
            Material::Plain(colour) | Material::Glass(colour) => *colour,
            Material::Textured(name) => {
                gallery.get(&kinds.resolve_sprite_names(name)[0]).frame(0).compute_mean_colour()
            }
        },
        is_glass: matches!(material, Material::Glass(_)),
    };
    let entries: Vec<PaletteEntry> = voxels.materials().iter().map(convert_material).collect();
    let mut block_counts = vec![0_u64; entries.len()];
    for (_, block) in voxels.iter_blocks() {
        if let Some(block_count) = block_counts.get_mut(usize::from(block.0) - 1) {
            *block_count += 1;
        }
    }

    let mut palette = voxels.model_palette.as_deref().cloned().unwrap_or_default();
    palette.colours.resize(PALETTE_SIZE + 1, [0, 0, 0, 255]);
    let mut is_used = [false; PALETTE_SIZE + 1];
    let mut new_entries: IndexMap<PaletteEntry, u64> = IndexMap::new();
    for material_index in (0..entries.len()).filter(|&index| block_counts[index] > 0) {
        match palette.colour_indices.get(material_index) {
            Some(&palette_index) => is_used[usize::from(palette_index)] = true,
            None => {
                *new_entries.entry(entries[material_index]).or_default() +=
                    block_counts[material_index];
            }
        }
    }
    new_entries.sort_by_key(|_, &block_count| Reverse(block_count));
    let mut approximated_count = 0;
    for &entry in new_entries.keys() {
        let matching_index =
            (0..PALETTE_SIZE).find(|&index| get_palette_entry(&palette, index) == entry);
        let mut free_indices = (0..PALETTE_SIZE).filter(|&index| !is_used[index]);
        // Allocate from the end of an imported palette, because authors rely most on low indices.
        let free_index = match voxels.model_palette {
            Some(_) => free_indices.next_back(),
            None => free_indices.next(),
        };
        let Some(palette_index) = matching_index.or(free_index) else {
            approximated_count += 1;
            continue;
        };
        if matching_index.is_none() {
            set_palette_entry(&mut palette, palette_index, entry);
        }
        is_used[palette_index] = true;
    }

    let used_entries: Vec<_> = (0..PALETTE_SIZE)
        .filter(|&index| is_used[index])
        .map(|index| (index as u8, get_palette_entry(&palette, index)))
        .collect();
    for entry in entries.into_iter().skip(palette.colour_indices.len()) {
        let compute_distance = |(_, candidate): &&(u8, PaletteEntry)| {
            let distance_squared =
                candidate.colour.to_vec().distance_squared(entry.colour.to_vec());
            (candidate.is_glass != entry.is_glass, distance_squared.to_bits())
        };
        let nearest_entry = used_entries.iter().min_by_key(compute_distance);
        palette.colour_indices.push(nearest_entry.map_or(0, |&(index, _)| index));
    }
    (palette, approximated_count)
}

fn get_palette_entry(palette: &ModelPalette, index: usize) -> PaletteEntry {
    let [red, green, blue, _] = palette.colours[index];
    PaletteEntry { colour: Rgb::new([red, green, blue]), is_glass: palette.is_glass(index) }
}

fn set_palette_entry(palette: &mut ModelPalette, index: usize, entry: PaletteEntry) {
    const GLASS_PROPERTIES: [(&str, &str); 4] =
        [("_type", "_glass"), ("_trans", "0.7"), ("_alpha", "0.7"), ("_ior", "0.3")];
    let [red, green, blue] = entry.colour.channels();
    palette.colours[index] = [red, green, blue, 255];
    let colour_id = index as u32 + 1;
    palette.material_properties.remove(&colour_id);
    if entry.is_glass {
        let properties = GLASS_PROPERTIES.map(|(key, value)| (key.into(), value.into()));
        palette.material_properties.insert(colour_id, MaterialProperties::from(properties));
    }
}
