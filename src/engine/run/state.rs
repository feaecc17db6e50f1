//! The [`Run`] resource, and the systems that advance it.

use bevy::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::{Ended, Finished, Outcome, RegisterRunResource, Scored};
use crate::{
    engine::{
        app::{
            EngineSystems, GameSystems, ModeId, Phase, PlaySound, Redraw, TICKS_PER_SECOND,
            set_states,
        },
        mode::{Launch, Mode, Ranking},
        settings::Setting,
    },
    packs::PackId,
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<IsPaused>()
        .register_run_resource::<RunMusic>()
        .add_systems(
            FixedUpdate,
            finish_tick.after(GameSystems::Simulate).run_if(in_state(Phase::Playing)),
        )
        .add_systems(FixedPostUpdate, update_states.in_set(EngineSystems::UpdateStates));
}

/// The current run: one play of a mode, from its start to its result. Absent on the main menu.
#[derive(Resource)]
pub struct Run {
    /// The mode that is being played.
    pub mode: ModeId,
    /// The level, seed and options that the run started with.
    pub launch: Launch,
    /// The number of completed ticks.
    pub tick: u32,
    /// The sum of the run's [`Scored`] messages.
    pub score: u32,
    /// The only random number generator that the simulation may use. Visual effects need their own.
    pub rng: Pcg32,
    /// How the run is compared with others. The mode's start system may change it.
    pub ranking: Ranking,
    /// Whether the run can set a best time and become the best replay. Its win and its score count
    /// either way. Loading a save point clears it, and so may the mode's start system.
    pub is_record_eligible: bool,
    /// The launch that Restart uses instead of `launch`. The mode's start system may set it.
    pub restart_launch: Option<Launch>,
    pub(crate) result: Option<Finished>,
    pub(in crate::engine) is_continued: bool,
    pub(in crate::engine) input_mode: InputMode,
    /// The number of changes made outside a tick, which autosave uses to detect them.
    pub(in crate::engine) untracked_change_count: u32,
}

/// The source of a run's input, and whether that input is recorded.
#[derive(Clone, Copy, PartialEq)]
pub enum InputMode {
    Recorded,
    Unrecorded,
    Replay,
    FinishedReplay,
}

/// The name of the music track that loops during the current run. Defaults to the mode's track.
#[derive(Resource)]
pub struct RunMusic(pub Option<&'static str>);

impl Run {
    pub(in crate::engine) fn new(mode: &Mode, launch: Launch, input_mode: InputMode) -> Self {
        Self {
            mode: mode.id,
            rng: Pcg32::seed_from_u64(launch.seed),
            launch,
            tick: 0,
            score: 0,
            ranking: mode.ranking,
            is_record_eligible: true,
            restart_launch: None,
            result: None,
            is_continued: false,
            input_mode,
            untracked_change_count: 0,
        }
    }

    /// Returns whether the run was won or lost, or `None` if it has no result yet.
    pub fn outcome(&self) -> Option<Outcome> {
        self.result.as_ref().map(|result| result.outcome)
    }

    /// Returns whether the run has a result, or is a replay that has reached its end.
    pub fn is_over(&self) -> bool {
        self.result.is_some() || self.input_mode == InputMode::FinishedReplay
    }

    /// Returns whether the run is the playback of a replay. Systems must not write files during
    /// one.
    pub fn is_replay(&self) -> bool {
        matches!(self.input_mode, InputMode::Replay | InputMode::FinishedReplay)
    }

    /// Returns whether the run's input is being recorded for a replay.
    pub fn is_recorded(&self) -> bool {
        self.input_mode == InputMode::Recorded
    }

    /// Returns whether the run was restored from a saved state.
    pub fn is_continued(&self) -> bool {
        self.is_continued
    }

    /// Returns whether the run has ended with a story page and no next level.
    pub(crate) fn has_ending_story(&self) -> bool {
        !self.is_replay()
            && matches!(self.result, Some(Finished { story: Some(_), next_launch: None, .. }))
    }

    /// Returns whether the run is a replay or a play-test, which is discarded when it is left.
    pub(in crate::engine) fn is_temporary(&self) -> bool {
        self.is_replay() || self.launch.parent_mode.is_some()
    }

    /// Derives a seed for a following run from this run's seed and tick, so that replays agree on it.
    pub fn derive_next_seed(&self) -> u64 {
        Pcg32::seed_from_u64(self.launch.seed ^ u64::from(self.tick) << 32)
            .random_range(0..1_000_000)
    }

    /// Returns the elapsed game time in seconds.
    pub fn seconds(&self) -> f32 {
        self.tick as f32 / TICKS_PER_SECOND as f32
    }

    /// Returns the value that the mode's `setting` had when the run started.
    pub fn setting(&self, setting: Setting) -> i32 {
        self.launch.parse_setting_value(setting)
    }

    /// Stops scoring and recording the run. Call it when something other than the launch and the
    /// actions changes the run, since a replay could not reproduce that.
    pub fn disable_recording(&mut self) {
        if !self.is_replay() {
            self.ranking = Ranking::Unranked;
            self.input_mode = InputMode::Unrecorded;
            self.untracked_change_count = self.untracked_change_count.wrapping_add(1);
        }
    }

    /// Sets the launch's `packs`, and disables scoring and recording. Returns whether the run was
    /// ranked before. If the run is over, does nothing and returns false.
    pub(super) fn switch_to_edited_packs(&mut self, packs: Vec<PackId>) -> bool {
        if self.is_over() {
            return false;
        }
        let was_ranked = self.ranking != Ranking::Unranked;
        self.launch.packs = packs;
        self.disable_recording();
        was_ranked
    }
}

fn finish_tick(
    mut run: ResMut<Run>,
    mut scored: MessageReader<Scored>,
    mut finished: MessageReader<Finished>,
    mut redraw: ResMut<Redraw>,
    mut commands: Commands,
) {
    run.tick = run.tick.saturating_add(1);
    run.score = scored.read().fold(run.score, |score, points| score.saturating_add(points.0));
    // A win takes precedence over a loss on the same tick.
    if let Some(result) = finished.read().min_by_key(|result| result.outcome != Outcome::Won) {
        let sound = if result.outcome == Outcome::Won { "win" } else { "lose" };
        commands.write_message(PlaySound::new(sound));
        run.result = Some(result.clone());
        redraw.request();
        commands.trigger(Ended);
    }
}

#[derive(Resource, Default)]
struct IsPaused(bool);

/// Pauses or resumes the current run, with immediate effect on [`Phase`].
pub fn set_run_paused(world: &mut World, is_paused: bool) {
    world.resource_mut::<IsPaused>().0 = is_paused;
    update_states(world);
}

/// Recomputes the [`ModeId`] and [`Phase`] states from the current run.
pub fn update_states(world: &mut World) {
    let run = world.get_resource::<Run>();
    let phase = match run {
        None => Phase::Title,
        Some(run) if run.is_over() => Phase::Over,
        Some(_) if world.resource::<IsPaused>().0 => Phase::Paused,
        Some(_) => Phase::Playing,
    };
    set_states(world, run.map(|run| run.mode), phase);
}

/// Clears the messages of type `M` if the current run is a replay, so that playback does not repeat
/// their side effects.
pub fn discard_messages_in_replay<M: Message>(
    run: Option<Res<Run>>,
    mut messages: ResMut<Messages<M>>,
) {
    if run.is_some_and(|run| run.is_replay()) {
        messages.clear();
    }
}
