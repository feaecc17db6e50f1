//! The interval at which watched files are polled.

use std::time::Duration;

use bevy::{prelude::*, time::common_conditions::on_real_timer};

const FILE_POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Returns the run condition for a system that polls a [`PollingFileWatcher`](crate::storage::PollingFileWatcher).
pub fn create_file_poll_condition() -> impl FnMut(Res<Time<Real>>) -> bool + Clone {
    on_real_timer(FILE_POLL_INTERVAL)
}
