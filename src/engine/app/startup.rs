//! Initialisation that runs after every plugin has been added.

use bevy::{
    ecs::schedule::{ScheduleLabel, SingleThreadedExecutor},
    prelude::*,
};

pub(super) fn plugin(app: &mut App) {
    app.init_schedule(LoadUserData);
}

/// The schedule that loads the user's files. It runs once, after every plugin is added and before
/// any mode starts.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct LoadUserData;

/// Makes every schedule single-threaded, runs [`LoadUserData`], installs the packs in the home
/// directory and sends their errors as notices. A second call loads nothing.
pub fn load_user_data(app: &mut App) {
    use_single_threaded_executor(app);
    if let Some(mut schedule) = app.world_mut().resource_mut::<Schedules>().remove(LoadUserData) {
        schedule.run(app.world_mut());
        crate::packs::load_user_content(app.world_mut());
        super::notices::send_content_errors(app.world_mut());
    }
}

/// Sets the single-threaded executor on every schedule of `app`. Dispatching small systems to other
/// threads costs more than running them, and one thread makes their order deterministic.
pub fn use_single_threaded_executor(app: &mut App) {
    for sub_app in app.sub_apps_mut().iter_mut() {
        for (_, schedule) in sub_app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
    }
}
