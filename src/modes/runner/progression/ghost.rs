//! Records and plays back the ghost of the best run for each seed. A ghost stores positions instead
//! of inputs, so it stays valid when the rules change.
//!
//! A ghost file uses the packed format. The body has two bytes per tick: the signed height in
//! pixels and the pose. The header has the score at half-second intervals, except in files from the
//! first release.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    engine::{
        BestResult, Ended, FileWrite, FileWriter, Notice, Pacing, Ranking, RegisterRunResource,
        RegisterSaved, Run, Started, TICKS_PER_SECOND,
    },
    modes::runner::{
        Hero, MODE, RunnerSystems, UNITS_PER_PIXEL, choices::get_level_name, hero::pose::HeroPose,
    },
    storage::{Diagnostic, FileError, HomeDirectory, packed::PackedFormat},
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<BestGhostCache>()
        .register_run_resource::<ActiveGhost>()
        .add_systems(
            FixedUpdate,
            record_ghost_frame
                .in_set(RunnerSystems::Settle)
                .after(super::run_summary::finish_run_if_over),
        )
        .add_observer(load_ghost)
        .add_observer(save_ghost_if_best)
        .register_saved(MODE)
        .resource::<RecordedFrames>("footprints")
        .resource::<ScoreSplits>("splits");
}

const GHOST_FORMAT: PackedFormat<GhostHeader> = PackedFormat::new("ghost", 1);
/// Recording stops after 30 minutes, to bound memory use.
const MAX_RECORDED_TICKS: usize = 30 * 60 * TICKS_PER_SECOND as usize;

/// The interval between score samples.
const SPLIT_INTERVAL_TICKS: usize = 30;

/// A recorded run: its result, a `[height, pose]` frame per tick, and its score samples.
#[derive(Clone)]
struct GhostRecording {
    result: BestResult,
    frames: Vec<[u8; 2]>,
    splits: Vec<u32>,
}

impl GhostRecording {
    fn is_better_than(&self, other: Option<&Self>) -> bool {
        other.is_none_or(|other| self.result.is_better_than(other.result))
    }
}

#[derive(Serialize, Deserialize)]
struct GhostHeader {
    result: BestResult,
    #[serde(rename = "ticks")]
    tick_count: usize,
    #[serde(default)]
    splits: Vec<u32>,
}

/// The current run's score, sampled every [`SPLIT_INTERVAL_TICKS`].
#[derive(Resource, Default, Serialize, Deserialize)]
pub(crate) struct ScoreSplits(Vec<u32>);

/// The hero's `[height, pose]` on each tick of the current run.
#[derive(Resource, Default, Serialize, Deserialize)]
struct RecordedFrames(Vec<[u8; 2]>);

/// The file name and ghost of the most recent best run. Used when no ghost file is available.
#[derive(Resource, Default)]
struct BestGhostCache(Option<(String, GhostRecording)>);

/// The ghost played back during the current run, if any.
#[derive(Resource)]
pub(crate) struct ActiveGhost(Option<GhostRecording>);

impl ActiveGhost {
    /// Returns the latest score in `splits` minus the ghost's score on the same tick, or `None` if
    /// there is no ghost or its recording has ended.
    pub fn compute_score_lead(&self, splits: &ScoreSplits) -> Option<i64> {
        let ghost = self.0.as_ref()?;
        let index = splits.0.len().checked_sub(1)?;
        let tick = index * SPLIT_INTERVAL_TICKS;
        let tick_count = ghost.frames.len();
        // Interpolate the score linearly for a ghost without splits.
        let interpolate_score =
            || i64::from(ghost.result.score) * tick as i64 / tick_count.max(1) as i64;
        let ghost_score =
            ghost.splits.get(index).map_or_else(interpolate_score, |&score| score.into());
        (tick < tick_count).then(|| i64::from(splits.0[index]) - ghost_score)
    }

    /// Returns the ghost's height in pixels and its pose on `tick`, or `None` if there is no such
    /// frame.
    pub fn get_frame(&self, tick: u32) -> Option<(f32, HeroPose)> {
        let [height, pose] = *self.0.as_ref()?.frames.get(tick.saturating_sub(1) as usize)?;
        Some((f32::from(height as i8), *HeroPose::ALL.get(usize::from(pose))?))
    }
}

