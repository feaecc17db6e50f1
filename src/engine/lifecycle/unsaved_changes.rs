//! Refuses a request that would lose unsaved work, until the player confirms it by repeating it.

use bevy::prelude::*;

use crate::engine::{
    app::{ErrorResolved, ModeId, Phase},
    run::Run,
    tasks::WritesRecovered,
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<LastWarning>()
        .add_systems(FixedPreUpdate, expire_warning.run_if(in_state(Phase::Playing)))
        .add_observer(clear_data_loss_warnings);
}

/// Present while the given mode has work that could not be saved. The mode inserts and removes it.
#[derive(Resource, Clone, Copy, Debug)]
pub struct UnsavedWork(pub ModeId);

/// A warning that a request would lose unsaved work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DataLossWarning {
    /// Quitting would lose a write that the [`FileWriter`](crate::engine::FileWriter) has failed
    /// to complete.
    #[error("Your work is not saved. Quit again to lose it")]
    OnQuit,
    /// Starting another run of the same mode would lose its [`UnsavedWork`].
    #[error("Your work is not saved. Select this again to lose it")]
    OnStart,
}

/// The last warning, and the tick at which it was shown.
#[derive(Resource, Default)]
struct LastWarning(Option<(DataLossWarning, u32)>);

/// The number of ticks after which a warning expires, so that it cannot confirm the loss of later
/// work.
const WARNING_TIMEOUT_TICKS: u32 = 240;

fn expire_warning(run: Res<Run>, mut last_warning: ResMut<LastWarning>) {
    last_warning.0.take_if(|(_, tick)| run.tick.abs_diff(*tick) > WARNING_TIMEOUT_TICKS);
}

fn clear_data_loss_warnings(_: On<WritesRecovered>, mut resolutions: MessageWriter<ErrorResolved>) {
    let warnings = [DataLossWarning::OnQuit, DataLossWarning::OnStart];
    resolutions.write_batch(warnings.map(|warning| ErrorResolved(warning.to_string())));
}

pub(super) fn has_unsaved_work(world: &World, mode: ModeId) -> bool {
    world.get_resource::<UnsavedWork>().is_some_and(|unsaved| unsaved.0 == mode)
}

/// Returns `Ok` and clears [`LastWarning`] if it holds `warning`. Otherwise, stores `warning` there
/// and returns it as an error.
pub(super) fn require_confirmation(
    world: &mut World,
    warning: DataLossWarning,
) -> Result<(), DataLossWarning> {
    let tick = world.get_resource::<Run>().map_or(0, |run| run.tick);
    let mut last_warning = world.resource_mut::<LastWarning>();
    if last_warning.0.take().is_some_and(|(shown, _)| shown == warning) {
        return Ok(());
    }
    last_warning.0 = Some((warning, tick));
    Err(warning)
}
