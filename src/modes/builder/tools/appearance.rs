//! Builds the hotbar slots and the render materials from a world's materials or a level's legend.

use std::sync::Arc;

use bevy::{platform::collections::HashMap, prelude::*};

use super::{
    apply_edits::apply_edit_requests,
    hotbar::{CLEAR_GLASS_COLOUR, Hotbar, HotbarSlot},
};
use crate::{
    canvas::Rgb,
    engine::PacksReloaded,
    formats::Gallery,
    modes::builder::{
        BuilderSystems,
        controls::SLOT_ACTIONS,
        document::{
            appearance::WorldAppearance,
            edited_level::{EditedLevel, describe_tile},
        },
    },
    render::{BlockMaterial, Texture},
    world::{Block, BlockKinds, Material, Tile, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        rebuild_hotbar_and_materials
            .run_if(has_new_materials)
            .in_set(BuilderSystems::Apply)
            .before(apply_edit_requests),
    )
    .add_observer(
        |_: On<PacksReloaded>, _: If<Res<WorldAppearance>>, mut commands: Commands| {
            commands.run_system_cached(rebuild_hotbar_and_materials)
        },
    );
}

/// Adds a material to `voxels` for each of `block_kinds` and for clear glass, then returns the
/// hotbar slots and the render materials of all its materials.
pub(crate) fn build_world_palette(
    voxels: &mut Voxels,
    block_kinds: &BlockKinds,
    gallery: &Gallery,
) -> (Vec<HotbarSlot>, Vec<BlockMaterial>) {
    // An imported model's colours are sorted before the standard blocks.
    let is_model = !matches!(voxels.materials().first(), None | Some(Material::Textured(_)));
    let mut standard_blocks = Vec::new();
    let textured_materials =
        block_kinds.iter_names().map(|name| Material::Textured(name.to_owned()));
    for material in textured_materials.chain([Material::Glass(CLEAR_GLASS_COLOUR)]) {
        if voxels.materials().len() < Voxels::MAX_MATERIALS {
            standard_blocks.push(voxels.block_of(material));
        }
    }
    // Move glass to the first slot of the second hotbar page.
    if standard_blocks.len() > SLOT_ACTIONS.len() {
        standard_blocks[SLOT_ACTIONS.len()..].rotate_right(1);
    }
    let mut texture_cache = HashMap::new();
    let mut load_texture = |name: String| {
        let create_texture = |name: &String| Arc::new(Texture::new(gallery.get(name)));
        texture_cache.entry(name).or_insert_with_key(create_texture).clone()
    };
    let build_entry = |(material, block_number): (&Material, u16)| {
        let slot = HotbarSlot::from_material(Block(block_number), material, block_kinds);
        let side_name = slot.texture_name.clone();
        let top_name = match material {
            Material::Textured(name) => block_kinds.resolve_sprite_names(name)[0].clone(),
            _ => side_name.clone(),
        };
        let block_appearance = BlockMaterial {
            top_texture: load_texture(top_name),
            side_texture: load_texture(side_name),
            tint: slot.tint,
        };
        (slot, block_appearance)
    };
    let (mut slots, block_appearances): (Vec<_>, Vec<_>) =
        voxels.materials().iter().zip(1..).map(build_entry).unzip();
    // The materials of an uninstalled pack remain in the world, but get no hotbar slot.
    if slots.iter().any(|slot| gallery.contains_art(&slot.texture_name)) {
        slots.retain(|slot| gallery.contains_art(&slot.texture_name));
    }
    slots.sort_by_key(|slot| {
        let standard_index = standard_blocks.iter().position(|&block| block == slot.block);
        (standard_index.is_some() == is_model, standard_index)
    });
    (slots, block_appearances)
}

/// Returns one hotbar slot and two render materials for each legend entry of `edited_level`: the
/// material of the tile's column, then that of its marker.
pub(crate) fn build_level_palette(
    edited_level: &EditedLevel,
    gallery: &Gallery,
) -> (Vec<HotbarSlot>, Vec<BlockMaterial>) {
    let plain_texture = Arc::new(Texture::new(gallery.get("block_plain")));
    let build_entry = |tile: &Tile| {
        let symbol = tile.symbol;
        let texture_name = if tile.solid || tile.door.is_some() {
            &tile.side_texture
        } else {
            &tile.floor_texture
        };
        let sprite_name = tile
            .thing
            .as_ref()
            .map(|kind| &kind.sprite)
            .or(tile.panel_texture.as_ref())
            .or(tile.grate_texture.as_ref());
        let [top_texture, side_texture] = [texture_name, &tile.side_texture]
            .map(|name| Arc::new(Texture::new(&gallery.resolve_texture(name))));
        let mean_colour = gallery
            .resolve_texture(sprite_name.unwrap_or(texture_name))
            .frame(0)
            .compute_mean_colour();
        let marker_colour = tile.light.map_or(mean_colour, |light| light.colour).to_vec() + 0.01;
        let block_appearances = [
            // Walls are darkened for contrast with the floors.
            BlockMaterial {
                top_texture,
                side_texture,
                tint: if tile.solid { Rgb(0x78_7890) } else { Rgb::WHITE },
            },
            BlockMaterial {
                top_texture: plain_texture.clone(),
                side_texture: plain_texture.clone(),
                tint: Rgb::from_vec(marker_colour / marker_colour.max_element()),
            },
        ];
        let slot = HotbarSlot {
            block: edited_level.get_block_for_symbol(symbol),
            label: format!("{symbol} {}", describe_tile(tile)),
            texture_name: texture_name.clone(),
            tint: Rgb::WHITE,
            sprite_name: sprite_name.cloned(),
            symbol: Some(symbol),
        };
        (slot, block_appearances)
    };
    let (slots, block_appearances): (_, Vec<_>) =
        edited_level.level.legend().iter().map(build_entry).unzip();
    (slots, block_appearances.into_flattened())
}

/// Returns whether a tool has added a material to the [`Voxels`] since the palette was built.
fn has_new_materials(
    voxels: Option<Res<Voxels>>,
    appearance: Option<Res<WorldAppearance>>,
) -> bool {
    voxels.zip(appearance).is_some_and(|(voxels, appearance)| {
        voxels.materials().len() > appearance.block_appearances.len()
    })
}

/// Rebuilds the hotbar and the render materials, preserving the slot order and the selected block.
pub(crate) fn rebuild_hotbar_and_materials(
    block_kinds: Res<BlockKinds>,
    gallery: Res<Gallery>,
    edited_level: Option<Res<EditedLevel>>,
    mut voxels: ResMut<Voxels>,
    mut hotbar: ResMut<Hotbar>,
    mut appearance: ResMut<WorldAppearance>,
) {
    let (slots, block_appearances) = match &edited_level {
        Some(edited_level) => build_level_palette(edited_level, &gallery),
        None => build_world_palette(&mut voxels, &block_kinds, &gallery),
    };
    // A legend change renumbers a level's blocks, so its slots are matched by symbol.
    let remap_block = |old_slot: &HotbarSlot| match (&edited_level, old_slot.symbol) {
        (Some(edited_level), Some(symbol)) => edited_level.get_block_for_symbol(symbol),
        _ => old_slot.block,
    };
    let selected_block = remap_block(hotbar.selected());
    let block_order = Vec::from_iter(hotbar.slots.iter().map(remap_block));
    *hotbar = Hotbar::new(slots);
    appearance.block_appearances = block_appearances;
    hotbar.reorder_slots(&block_order);
    hotbar.select_block(selected_block);
}
