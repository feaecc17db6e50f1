//! Keeps the content registries loaded with the packs of the current run.

use bevy::prelude::*;

use super::{PacksReloaded, Run};
use crate::{
    engine::{
        app::{GameSystems, Notice, Redraw, send_content_errors},
        tasks::create_file_poll_condition,
    },
    packs::{InstalledPacks, activate_packs, reload_modified_packs},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        PreUpdate,
        hot_reload_packs.run_if(create_file_poll_condition()).before(GameSystems::Input),
    );
}

/// Activates the packs of the current run or, if there is no run, every installed pack. If a pack
/// of a live run has been modified, triggers [`PacksReloaded`] and, unless the run is over,
/// disables its scoring and recording.
pub fn activate_current_run_packs(world: &mut World) {
    let required = match world.get_resource::<Run>() {
        Some(run) => run.launch.packs.clone(),
        None => world.resource::<InstalledPacks>().collect_ids(),
    };
    // A pack is never uninstalled, so none can be missing.
    let Ok(ids) = activate_packs(world, &required) else { return };
    if let Some(mut run) = world.get_resource_mut::<Run>()
        && run.launch.packs != ids
        && !run.is_replay()
    {
        if run.switch_to_edited_packs(ids) {
            let message = "A pack has been edited, so this run is not scored";
            world.write_message(Notice::Info(message.to_owned()));
        }
        world.trigger(PacksReloaded);
        world.flush();
    }
}

fn hot_reload_packs(world: &mut World) {
    // A replay must finish with the content that it started with.
    if world.get_resource::<Run>().is_some_and(Run::is_replay) {
        return;
    }
    for name in reload_modified_packs(world) {
        world.write_message(Notice::Info(format!("Reloaded pack {name}")));
        activate_current_run_packs(world);
        world.resource_mut::<Redraw>().request();
    }
    send_content_errors(world);
}
