//! Applies edits to a level's text, and maintains its undo history.

use std::collections::VecDeque;

use bevy::{ecs::system::SystemParam, prelude::*};
use serde::{Deserialize, Serialize};

use super::voxelisation::{voxelise_level, write_level_columns};
use crate::{
    engine::{Actions, Notice, PlaySound, Redraw, RegisterRunResource, RegisterSaved},
    formats::{Gallery, LevelReader, LevelText, TextSplice},
    modes::builder::{
        BuilderSystems, MODE,
        camera::target::Target,
        controls::{REDO, UNDO},
        document::{edited_level::EditedLevel, state::EditedDocument},
        tools::{
            appearance::rebuild_hotbar_and_materials,
            apply_edits::apply_edit_requests,
            edit_messages::{EditError, Fill, Stroke},
        },
    },
    world::{Level, ThingKinds, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.register_run_resource::<EditedLevel>()
        .add_systems(
            FixedUpdate,
            (apply_fills_and_strokes, apply_undo_or_redo)
                .chain()
                .run_if(resource_exists::<EditedLevel>)
                .in_set(BuilderSystems::Apply)
                .after(apply_edit_requests),
        )
        .register_saved(MODE)
        .resource::<TextHistory>("text_history");
}

/// The size limit of the undo stack. The oldest splices are discarded first.
const MAX_UNDO_BYTES: usize = 16 << 20;

/// The undo and redo stacks of a level, as text splices. The newest is at the back of each.
#[derive(Resource, Default, Serialize, Deserialize)]
pub(super) struct TextHistory {
    #[serde(rename = "undo")]
    undo_stack: VecDeque<TextSplice>,
    #[serde(rename = "redo")]
    redo_stack: VecDeque<TextSplice>,
}

/// A system parameter that edits the level's text, and updates its voxels and undo history.
#[derive(SystemParam)]
pub(super) struct LevelEditor<'w, 's> {
    pub edited_level: ResMut<'w, EditedLevel>,
    pub commands: Commands<'w, 's>,
    history: ResMut<'w, TextHistory>,
    voxels: ResMut<'w, Voxels>,
    pub document: ResMut<'w, EditedDocument>,
    thing_kinds: Res<'w, ThingKinds>,
    gallery: Res<'w, Gallery>,
    sounds: MessageWriter<'w, PlaySound>,
    notices: MessageWriter<'w, Notice>,
    redraw: ResMut<'w, Redraw>,
}

impl LevelEditor<'_, '_> {
    /// Replaces the level's text with `text` as one undo step, unless it is unchanged, and returns
    /// true. If `text` is an error or an invalid level, shows a notice and returns false.
    pub fn apply_text_edit(&mut self, text: Result<LevelText, EditError>) -> bool {
        let result = text.and_then(|text| {
            (text != self.edited_level.text).then(|| self.replace_text(text)).transpose()
        });
        match result {
            Ok(Some(inverse)) => {
                let TextHistory { undo_stack, redo_stack } = &mut *self.history;
                undo_stack.push_back(inverse);
                redo_stack.clear();
                while undo_stack.iter().map(TextSplice::byte_count).sum::<usize>() > MAX_UNDO_BYTES
                {
                    undo_stack.pop_front();
                }
                true
            }
            Ok(None) => true,
            Err(error) => {
                self.report_error(error);
                false
            }
        }
    }

    fn report_error(&mut self, error: EditError) {
        self.notices.write(Notice::Info(error.to_string()));
    }

    /// Sets the level's `text`, updates the voxels, marks the document dirty, requests a redraw and
    /// plays the placement sound. Returns the splice that reverts the change.
    fn replace_text(&mut self, text: LevelText) -> Result<TextSplice, EditError> {
        let old_text = self.edited_level.text.clone();
        let old_level = self.edited_level.level.clone();
        self.edited_level
            .set_text(text, LevelReader { things: &self.thing_kinds, gallery: &self.gallery })?;
        let is_resized = self.edited_level.level.size() != old_level.size();
        if !is_resized && self.edited_level.text.header() == old_text.header() {
            write_level_columns(&self.edited_level, Some(&old_level), &mut self.voxels)?;
        } else {
            *self.voxels = voxelise_level(&self.edited_level)?.voxels;
            self.commands.run_system_cached(rebuild_hotbar_and_materials);
        }
        if is_resized {
            // A resize can shift cell coordinates, which invalidates the box anchor.
            self.commands
                .queue(|world: &mut World| world.resource_mut::<Target>().box_anchor = None);
        }
        self.document.record_unsaved_edit();
        self.redraw.request();
        self.sounds.write(PlaySound::new("place"));
        Ok(self.edited_level.text.compute_splice(&old_text))
    }
}

fn apply_fills_and_strokes(
    mut fills: MessageReader<Fill>,
    mut strokes: MessageReader<Stroke>,
    mut editor: LevelEditor,
) {
    let single_fills = fills.read().map(std::slice::from_ref);
    for fills in single_fills.chain(strokes.read().map(|stroke| &stroke.0[..])) {
        editor.apply_text_edit(compute_filled_text(&editor.edited_level, fills));
    }
}

/// Returns the text of `edited_level` with `fills` applied, or an error if they write no cell.
/// Placing a start symbol moves the start, and no other symbol overwrites the start cell.
fn compute_filled_text(edited_level: &EditedLevel, fills: &[Fill]) -> Result<LevelText, EditError> {
    let level: &Level = &edited_level.level;
    let mut start_cell = Some(level.start).filter(|&cell| level.tile(cell).is_start);
    let mut new_symbols: Vec<Option<char>> = vec![None; level.size().element_product() as usize];
    let mut set_symbol = |cell, symbol| {
        if let Some(index) = level.compute_cell_index(cell) {
            new_symbols[index] = Some(symbol);
        }
    };
    let mut error = Some(EditError::OutOfBounds);
    for fill in fills {
        let symbol = edited_level.get_symbol_for_block(fill.block);
        let is_start = level.find_legend_tile(symbol).is_start;
        let max_cell_count = if is_start { 1 } else { usize::MAX };
        for cell in edited_level.iter_cells_in_region(fill.region).take(max_cell_count) {
            if is_start {
                if let Some(old_start_cell) = start_cell.replace(cell) {
                    set_symbol(old_start_cell, '.');
                }
            } else if start_cell == Some(cell) {
                error = error.and(Some(EditError::StartCellProtected));
                continue;
            }
            set_symbol(cell, symbol);
            error = None;
        }
    }
    let get_symbol = |cell| {
        level
            .compute_cell_index(cell)
            .and_then(|index| new_symbols[index])
            .unwrap_or(level.tile(cell).symbol)
    };
    error.map_or_else(|| Ok(edited_level.text.with_cells(level, get_symbol)), Err)
}

fn apply_undo_or_redo(actions: Res<Actions>, mut editor: LevelEditor) {
    let is_undo = actions.pressed(UNDO);
    if !is_undo && !actions.pressed(REDO) {
        return;
    }
    let stack = if is_undo { &editor.history.undo_stack } else { &editor.history.redo_stack };
    let operation = if is_undo { "undo" } else { "redo" };
    let text = stack.back().and_then(|splice| editor.edited_level.text.apply_splice(splice));
    match text.ok_or(EditError::NoOperand(operation)).and_then(|text| editor.replace_text(text)) {
        Ok(inverse) => {
            let TextHistory { undo_stack, redo_stack } = &mut *editor.history;
            if is_undo {
                undo_stack.pop_back();
                redo_stack.push_back(inverse);
            } else {
                redo_stack.pop_back();
                undo_stack.push_back(inverse);
            }
        }
        Err(error) => editor.report_error(error),
    }
}
