//! The hotbar: the list of placeable blocks, and the selection of one of them.

use bevy::{platform::collections::HashMap, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{
    canvas::Rgb,
    engine::{Actions, PlaySound, RegisterSaved},
    modes::builder::{
        BuilderSystems, MODE,
        camera::{slice_plane::move_slice_plane, target::Target},
        controls::*,
        document::{edited_level::EditedLevel, state::EditedDocument},
        mouse_cues::MouseClickEvent,
    },
    world::{Block, BlockKinds, Material, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        (apply_hotbar_assignments, select_slot)
            .chain()
            .in_set(BuilderSystems::Move)
            .before(move_slice_plane),
    )
    .register_saved(MODE)
    .resource_as("hotbar_order", Hotbar::collect_block_order, |block_order, hotbar| {
        hotbar.reorder_slots(&block_order);
        Ok(())
    })
    .resource_as(
        "hotbar",
        |hotbar: &Hotbar| hotbar.selected().block,
        |block, hotbar| {
            hotbar.select_block(block);
            Ok(())
        },
    );
}

/// The colour of the default glass material, which is added to every world.
pub(super) const CLEAR_GLASS_COLOUR: Rgb = Rgb(0xa8_dcf0);

/// A replayable event for a choice in the palette. The second field of each variant is the
/// `page_offset` for [`Hotbar::assign_slot`].
#[derive(Serialize, Deserialize)]
pub(crate) enum HotbarAssignEvent {
    AssignBlock(Block, Option<usize>),
    /// Adds the material to the world if it is new, then assigns its block.
    AssignMaterial(Material, Option<usize>),
}

/// One entry of the builder's [`Hotbar`]: a placeable block and its label.
#[derive(Clone, Debug)]
pub struct HotbarSlot {
    /// The block that the tools place while this slot is selected.
    pub block: Block,
    /// The block's display name in the status bar and the palette.
    pub label: String,
    /// The gallery name of the swatch's texture.
    pub(crate) texture_name: String,
    /// The colour that multiplies the texture.
    pub(crate) tint: Rgb,
    /// In a level, the gallery name of the sprite that is drawn over the swatch.
    pub(crate) sprite_name: Option<String>,
    /// In a level, the legend symbol that this slot places.
    pub(crate) symbol: Option<char>,
}

impl HotbarSlot {
    /// Creates the slot for `block`, with the label and swatch of `material`.
    pub(crate) fn from_material(
        block: Block,
        material: &Material,
        block_kinds: &BlockKinds,
    ) -> Self {
        let (label, texture_name, tint) = match *material {
            Material::Plain(colour) => (colour.into(), "block_plain".to_owned(), colour),
            Material::Glass(colour) => {
                let colour_prefix = if colour == CLEAR_GLASS_COLOUR {
                    String::new()
                } else {
                    String::from(colour) + " "
                };
                (colour_prefix + "glass", "block_glass".to_owned(), colour)
            }
            Material::Textured(ref name) => {
                (name.clone(), block_kinds.resolve_sprite_names(name)[1].clone(), Rgb::WHITE)
            }
        };
        Self { block, label, texture_name, tint, sprite_name: None, symbol: None }
    }
}

/// The builder's placeable blocks, one of which is selected.
///
/// The slots are shown in pages of nine, and the number keys select from the visible page.
#[derive(Resource)]
pub struct Hotbar {
    pub(crate) slots: Vec<HotbarSlot>,
    pub(crate) selected_index: usize,
}

impl Hotbar {
    pub(crate) fn new(slots: Vec<HotbarSlot>) -> Self {
        Self { slots, selected_index: 0 }
    }

    /// Returns the selected slot, whose block the tools place.
    pub fn selected(&self) -> &HotbarSlot {
        &self.slots[self.selected_index]
    }

    /// Selects the slot that contains `block`. Does nothing if there is no such slot.
    pub fn select_block(&mut self, block: Block) {
        self.selected_index =
            self.slots.iter().position(|slot| slot.block == block).unwrap_or(self.selected_index);
    }

    fn collect_block_order(&self) -> Vec<Block> {
        self.slots.iter().map(|slot| slot.block).collect()
    }

    /// Sorts the slots by `block_order`, with unlisted blocks last. The selected block is
    /// unchanged.
    pub(crate) fn reorder_slots(&mut self, block_order: &[Block]) {
        let selected_block = self.selected().block;
        let index_by_block: HashMap<_, _> =
            block_order.iter().enumerate().rev().map(|(index, block)| (block, index)).collect();
        self.slots
            .sort_by_key(|slot| index_by_block.get(&slot.block).copied().unwrap_or(usize::MAX));
        self.select_block(selected_block);
    }

    /// Swaps `block` into the slot at the zero-based `page_offset` of the visible page, and selects
    /// it. If `page_offset` is `None`, a block on the visible page keeps its slot, and any other is
    /// swapped into the selected slot.
    pub(crate) fn assign_slot(&mut self, block: Block, page_offset: Option<usize>) {
        let Some(old_index) = self.slots.iter().position(|slot| slot.block == block) else {
            return;
        };
        let default_index =
            if self.visible_range().contains(&old_index) { old_index } else { self.selected_index };
        self.selected_index = page_offset
            .and_then(|offset| self.visible_range().nth(offset))
            .unwrap_or(default_index);
        self.slots.swap(old_index, self.selected_index);
    }

    /// Returns the slot indices of the page that contains the selected slot.
    pub(crate) fn visible_range(&self) -> std::ops::Range<usize> {
        let start = self.selected_index - self.selected_index % SLOT_ACTIONS.len();
        start..self.slots.len().min(start + SLOT_ACTIONS.len())
    }
}

fn apply_hotbar_assignments(
    actions: Res<Actions>,
    block_kinds: Res<BlockKinds>,
    mut voxels: ResMut<Voxels>,
    mut hotbar: ResMut<Hotbar>,
    mut document: ResMut<EditedDocument>,
) {
    for cue in actions.cues() {
        match cue {
            HotbarAssignEvent::AssignBlock(block, page_offset) => {
                hotbar.assign_slot(block, page_offset);
            }
            HotbarAssignEvent::AssignMaterial(material, page_offset) => {
                let old_material_count = voxels.materials().len();
                let block = voxels.block_of(material.clone());
                if voxels.materials().len() > old_material_count {
                    hotbar.slots.push(HotbarSlot::from_material(block, &material, &block_kinds));
                    document.record_unsaved_edit();
                }
                hotbar.assign_slot(block, page_offset);
            }
        }
    }
}

fn select_slot(
    actions: Res<Actions>,
    target: Res<Target>,
    voxels: Res<Voxels>,
    edited_level: Option<Res<EditedLevel>>,
    mut hotbar: ResMut<Hotbar>,
    mut sounds: MessageWriter<PlaySound>,
) {
    let slot_count = hotbar.slots.len();
    let number_key_index = hotbar
        .visible_range()
        .zip(SLOT_ACTIONS)
        .find(|&(_, action)| actions.pressed(action))
        .map(|(index, _)| index);
    let cycled_index = [(NEXT_BLOCK, 1), (PREVIOUS_BLOCK, slot_count - 1)]
        .into_iter()
        .find(|&(action, _)| actions.pressed(action))
        .map(|(_, offset)| (hotbar.selected_index + offset) % slot_count);
    let click = actions.cues::<MouseClickEvent>().last();
    let clicked_index = match click {
        Some(MouseClickEvent::HotbarSlot(index)) => Some(index.min(slot_count - 1)),
        _ => None,
    };
    let picked_index =
        target.hit.filter(|_| actions.pressed(PICK_BLOCK) && click.is_none()).and_then(|hit| {
            let block = match &edited_level {
                Some(edited_level) => edited_level.block_at(hit.position.xz()),
                None => voxels.get_block(hit.position),
            };
            hotbar.slots.iter().position(|slot| slot.block == block)
        });
    if let Some(index) = number_key_index.or(cycled_index).or(picked_index).or(clicked_index) {
        hotbar.selected_index = index;
        sounds.write(PlaySound::new("menu"));
    }
}