/// Returns the ghost file name for the level, seed, level revision and packs of `run`.
fn format_ghost_file_name(run: &Run) -> String {
    let packs: String =
        run.launch.packs.iter().map(|pack| format!("-{:08x}", pack.checksum)).collect();
    let revision = run.launch.level_revision.map_or_default(|revision| format!("-e{revision}"));
    format!(
        "ghosts/{}-{}{revision}{packs}.ghost",
        HomeDirectory::sanitise_file_stem(get_level_name(&run.launch)),
        run.launch.seed
    )
}

fn read_ghost(home: &HomeDirectory, name: &str) -> Result<Option<GhostRecording>, FileError> {
    let Some(file) = home.read_file(name)? else { return Ok(None) };
    let decode = || {
        let (GhostHeader { result, tick_count, splits }, mut body) =
            GHOST_FORMAT.open_reader(&file.bytes[..])?;
        let frames =
            body.read_bytes(2 * tick_count.min(MAX_RECORDED_TICKS))?.as_chunks().0.to_vec();
        body.verify_end_of_body().map(|()| Some(GhostRecording { result, frames, splits }))
    };
    decode().map_err(|diagnostic: Diagnostic| diagnostic.into_file_error(&file.path))
}

fn load_ghost(
    started: On<Started>,
    run: Res<Run>,
    home: Option<Res<HomeDirectory>>,
    cache: Res<BestGhostCache>,
    mut notices: MessageWriter<Notice>,
    mut commands: Commands,
) {
    if started.0 != MODE {
        return;
    }
    let name = format_ghost_file_name(&run);
    let stored = home.and_then(|home| {
        read_ghost(&home, &name)
            .inspect_err(|error| _ = notices.write(Notice::Error(error.to_string())))
            .ok()?
    });
    let cached =
        cache.0.clone().filter(|(cached_name, _)| *cached_name == name).map(|(_, ghost)| ghost);
    commands.insert_resource(ActiveGhost(stored.or(cached).filter(|_| !run.is_replay())));
    commands.insert_resource(RecordedFrames::default());
    commands.insert_resource(ScoreSplits::default());
}

fn record_ghost_frame(
    hero: Single<&Hero>,
    run: Res<Run>,
    mut frames: ResMut<RecordedFrames>,
    mut splits: ResMut<ScoreSplits>,
) {
    if frames.0.len() < MAX_RECORDED_TICKS {
        splits.0.resize(frames.0.len() / SPLIT_INTERVAL_TICKS + 1, run.score);
        frames.0.push([
            (hero.height() / UNITS_PER_PIXEL).clamp(-128, 127) as u8,
            HeroPose::from_hero(&hero) as u8,
        ]);
    }
}

fn save_ghost_if_best(
    _: On<Ended>,
    run: Res<Run>,
    home: Option<Res<HomeDirectory>>,
    active_ghost: If<Res<ActiveGhost>>,
    frames: If<Res<RecordedFrames>>,
    splits: If<Res<ScoreSplits>>,
    writer: Res<FileWriter>,
    pacing: Res<Pacing>,
    mut cache: ResMut<BestGhostCache>,
) {
    if run.is_replay() || run.ranking == Ranking::Unranked {
        return;
    }
    let If(active_ghost) = active_ghost;
    let If(frames) = frames;
    let name = format_ghost_file_name(&run);
    let ghost = GhostRecording {
        result: BestResult::from_run(&run),
        frames: frames.0.clone(),
        splits: splits.0.0.clone(),
    };
    if !ghost.is_better_than(active_ghost.0.as_ref()) {
        return;
    }
    cache.0 = Some((name.clone(), ghost.clone()));
    if let Some(home) = home.as_deref().cloned() {
        writer.queue_write(
            *pacing,
            FileWrite::new(name.clone(), move || write_ghost(&home, &name, &ghost)),
        );
    }
}

/// Writes `ghost` to the file `name`, unless the existing file is unreadable or has an equal or
/// better result.
fn write_ghost(home: &HomeDirectory, name: &str, ghost: &GhostRecording) -> Result<(), FileError> {
    let _lock = home.acquire_lock()?;
    if !read_ghost(home, name).is_ok_and(|stored| ghost.is_better_than(stored.as_ref())) {
        return Ok(());
    }
    let header = GhostHeader {
        result: ghost.result,
        tick_count: ghost.frames.len(),
        splits: ghost.splits.clone(),
    };
    let bytes =
        GHOST_FORMAT.encode_file(&header, |body| body.write_all(ghost.frames.as_flattened()));
    home.write_file(name, &GHOST_FORMAT, &bytes)
}
