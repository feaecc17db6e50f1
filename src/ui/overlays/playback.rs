//! Replay playback controls (pause, speed and seek), and the bar that displays them.

use std::time::{Duration, Instant};

use bevy::prelude::*;

use crate::{
    canvas::Screen,
    engine::{
        ExportInProgress, GameSystems, Input, Key, Pacing, Phase, PlaySound, Redraw,
        ReplayPlayback, Request, Run, RunSwitched, TICK_DURATION, TICKS_PER_SECOND, clock,
        has_no_pending_request,
    },
    ui::{
        MenuStack,
        theme::{GOLD, PANEL_BACKGROUND},
    },
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<PlaybackControls>()
        .add_observer(reset_controls)
        .add_systems(
            PreUpdate,
            handle_playback_keys.run_if(has_no_pending_request).in_set(GameSystems::Input),
        )
        .add_systems(
            RunFixedMainLoop,
            schedule_seek_ticks
                .run_if(has_no_pending_request)
                .in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
        )
        .add_systems(FixedLast, enforce_seek_deadline)
        .add_systems(
            RunFixedMainLoop,
            update_seek_progress
                .run_if(has_no_pending_request)
                .in_set(RunFixedMainLoopSystems::AfterFixedMainLoop),
        );
}

const SPEED_RANGE: std::ops::RangeInclusive<f32> = 0.25..=8.0;
const SEEK_STEP_TICKS: u32 = 5 * TICKS_PER_SECOND;
/// A seek simulates every tick from a keyframe to its target. These two limits bound that work per
/// frame.
const MAX_SEEK_TICKS_PER_FRAME: u32 = 600;
const MAX_SEEK_TIME_PER_FRAME: Duration = Duration::from_millis(10);

/// The pause and seek state of replay playback.
#[derive(Resource, Default)]
pub struct PlaybackControls {
    /// Whether the user has paused playback, which opens no menu.
    is_pause_requested: bool,
    /// The target tick of the seek in progress.
    target_tick: Option<u32>,
    /// The playback speed to restore, while the replay is being restarted from a keyframe.
    speed_to_restore: Option<f32>,
    /// The tick of the keyframe that the last seek restarted from.
    last_keyframe_tick: Option<u32>,
    /// The time at which this frame stops simulating seek ticks.
    deadline: Option<Instant>,
}

impl PlaybackControls {
    pub fn is_paused(&self) -> bool {
        self.is_pause_requested && self.target_tick.is_none()
    }
}

/// Resets the controls for another run, unless it is the same replay restarted from a keyframe.
fn reset_controls(_: On<RunSwitched>, mut controls: ResMut<PlaybackControls>) {
    if controls.speed_to_restore.is_none() {
        *controls = default();
    }
}

fn handle_playback_keys(
    mut inputs: MessageReader<Input>,
    run: Option<Res<Run>>,
    menu_stack: Res<MenuStack>,
    playback: Option<Res<ReplayPlayback>>,
    pacing: Res<Pacing>,
    mut controls: ResMut<PlaybackControls>,
    mut time: ResMut<Time<Virtual>>,
    mut requests: MessageWriter<Request>,
    mut redraw: ResMut<Redraw>,
) {
    controls.deadline = (*pacing == Pacing::Live).then(|| Instant::now() + MAX_SEEK_TIME_PER_FRAME);
    let previous_target = controls.target_tick;
    let Some((tick, playback)) =
        run.map(|run| run.tick).zip(playback).filter(|_| !menu_stack.has_closable_page())
    else {
        return inputs.clear();
    };
    let length = playback.replay.recording.tick_count as u32;
    let has_ended = !menu_stack.is_empty();
    for input in inputs.read() {
        let (&Input::Press(key) | &Input::Repeat(key @ (Key::A | Key::D))) = input else {
            continue;
        };
        let base_tick = controls.target_tick.unwrap_or(tick);
        let speed = time.relative_speed();
        match key {
            Key::A | Key::PadL1 => {
                controls.target_tick = Some(base_tick.saturating_sub(SEEK_STEP_TICKS))
            }
            // The digit key `n` seeks to `n` tenths of the replay's length.
            _ if let Ok(tenths) = key.to_string().parse::<u32>() => {
                controls.target_tick = Some(length / 10 * tenths)
            }
            // After the replay has ended, the remaining keys control the result menu.
            _ if has_ended => continue,
            Key::D | Key::PadR1 => {
                controls.target_tick = Some((base_tick + SEEK_STEP_TICKS).min(length))
            }
            Key::Space | Key::PadA => controls.is_pause_requested = !controls.is_pause_requested,
            Key::Right | Key::PadRight => {
                time.set_relative_speed((speed * 2.0).min(*SPEED_RANGE.end()))
            }
            Key::Left | Key::PadLeft => {
                time.set_relative_speed((speed / 2.0).max(*SPEED_RANGE.start()))
            }
            _ => continue,
        }
        redraw.request();
    }
    let Some(target_tick) = controls.target_tick else { return };
    // A closer keyframe may arrive during the seek.
    let keyframe = playback.keyframes.find_tick_at_or_before(target_tick);
    let is_untried =
        keyframe != controls.last_keyframe_tick || controls.target_tick != previous_target;
    let can_skip_to_keyframe =
        is_untried && keyframe.is_some_and(|keyframe| keyframe > tick + SEEK_STEP_TICKS);
    if target_tick < tick || can_skip_to_keyframe {
        controls.speed_to_restore = Some(time.relative_speed());
        controls.last_keyframe_tick = keyframe;
        requests.write(Request::Seek(target_tick));
    }
}

