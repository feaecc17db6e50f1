//! Input and output: the window, terminal and headless front ends, audio, and image export.
//!
//! A front end writes [`Input`](crate::engine::Input) messages and displays the
//! [`Screen`](crate::canvas::Screen). It does not depend on any game mode.
//!
//! - [`Sim`] runs the game headlessly with a simulated clock, and [`InputScript`] describes its input.
//! - [`AnsiEncoder`] encodes a screen for a terminal, and [`png_of`] encodes it as a PNG.
//! - [`MixerPlugin`] and [`Mixer`] synthesise the game's audio.
//!
//! # Examples
//!
//! ```
//! use glyphdelve::frontend::{Sim, png_of};
//!
//! let mut sim = Sim::new(glyphdelve::app());
//! sim.play("runner")?;
//! sim.run("wait 0.1")?;
//! assert!(png_of(sim.screen()).starts_with(b"\x89PNG"));
//! # Ok::<(), bevy::prelude::BevyError>(())
//! ```

mod ansi;
mod audio;
pub(crate) mod capabilities;
#[cfg(windows)]
pub(crate) mod console;
pub(crate) mod export;
mod gamepad;
mod headless;
mod logging;
mod signals;
#[cfg(feature = "terminal")]
pub(crate) mod terminal;
#[cfg(feature = "window")]
pub(crate) mod window;
mod windowless;

pub use ansi::AnsiEncoder;
pub use audio::{Mixer, MixerPlugin};
pub(crate) use export::{gif::GifQuality, png::PNG_SIGNATURE};
pub use export::{png::png_of, screenshot::ScreenshotHotkeyPlugin};
pub use gamepad::GamepadPlugin;
pub use headless::{script::InputScript, sim::Sim};
pub use logging::LoggingPlugin;

/// Adds the plugins that both interactive front ends use: gamepad input, signal handling and audio.
fn interactive_plugin(app: &mut bevy::app::App) {
    app.add_plugins((GamepadPlugin, signals::plugin, audio::plugin));
}
