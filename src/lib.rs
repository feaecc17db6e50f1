//! A first-person maze, an endless runner and a block builder, rendered as characters in a window
//! or a terminal, and the Bevy library to extend them with.
//!
//! To extend the game, add a plugin to the [`App`] that [`app`] returns, and pass it to [`run`].
//! The binary then has the window, the terminal, `sim`, settings, scores and replays. Start with
//! the [`guide`], and import the [`prelude`].
//!
//! ```no_run
//! use glyphdelve::prelude::*;
//!
//! fn main() -> std::process::ExitCode {
//!     let mut app = glyphdelve::app();
//!     let runner_tick = runner::MODE.set(GameSystems::Simulate);
//!     app.add_systems(FixedUpdate, award_point_per_tick.in_set(runner_tick));
//!     glyphdelve::run(app)
//! }
//!
//! fn award_point_per_tick(mut points: MessageWriter<Scored>) {
//!     points.write(Scored(1));
//! }
//! ```
//!
//! # Overview
//!
//! A front end sends input to the engine, which maps it to [`Actions`](engine::Actions). The
//! current [`Mode`](engine::Mode) advances its [`Run`](engine::Run) in fixed ticks at 60 Hz, and
//! renders it into a [`Picture`](canvas::Picture). The engine converts the picture to a
//! [`Screen`](canvas::Screen) of characters, which the front end displays. The simulation is
//! deterministic, so a replay reproduces a run from its inputs.
//!
//! | Module | Contents |
//! |---|---|
//! | [`modes`] | The maze, the runner and the builder, each a plugin on the public API |
//! | [`frontend`] | Window, terminal and headless front ends, audio, and image export |
//! | [`ui`] | Menus, overlays and HUD widgets |
//! | [`engine`] | The frame schedule, input, settings, runs, replays, saved runs and scores |
//! | [`packs`] | Loading and validation of built-in, plugin and player content |
//! | [`formats`] | Parsers and serialisers for levels, block worlds and art |
//! | [`render`] | Software 3D renderers for grid levels and block worlds |
//! | [`world`] | Grid levels and block worlds, with collision and search |
//! | [`content`] | Ids, registries and behaviours for data-driven content |
//! | [`canvas`] | Colours, frame buffers, and the conversion of samples to glyphs |
//! | [`storage`] | Size-limited reads, atomic writes and the home directory |
//! | [`cancellation`] | Cooperative cancellation of work on other threads |
//!
//! # Cargo features
//!
//! | Feature | Default | Enables |
//! |---|---|---|
//! | `window` | Yes | The window front end. Omit it for a much shorter build. |
//! | `terminal` | Yes | The terminal front end |
//! | `sound` | Yes | Audio output |
//! | `gamepad` | No | Gamepads on Linux, which need libudev. Other platforms always have them. |
//! | `bench-peers` | No | The libraries that the benchmarks compare against |

#![cfg_attr(
    not(all(feature = "window", feature = "terminal")),
    allow(
        dead_code,
        unused_imports,
        reason = "parts of the engine are used by only one front end"
    )
)]

pub mod cancellation;
pub mod canvas;
mod cli;
pub mod content;
pub mod engine;
pub mod formats;
pub mod frontend;
pub mod modes;
pub mod packs;
pub mod render;
pub mod storage;
pub mod ui;
pub mod world;

use bevy::{app::PluginGroupBuilder, prelude::*, state::app::StatesPlugin, time::TimePlugin};

pub use cli::{run, run_with_args};
// Only the benchmarks use these, which Cargo's `unused_dependencies` lint does not count.
#[cfg(feature = "bench-peers")]
use {ratatui as _, raycaster as _};

// The guide's relative links do not resolve in rustdoc. Markdown uses the first definition of a
// link label, so the definitions below override those at the end of the included file.
/// A tutorial on extending the game with rules, menus, enemies, weapons, tools and modes.
///
/// [building]: crate#cargo-features
/// [first-person]: #a-new-mode
/// [flying-enemy]: #behaviour-as-data
/// [frame-stages]: crate::engine::GameSystems
/// [grenade-launcher]: #a-new-weapon
/// [long-work]: crate::engine::LongWork
/// [new-mode]: #a-new-mode
/// [new-system]: #a-new-rule
/// [new-thing]: #a-new-thing
/// [packs]: crate::packs
/// [palette]: crate::modes::builder
/// [patterns]: crate::modes::runner::CoursePattern
/// [pieces]: crate::modes::runner::PieceKind
/// [runner-obstacle]: #a-new-obstacle
/// [scripts]: crate::frontend::InputScript
/// [signals]: crate::modes::maze::Signal
/// [sounds]: crate::packs::AddSound
/// [sphere-brush]: #a-new-tool
///
#[doc = include_str!("../docs/extending.md")]
pub mod guide {}

/// The types and extension traits that most plugins use, together with Bevy's prelude.
///
/// ```
/// use glyphdelve::prelude::*;
///
/// fn award_point_per_tick(mut points: MessageWriter<Scored>) {
///     points.write(Scored(1));
/// }
///
/// let mut app = glyphdelve::app();
/// app.add_systems(FixedUpdate, award_point_per_tick.in_set(runner::RunnerSystems::React));
///
/// let mut sim = Sim::new(app);
/// sim.play("runner")?;
/// sim.run("wait 2")?;
/// assert_eq!(sim.report()["state"]["score"], 120);
/// # Ok::<(), BevyError>(())
/// ```
pub mod prelude {
    pub use bevy::prelude::*;
    pub use rand::RngExt;
    pub use serde_json::json;

    pub use crate::{
        GlyphdelvePlugins,
        canvas::{Picture, Rgb, Screen, Surface},
        engine::{
            Action, Actions, Closing, Ended, Facing, Finished, GameSystems, Hit, Key, Launch, Mode,
            ModeId, Notice, Outcome, Phase, PlaySound, RegisterMode, RegisterRunResource,
            RegisterSaved, Request, Restored, Run, Scored, Started,
        },
        formats::Gallery,
        frontend::Sim,
        modes::{builder, maze, runner},
        packs::{AddSound, RegisterContent, RegisterPackContent},
        ui::{MenuRow, MenuSection, RegisterPage, StatusBar, StatusItem, theme},
        world::{Body, Level, ThingKind},
    };
}

/// The plugin group for the engine, the menus and the built-in modes. It contains no front end.
pub struct GlyphdelvePlugins;

impl PluginGroup for GlyphdelvePlugins {
    fn build(self) -> PluginGroupBuilder {
        let group = PluginGroupBuilder::start::<Self>()
            .add(engine::create_task_pool_plugin())
            .add(TimePlugin)
            .add(StatesPlugin)
            .add(AssetPlugin::default());
        #[cfg(feature = "window")]
        let group = group.add(ImagePlugin::default());
        group
            .add(frontend::LoggingPlugin)
            .add(packs::PacksPlugin)
            .add(engine::EnginePlugin)
            .add(ui::UiPlugin)
            .add(frontend::ScreenshotHotkeyPlugin)
            .add(modes::maze::MazePlugin)
            .add(modes::runner::RunnerPlugin)
            .add(modes::builder::BuilderPlugin)
    }
}

/// Creates an [`App`] with [`GlyphdelvePlugins`].
///
/// Add your plugins to it, and then pass it to [`run`] or to [`Sim::new`](frontend::Sim::new).
pub fn app() -> App {
    let mut app = App::new();
    app.add_plugins(GlyphdelvePlugins);
    app
}
