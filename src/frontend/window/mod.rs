//! Desktop window front end, rendered with `bevy_ascii_terminal`.

mod cells;
#[cfg(target_os = "linux")]
mod expose_events;
mod frame_pacing;
mod geometry;
mod gpu_loss;
mod grid;
mod icon;
mod input;
mod key_labels;
mod keys;
#[cfg(target_os = "macos")]
mod macos;
mod mouse_motion;
mod wheel;
mod x11;

use std::panic::{self, AssertUnwindSafe};

use bevy::{
    app::{PanicHandlerPlugin, TaskPoolPlugin, TerminalCtrlCHandlerPlugin},
    log::LogPlugin,
    prelude::*,
    render::pipelined_rendering::PipelinedRenderingPlugin,
    state::app::StatesPlugin,
    time::TimePlugin,
    window::ExitCondition,
    winit::WinitPlugin,
};

pub(crate) use gpu_loss::run_event_loop;

/// The wgpu backends on this platform, for error messages.
const GRAPHICS_APIS: &str = cfg_select! {
    windows => { "DirectX 12 or Vulkan" }
    target_os = "macos" => { "Metal" }
    _ => { "Vulkan" }
};

/// Adds the window and renderer plugins to `app`.
///
/// # Errors
///
/// Returns the reason if no display or GPU driver is available. `app` can then still run in the
/// terminal front end.
pub(crate) fn add_window_plugins(app: &mut App) -> Result<(), String> {
    {
        // Suppress the warnings that drivers and display libraries print while they are probed.
        let _stderr_guard = gag::Gag::stderr();
        check_display_available()?;
        check_gpu_available()?;
        connect_to_display(app)?;
    }
    let window = Window {
        title: "Glyphdelve".to_owned(),
        name: Some("glyphdelve".to_owned()),
        ..geometry::load_window_settings(app)
    };
    let plugins = DefaultPlugins
        .set(WindowPlugin {
            primary_window: Some(window),
            exit_condition: ExitCondition::DontExit,
            close_when_requested: false,
            ..default()
        })
        // The app already has these plugins or replacements for them.
        .disable::<LogPlugin>()
        .disable::<StatesPlugin>()
        .disable::<AssetPlugin>()
        .disable::<ImagePlugin>()
        .disable::<TaskPoolPlugin>()
        .disable::<TimePlugin>()
        .disable::<WinitPlugin>()
        .disable::<PanicHandlerPlugin>()
        .disable::<TerminalCtrlCHandlerPlugin>()
        // Pipelined rendering would add one frame of input latency.
        .disable::<PipelinedRenderingPlugin>();
    gpu_loss::init_renderer_with_panic_hook(|| {
        app.add_plugins((plugins, gpu_loss::plugin, grid::plugin, input::plugin, keys::plugin))
            .add_plugins((
                cells::plugin,
                icon::plugin,
                key_labels::plugin,
                frame_pacing::plugin,
                geometry::plugin,
                super::interactive_plugin,
            ));
        #[cfg(target_os = "linux")]
        app.add_plugins(expose_events::plugin);
        #[cfg(target_os = "macos")]
        app.add_plugins(macos::plugin);
        crate::engine::use_single_threaded_executor(app);
    });
    Ok(())
}

fn check_display_available() -> Result<(), String> {
    let has_display_variable = ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"]
        .iter()
        .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()));
    (has_display_variable || cfg!(any(windows, target_os = "macos")))
        .then_some(())
        .ok_or("no display was found".to_owned())
}

fn check_gpu_available() -> Result<(), String> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = bevy::tasks::block_on(instance.request_adapter(&default()));
    adapter.map(drop).map_err(|_| format!("no GPU driver for {GRAPHICS_APIS} was found"))
}

/// Adds [`WinitPlugin`], and converts its panic on connection failure into an error. The connection
/// cannot be probed in advance, because winit allows only one event loop per process.
fn connect_to_display(app: &mut App) -> Result<(), String> {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let result =
        panic::catch_unwind(AssertUnwindSafe(|| _ = app.add_plugins(WinitPlugin::default())));
    panic::set_hook(previous_hook);
    result.map_err(|_| "the display connection failed, or a display library is missing".to_owned())
}