/// Adds fixed-timestep overstep so that this frame simulates up to the seek target and no further.
fn schedule_seek_ticks(
    run: Option<Res<Run>>,
    mut controls: ResMut<PlaybackControls>,
    mut time: ResMut<Time<Virtual>>,
    mut fixed_time: ResMut<Time<Fixed>>,
) {
    if let Some(speed) = controls.speed_to_restore.take() {
        time.set_relative_speed(speed);
    }
    if let Some((run, target_tick)) = run.zip(controls.target_tick) {
        let required_time =
            TICK_DURATION * target_tick.saturating_sub(run.tick).min(MAX_SEEK_TICKS_PER_FRAME);
        let accumulated_time = fixed_time.overstep() + time.delta();
        fixed_time.accumulate_overstep(required_time.saturating_sub(accumulated_time));
    }
}

/// Discards the frame's remaining seek ticks after its deadline, so that the frame is drawn on
/// time.
fn enforce_seek_deadline(controls: Res<PlaybackControls>, mut fixed_time: ResMut<Time<Fixed>>) {
    if controls.target_tick.is_some()
        && controls.deadline.is_some_and(|deadline| Instant::now() > deadline)
    {
        fixed_time.discard_overstep(Duration::MAX);
    }
}

/// Mutes sound effects during a seek, and ends the seek at its target or at the end of the run.
fn update_seek_progress(
    run: If<Res<Run>>,
    phase: Res<State<Phase>>,
    mut controls: ResMut<PlaybackControls>,
    mut sounds: ResMut<Messages<PlaySound>>,
    mut redraw: ResMut<Redraw>,
) {
    if let Some(target_tick) = controls.target_tick {
        sounds.clear();
        redraw.request();
        controls.target_tick.take_if(|_| run.tick >= target_tick || *phase == Phase::Over);
    }
}

pub(super) fn draw_playback_bar(
    run: If<Res<Run>>,
    export: Option<Res<ExportInProgress>>,
    controls: Res<PlaybackControls>,
    time: Res<Time<Virtual>>,
    menu_stack: Res<MenuStack>,
    playback: If<Res<ReplayPlayback>>,
    mut screen: ResMut<Screen>,
) {
    if export.is_none() && menu_stack.is_empty() {
        let speed = time.relative_speed();
        let space_label = if controls.is_pause_requested { "play" } else { "pause" };
        let length = clock(playback.replay.recording.tick_count as u32);
        let line = format!(
            " {} of {length}, x{speed}  Space {space_label}  ←→ speed  A D 0-9 seek  Esc menu ",
            clock(run.tick)
        );
        let y = screen.size().y - 2;
        screen.print_centred_text(y, &line, PANEL_BACKGROUND, GOLD);
    }
}
