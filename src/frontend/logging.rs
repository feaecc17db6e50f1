//! Writes the output of `info!` and the other log macros to standard error.

use std::{
    io::{self, IsTerminal},
    sync::Once,
};

use bevy::{
    log::{BoxedFmtLayer, LogPlugin, tracing_subscriber::fmt},
    prelude::*,
};

/// Restricts Bevy and its dependencies to the error level. `RUST_LOG` overrides this filter.
const DEFAULT_LOG_FILTER: &str = "bevy=error,wgpu=error,naga=error,winit=error,calloop=error,\
                                  sctk=error,gilrs=error,gpu_allocator=error,accesskit=error";

/// Enables logging to standard error in every front end.
///
/// The terminal front end buffers the log until it restores the terminal.
pub struct LoggingPlugin;

impl Plugin for LoggingPlugin {
    fn build(&self, app: &mut App) {
        // The logger is process-global, but tests create many apps.
        static LOGGER_INIT: Once = Once::new();
        LOGGER_INIT.call_once(|| {
            LogPlugin {
                filter: DEFAULT_LOG_FILTER.to_owned(),
                fmt_layer: create_plain_text_layer,
                ..default()
            }
            .build(app)
        });
    }
}

/// Returns a layer without ANSI colours if standard error is redirected. Bevy's default layer
/// writes them unconditionally.
fn create_plain_text_layer(_: &mut App) -> Option<BoxedFmtLayer> {
    let layer = fmt::Layer::default().with_writer(io::stderr).with_ansi(false);
    (!io::stderr().is_terminal()).then(|| Box::new(layer) as BoxedFmtLayer)
}
