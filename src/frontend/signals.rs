//! Converts SIGTERM, SIGHUP, SIGINT and Windows console close events into a graceful shutdown that
//! saves the game.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use bevy::prelude::*;

use crate::engine::Request;

/// Shared flag that is set when the operating system requests termination.
#[derive(Resource, Clone, Default)]
pub(super) struct ShutdownFlag(Arc<AtomicBool>);

impl ShutdownFlag {
    /// Requests a graceful shutdown.
    #[cfg(any(windows, target_os = "macos"))]
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Returns whether shutdown has been requested.
    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

pub(super) fn plugin(app: &mut App) {
    let flag = ShutdownFlag::default();
    #[cfg(unix)]
    for signal in [libc::SIGTERM, libc::SIGHUP, libc::SIGINT] {
        if !is_signal_ignored(signal) {
            signal_hook::flag::register(signal, flag.0.clone())
                .expect("SIGTERM, SIGHUP and SIGINT should accept a handler");
        }
    }
    #[cfg(windows)]
    super::console::register_shutdown_handler(flag.clone());
    app.insert_resource(flag).add_systems(First, forward_shutdown_request);
}

fn forward_shutdown_request(flag: Res<ShutdownFlag>, mut requests: MessageWriter<Request>) {
    if flag.is_set() {
        requests.write(Request::Terminate);
    }
}

/// Returns whether the inherited disposition of `signal` is `SIG_IGN`, as under `nohup`.
#[cfg(unix)]
fn is_signal_ignored(signal: libc::c_int) -> bool {
    // SAFETY: a zeroed `sigaction` is valid, and a null new action only queries the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
