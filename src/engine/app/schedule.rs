//! The system sets of a frame, and their order.

use bevy::prelude::*;

use super::{Phase, should_draw};

pub(super) fn plugin(app: &mut App) {
    use EngineSystems::*;
    use GameSystems::*;
    let draw_sets = (DrawWorld, Glyphs, DrawHud, DrawOverlay, FinishDrawing).chain();
    let input_sets = (SampleInput, RecordInput, ApplyInput).chain();
    app.configure_sets(PreUpdate, (Input, Menus, ExecuteRequests).chain())
        .configure_sets(FixedPreUpdate, input_sets.run_if(in_state(Phase::Playing)))
        .configure_sets(FixedUpdate, Simulate.run_if(in_state(Phase::Playing)))
        .configure_sets(FixedPostUpdate, (FinishTick, UpdateStates).chain())
        .configure_sets(Update, (Watch, draw_sets.run_if(should_draw), Present).chain())
        .configure_sets(Last, (Autosave, ReportWrites, RecordErrors).chain());
}

/// The stages of a frame, in execution order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GameSystems {
    /// In `PreUpdate`: buffers the front end's [`Input`](crate::engine::Input) for the next tick.
    Input,
    /// In `PreUpdate`: applies the same input to the menus, which may pause or send a request.
    Menus,
    /// In `FixedUpdate`: advances the run by one tick, unless it is paused or over.
    Simulate,
    /// In `Update`, on every frame: detects changes and requests a [`Redraw`](super::Redraw).
    Watch,
    /// In `Update`: the mode renders to the [`Picture`](crate::canvas::Picture).
    DrawWorld,
    /// In `Update`: converts the picture to the glyphs of the [`Screen`](crate::canvas::Screen).
    Glyphs,
    /// In `Update`: the mode writes text on the screen.
    DrawHud,
    /// In `Update`: draws menus and notices over the HUD.
    DrawOverlay,
    /// In `Update`, on every frame: the window presents the screen if it has changed. The terminal
    /// front end presents it after the frame instead.
    Present,
}

/// System sets that order systems across the engine's layers, since a layer cannot import the
/// systems of a later one.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EngineSystems {
    /// Fills `Actions` from the input buffer.
    SampleInput,
    /// Records `Actions`, or overwrites them from a replay.
    RecordInput,
    ApplyInput,
    /// Starts the tick's long work, and detects the end of a replay.
    FinishTick,
    UpdateStates,
    /// Runs in both `PreUpdate` and `FixedLast`.
    ExecuteRequests,
    FinishDrawing,
    Autosave,
    ReportWrites,
    RecordErrors,
}
