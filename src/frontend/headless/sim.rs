//! Runs the game headlessly with a simulated clock, for the `sim` command and for tests.

use std::{io::BufRead, time::Duration};

use bevy::{prelude::*, time::TimeUpdateStrategy};

use crate::{
    canvas::Screen,
    engine::{
        self, Bindings, Input, Launch, ModeRegistry, ReplayPlayback, Request, RequestError,
        SeedOverride, SkipDrawing, TICK_DURATION, TICKS_PER_SECOND, general,
    },
    frontend::InputScript,
    storage::Diagnostic,
};

/// Bevy clamps the virtual delta to 250 ms, so longer durations are split into several updates.
const MAX_UPDATE_DURATION: Duration = Duration::from_millis(200);

/// Headless driver that updates an [`App`] with a simulated clock, without sleeping.
///
/// # Examples
///
/// ```
/// use glyphdelve::prelude::*;
///
/// let mut sim = Sim::new(glyphdelve::app());
/// sim.play("runner")?;
/// sim.run("hold Space 0.2")?;
/// assert_eq!(sim.report()["state"]["hero"], "jumping");
/// # Ok::<(), BevyError>(())
/// ```
pub struct Sim {
    /// The simulated app, for direct access to its [`World`].
    pub app: App,
    /// Game time between rendered frames, or `None` to render only on demand.
    frame_interval: Option<Duration>,
    time_until_frame: Duration,
}

impl Sim {
    /// Creates a simulation of `app`, to which all plugins must already have been added.
    ///
    /// The screen is 120x40 cells. The seed is 0 unless `app` already overrides it.
    pub fn new(mut app: App) -> Self {
        app.world_mut().resource_mut::<SeedOverride>().0.get_or_insert(0);
        app.add_plugins(crate::frontend::windowless::plugin);
        app.finish();
        app.cleanup();
        engine::load_user_data(&mut app);
        let mut sim = Self { app, frame_interval: None, time_until_frame: Duration::ZERO };
        // The first update only initialises Bevy's clock.
        sim.update_app(Duration::ZERO, false);
        sim
    }

    /// Sets the render rate to `fps` frames per second of game time. By default, frames are
    /// rendered only on demand.
    pub fn set_fps(&mut self, fps: u32) {
        self.frame_interval = Some(TICK_DURATION * TICKS_PER_SECOND / fps.max(1));
        self.time_until_frame = Duration::ZERO;
    }

    /// Resizes the screen to `size`, in columns and rows.
    pub fn resize(&mut self, size: impl Into<UVec2>) {
        engine::resize_screen(self.app.world_mut(), size.into());
    }

    /// Starts a new run of the mode named `mode`, with the same defaults as the menu.
    ///
    /// # Errors
    ///
    /// Returns a [`RequestError`] if `mode` is not registered or the run fails to start.
    pub fn play(&mut self, mode: &str) -> Result<(), RequestError> {
        let choice = ModeRegistry::find_choice(self.app.world_mut(), mode, None)?;
        self.execute_request(Request::StartOver(choice))
    }

    /// Starts a new run of the level named `level` in the mode named `mode`.
    ///
    /// # Errors
    ///
    /// Returns a [`RequestError`] if `mode` or `level` is unknown, or the run fails to start.
    pub fn play_level(&mut self, mode: &str, level: &str) -> Result<(), RequestError> {
        let choice = ModeRegistry::find_choice(self.app.world_mut(), mode, Some(level))?;
        self.execute_request(Request::StartOver(choice))
    }

    /// Starts a new run from `launch` by executing [`Request::StartOver`].
    ///
    /// # Errors
    ///
    /// Returns a [`RequestError`] if the run fails to start.
    pub fn start(&mut self, launch: Launch) -> Result<(), RequestError> {
        self.execute_request(Request::StartOver(launch.into()))
    }

    /// Executes `request` immediately instead of queueing it for the next update.
    ///
    /// # Errors
    ///
    /// Returns a [`RequestError`] if the engine rejects `request` or fails to execute it.
    pub fn execute_request(&mut self, request: Request) -> Result<(), RequestError> {
        engine::execute_request(self.app.world_mut(), request)
    }

    /// Loads seek keyframes for the current replay from `reader`, which supplies the output of
    /// `glyphdelve keyframes`. Does nothing if no replay is playing.
    pub fn read_keyframes(&mut self, reader: &mut dyn BufRead) {
        if let Some(playback) = self.app.world().get_resource::<ReplayPlayback>()
            && let Some(read_stream) = playback.keyframes.take_stream_reader()
        {
            read_stream(reader);
        }
    }

    /// Parses `script` as a [`InputScript`] and runs it.
    ///
    /// # Errors
    ///
    /// Returns a [`Diagnostic`] with the line and column of the first invalid command. No command
    /// is run in that case.
    pub fn run(&mut self, script: &str) -> Result<(), Diagnostic> {
        self.run_script(&script.parse()?);
        Ok(())
    }

    /// Runs `script` to its end, or until the game quits.
    pub fn run_script(&mut self, script: &InputScript) {
        let mut current_tick = 0;
        for &(tick, input) in &script.inputs {
            self.advance(tick - current_tick);
            if self.has_quit() {
                return;
            }
            self.send(input);
            current_tick = tick;
        }
        self.advance(script.duration_ticks - current_tick);
    }

    /// Writes `input` as a message and runs one update with a zero delta time.
    pub fn send(&mut self, input: Input) {
        self.app.world_mut().write_message(input);
        // Render before a screenshot, so that it captures the current state.
        let bindings = self.app.world().resource::<Bindings>();
        let is_screenshot = match input {
            Input::Press(key) => bindings.find_action(None, key) == Some(general::SCREENSHOT),
            _ => false,
        };
        self.update_app(Duration::ZERO, is_screenshot);
    }

    /// Advances the clock by `tick_count` ticks, or until the game quits.
    pub fn advance(&mut self, tick_count: u32) {
        let mut remaining = TICK_DURATION * tick_count;
        while !remaining.is_zero() && !self.has_quit() {
            if self.time_until_frame.is_zero() {
                self.time_until_frame = self.frame_interval.unwrap_or(Duration::MAX);
            }
            let delta = remaining.min(self.time_until_frame).min(MAX_UPDATE_DURATION);
            remaining -= delta;
            self.time_until_frame -= delta;
            self.update_app(delta, self.time_until_frame.is_zero());
        }
    }

    /// Runs and renders one frame with a delta time of `duration`.
    pub fn run_frame(&mut self, duration: Duration) {
        self.update_app(duration, true);
    }

    /// Renders the current state without advancing the clock, and returns the [`Screen`].
    pub fn screen(&mut self) -> &Screen {
        self.update_app(Duration::ZERO, true);
        self.app.world().resource()
    }

    /// Returns the JSON state report that `glyphdelve sim --print json` prints.
    pub fn report(&mut self) -> serde_json::Value {
        engine::build_state_report(self.app.world_mut())
    }

    /// Returns whether the game is shutting down.
    pub fn has_quit(&self) -> bool {
        self.app.world().resource::<engine::IsShuttingDown>().0
    }

    fn update_app(&mut self, delta: Duration, should_render: bool) {
        let world = self.app.world_mut();
        world.insert_resource(TimeUpdateStrategy::ManualDuration(delta));
        world.resource_mut::<SkipDrawing>().0 = !should_render;
        self.app.update();
    }
}
