//! Persists the window size and full-screen state in `window.toml`.

use std::time::Duration;

use bevy::{
    prelude::*,
    window::{PrimaryWindow, WindowMode},
};
use serde::{Deserialize, Serialize};

use crate::{
    engine::{IsShuttingDown, Notice},
    storage::{Diagnostic, HomeDirectory, TextFileKind, parse_versioned_toml},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Startup, restore_full_screen)
        .add_systems(Last, save_geometry.run_if(resource_exists::<HomeDirectory>));
}

const FILE_NAME: &str = "window.toml";
const FORMAT_VERSION: u32 = 1;
/// Bounds in logical pixels. A saved size outside them is replaced with the default size.
const MIN_WINDOW_SIZE: UVec2 = UVec2::new(320, 192);
const MAX_WINDOW_SIZE: UVec2 = UVec2::splat(8192);
/// Time for which the geometry must be stable before it is saved. This skips the intermediate sizes
/// of a resize.
const SAVE_DEBOUNCE_DELAY: Duration = Duration::from_millis(500);

pub(super) const FULL_SCREEN_MODE: WindowMode =
    WindowMode::BorderlessFullscreen(MonitorSelection::Current);

/// The contents of `window.toml`.
#[derive(Resource, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct WindowGeometry {
    version: u32,
    /// Size in windowed mode, in logical pixels.
    size: UVec2,
    #[serde(rename = "full_screen")]
    is_full_screen: bool,
}

impl Default for WindowGeometry {
    /// Returns a windowed geometry that fits 160x45 cells at the default zoom.
    fn default() -> Self {
        Self { version: FORMAT_VERSION, size: UVec2::new(1280, 720), is_full_screen: false }
    }
}

fn parse_geometry(text: &str) -> Result<WindowGeometry, Diagnostic> {
    parse_versioned_toml(text, FORMAT_VERSION)
}

/// Loads `window.toml` into a resource of `app`, and returns a [`Window`] with the saved size.
pub(super) fn load_window_settings(app: &mut App) -> Window {
    let load_result = app
        .world()
        .get_resource::<HomeDirectory>()
        .and_then(|home| home.parse_file(FILE_NAME, parse_geometry).transpose());
    let geometry = load_result.unwrap_or(Ok(default())).unwrap_or_else(|error| {
        app.world_mut().write_message(Notice::Error(format!("{error}. The file was not modified")));
        default()
    });
    app.insert_resource(geometry);
    let size = if geometry.size.clamp(MIN_WINDOW_SIZE, MAX_WINDOW_SIZE) == geometry.size {
        geometry.size
    } else {
        WindowGeometry::default().size
    };
    Window { resolution: size.into(), ..default() }
}

/// Enters full-screen mode after window creation, since a window created in that mode has no
/// windowed size to restore.
fn restore_full_screen(
    geometry: Res<WindowGeometry>,
    mut window: Single<&mut Window, With<PrimaryWindow>>,
) {
    if geometry.is_full_screen {
        window.mode = FULL_SCREEN_MODE;
    }
}

fn save_geometry(
    window: Single<&Window, With<PrimaryWindow>>,
    home: Res<HomeDirectory>,
    time: Res<Time<Real>>,
    is_shutting_down: Res<IsShuttingDown>,
    mut saved_geometry: ResMut<WindowGeometry>,
    mut last_geometry: Local<WindowGeometry>,
    mut last_change_time: Local<Duration>,
) {
    let is_full_screen = window.mode != WindowMode::Windowed;
    // Windows reports 0x0 for a minimised window.
    let size = Some(window.size().round().as_uvec2())
        .filter(|size| !is_full_screen && size.min_element() > 0)
        .unwrap_or(saved_geometry.size);
    let geometry = WindowGeometry { size, is_full_screen, ..default() };
    if *last_geometry != geometry {
        *last_geometry = geometry;
        *last_change_time = time.elapsed();
    }
    let is_stable = time.elapsed() > *last_change_time + SAVE_DEBOUNCE_DELAY;
    if geometry != *saved_geometry && (is_shutting_down.0 || is_stable) {
        *saved_geometry = geometry;
        // Ignore write errors. More important files already report an unwritable home directory.
        _ = toml::to_string(&geometry).map(|text| {
            let file_kind = TextFileKind(|text| parse_geometry(text).map(drop));
            home.write_file(FILE_NAME, &file_kind, text.as_bytes())
        });
    }
}
