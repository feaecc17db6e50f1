//! The services that every mode gets by registering: the frame schedule, input, settings, runs,
//! replays, saved runs and scores.
//!
//! A [`Mode`] describes a game. A [`Run`] is one play of it, which starts from a [`Launch`] and advances
//! in ticks of 1/60 s. Send a [`Request`] to start, continue or leave a run; [`Started`] lists the
//! events that follow. Put systems in the stages of [`GameSystems`].
//!
//! ```
//! use glyphdelve::prelude::*;
//!
//! const CLICKER: ModeId = ModeId("clicker");
//! const CLICK: Action = Action::new("click", "Click", &[Key::Space]);
//!
//! fn score_clicks(actions: Res<Actions>, mut points: MessageWriter<Scored>) {
//!     if actions.pressed(CLICK) {
//!         points.write(Scored(1));
//!     }
//! }
//!
//! let mut app = glyphdelve::app();
//! app.register_mode(Mode::new(CLICKER, "Clicker", || {}).actions(&[CLICK]))
//!     .add_systems(FixedUpdate, score_clicks.in_set(CLICKER.set(GameSystems::Simulate)));
//!
//! let mut sim = Sim::new(app);
//! sim.play("clicker")?;
//! sim.run("tap Space\ntap Space")?;
//! assert_eq!(sim.app.world().resource::<Run>().score, 2);
//! # Ok::<(), BevyError>(())
//! ```

// Each module is a layer, and imports only those above it in this list.
mod app;

mod tasks;

mod input;

mod settings;

mod mode;

mod run;

mod drawing;

mod replay;

mod save;

mod scores;

mod lifecycle;

use bevy::prelude::*;

pub(crate) use app::{
    AudioDeviceError, ErrorResolved, IsIdle, IsShuttingDown, ScreenTooSmall, SharedExitReport,
    SkipDrawing, describe_system_error, fit_screen_to_display, format_first_line, load_user_data,
    record_pending_errors, resize_screen, should_draw, use_single_threaded_executor,
};
pub use app::{
    Blend, GameSystems, Interpolate, LastPosition, LoadUserData, ModeId, Notice, Panicked, Phase,
    PlaySound, Redraw, TICK_DURATION, TICKS_PER_SECOND, clock,
};
pub use drawing::DebugOverlayLines;
pub use input::{Action, Actions, Bindings, Cues, Facing, Input, Key, ParseKeyError, walking};
pub(crate) use input::{HotkeyPressed, InputBuffer, InputDevice, RebindMode, general};
pub use lifecycle::{
    DataLossWarning, ReplaySource, Request, RequestError, RunSelector, UnsavedWork, close_document,
    save_current_run,
};
pub(crate) use lifecycle::{execute_request, save_run_and_exit};
pub use mode::{
    Choice, Launch, LaunchOption, Mode, ModeLookupError, Ranking, RegisterMode, SeedOverride,
    StoryPage,
};
pub(crate) use mode::{LaunchConfig, ModeRegistry};
pub use replay::Replay;
pub(crate) use replay::{
    ExportInProgress, RecordingOutput, ReplayPlayback, SaveGif, cancel_long_work, capture_replay,
};
pub use run::{
    Closing, ClosingSoon, Ended, Finished, Hit, Outcome, PacksReloaded, RegisterRunResource,
    Restored, Run, RunMusic, RunSwitched, Scored, Started,
};
pub(crate) use run::{
    build_state_report, call_with_run_suspended, discard_messages_in_replay, set_run_paused,
};
pub use save::{
    CreateSavePoint, QUICK_SAVE_ACTIONS, RegisterSaved, RunDocument, RunSaveState, SaveKind,
    SavedTypesBuilder, UnfinishedRun, relocate_document,
};
pub(crate) use save::{KeyframeWriter, UnfinishedRuns};
pub(crate) use scores::NewRecord;
pub use scores::{BestResult, HighScores};
pub(crate) use settings::SettingChanged;
pub use settings::{Setting, SettingKind, Settings, standard};
pub use tasks::{
    FileWrite, FileWriter, Job, LongWork, Pacing, WriteStatus, create_file_poll_condition,
};
pub(crate) use tasks::{LongWorkQueue, create_task_pool_plugin, has_no_pending_request};

/// Adds the engine, with no mode, menu or front end. It needs Bevy's `StatesPlugin` and the
/// [`PacksPlugin`](crate::packs::PacksPlugin).
pub struct EnginePlugin;

impl Plugin for EnginePlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins((
            app::plugin,
            tasks::plugin,
            input::plugin,
            settings::plugin,
            mode::plugin,
            run::plugin,
            drawing::plugin,
            replay::plugin,
            save::plugin,
            scores::plugin,
            lifecycle::plugin,
        ));
    }
}
