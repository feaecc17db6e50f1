//! Shuts down cleanly when the GPU fails, during initialisation or at run time.
//!
//! Bevy and wgpu panic on most GPU errors, so this module catches those panics and suppresses their
//! output.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::OnceLock,
};

use bevy::{
    ecs::schedule::ScheduleLabel,
    prelude::*,
    render::{
        RenderApp,
        error_handler::{RenderErrorHandler, RenderErrorPolicy},
    },
};

use crate::engine::save_run_and_exit;

/// Message of the first GPU error. It is global so that the panic hook can access it.
static GPU_ERROR: OnceLock<String> = OnceLock::new();

/// A panic is treated as a GPU error if its source path contains one of these crate names.
const GPU_CRATES: [&str; 3] = ["wgpu", "bevy_render", "naga"];
/// Driver error messages are truncated to this length.
const MAX_MESSAGE_CHARS: usize = 160;

/// Schedule that wraps the render app's update schedule and catches its panics.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct GuardedRenderSchedule;

pub(super) fn plugin(app: &mut App) {
    app.insert_resource(RenderErrorHandler(|error, _, _| {
        record_gpu_error(&format!("{:?}: {}", error.ty, error.description));
        RenderErrorPolicy::StopRendering
    }))
    .add_systems(First, exit_on_gpu_error);

    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    if let Some(mut extract) = render_app.take_extract() {
        render_app.set_extract(move |main_world, render_world| {
            catch_render_panic(|| extract(main_world, render_world))
        });
    }
    if let Some(render_schedule) =
        render_app.update_schedule.replace(GuardedRenderSchedule.intern())
    {
        render_app.add_systems(GuardedRenderSchedule, move |world: &mut World| {
            catch_render_panic(|| world.run_schedule(render_schedule))
        });
    }
}

/// Installs the GPU panic hook and calls `add_renderer`. If the GPU fails during that call, the app
/// is unusable and [`run_event_loop`] returns the error.
pub(super) fn init_renderer_with_panic_hook(add_renderer: impl FnOnce()) {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic_info| {
        let source_path = panic_info.location().map_or("", |location| location.file());
        match GPU_CRATES.iter().any(|name| source_path.contains(name)) {
            true => record_gpu_error(panic_info.payload_as_str().unwrap_or_default()),
            false if GPU_ERROR.get().is_none() => previous_hook(panic_info),
            false => {}
        }
    }));
    catch_gpu_panic(add_renderer);
}

/// Runs `app` until it exits, and returns its exit status.
///
/// # Errors
///
/// Returns a message with the driver's error if the GPU failed.
pub(crate) fn run_event_loop(mut app: App) -> Result<AppExit, String> {
    let exit = catch_gpu_panic(|| app.run()).filter(|_| GPU_ERROR.get().is_none());
    exit.ok_or_else(|| {
        let graphics_apis = super::GRAPHICS_APIS;
        let message = GPU_ERROR.get().map_or("", String::as_str);
        format!("the GPU or its {graphics_apis} driver failed ({message})")
    })
}

/// Returns the result of `operation`, or `None` if the GPU has already failed or causes it to
/// panic. Other panics are propagated.
fn catch_gpu_panic<T>(operation: impl FnOnce() -> T) -> Option<T> {
    match GPU_ERROR.get().is_none().then(|| panic::catch_unwind(AssertUnwindSafe(operation)))? {
        Err(payload) if GPU_ERROR.get().is_none() => panic::resume_unwind(payload),
        result => result.ok(),
    }
}

/// Runs `operation` unless the GPU has already failed, and records any panic as a GPU error.
fn catch_render_panic(operation: impl FnOnce()) {
    if GPU_ERROR.get().is_none() && panic::catch_unwind(AssertUnwindSafe(operation)).is_err() {
        record_gpu_error("the renderer panicked");
    }
}

/// Stores `message` as one truncated line, unless an error is already recorded.
fn record_gpu_error(message: &str) {
    let words: Vec<_> = message.split_whitespace().collect();
    _ = GPU_ERROR.set(words.join(" ").chars().take(MAX_MESSAGE_CHARS).collect());
}

fn exit_on_gpu_error(world: &mut World) {
    if GPU_ERROR.get().is_some() {
        save_run_and_exit(world, AppExit::error());
    }
}
