//! Stores the score and the replay of a run that has ended.

use std::sync::Arc;

use bevy::prelude::*;

use super::{BestResult, HighScores};
use crate::{
    engine::{
        mode::{LeaderboardKey, ModeRegistry, Ranking},
        replay::{Replay, capture_replay},
        run::{Ended, RegisterRunResource, Run},
        tasks::{FileWrite, FileWriter, Pacing},
    },
    storage::HomeDirectory,
};

pub(super) fn plugin(app: &mut App) {
    app.register_run_resource::<NewRecord>().add_observer(store_result_on_end);
}

/// Present if the current run has ended with the best result of its leaderboard.
#[derive(Resource)]
pub struct NewRecord;

fn store_result_on_end(_: On<Ended>, mut commands: Commands) {
    commands.run_system_cached(capture_replay.pipe(store_result));
}

fn store_result(
    In(replay): In<Option<Replay>>,
    run: Res<Run>,
    modes: Res<ModeRegistry>,
    home: Option<Res<HomeDirectory>>,
    writer: Res<FileWriter>,
    pacing: Res<Pacing>,
    mut scores: ResMut<HighScores>,
    mut commands: Commands,
) {
    if run.is_replay() || run.ranking == Ranking::Unranked {
        return;
    }
    let key = LeaderboardKey::from_launch(&modes[run.mode], &run.launch);
    let stem = HomeDirectory::sanitise_file_stem(&key.to_string());
    let best_file_name = format!("replays/{}-best-{stem}.replay", run.mode.0);
    let mut previous_best = BestResult::default();
    if let Some(home) = &home {
        // Reload, because another process may have set a record. Read errors were reported at
        // startup.
        _ = scores.load_stored_scores(home);
        // Include the result of the best replay, in case the score file is missing.
        previous_best = read_replay_result(home, &best_file_name, run.ranking).unwrap_or_default();
    }
    let previous_best = previous_best
        .merge_result(scores.find_best_result(&modes[run.mode], &run.launch).unwrap_or_default());
    let result = BestResult::from_run(&run);
    let is_record = run.is_record_eligible && result.is_better_than(previous_best);
    let best = result.merge_result(previous_best);
    if best != BestResult::default() {
        scores.insert_result(run.mode.0, key, best);
    }
    if is_record {
        commands.insert_resource(NewRecord);
    }

    let Some(home) = home.as_deref() else { return };
    if let Some(replay) = replay.map(Arc::new) {
        if is_record {
            let write =
                create_replay_write(home, best_file_name, &replay, Some((result, run.ranking)));
            writer.queue_write(*pacing, write.with_result_flag());
        }
        let last_file_name = format!("replays/{}-last.replay", run.mode.0);
        writer.queue_write(*pacing, create_replay_write(home, last_file_name, &replay, None));
    }
    writer.queue_write(*pacing, scores.create_write(home.clone()));
}

fn read_replay_result(
    home: &HomeDirectory,
    file_name: &str,
    ranking: Ranking,
) -> Option<BestResult> {
    let path = home.find_usable_path(file_name, Replay::FILE_KIND);
    let (_, summary) = Replay::read_summary(&path).ok()?;
    let is_timed_win = ranking == Ranking::Time && summary.state["outcome"] == "won";
    let score = summary.state["score"].as_u64().unwrap_or(0) as u32;
    Some(BestResult { score, ticks: is_timed_win.then_some(summary.tick as u32), won: false })
}

/// Returns a write of `replay` to `file_name`. With a `record`, it never replaces a better replay.
fn create_replay_write(
    home: &HomeDirectory,
    file_name: String,
    replay: &Arc<Replay>,
    record: Option<(BestResult, Ranking)>,
) -> FileWrite {
    let home = home.clone();
    let replay = replay.clone();
    FileWrite::new(file_name.clone(), move || {
        let _lock = home.acquire_lock()?;
        // Another process may have stored a better run since this one ended.
        if let Some((result, ranking)) = record
            && read_replay_result(&home, &file_name, ranking)
                .is_some_and(|stored| stored.is_better_than(result))
        {
            return Ok(());
        }
        let path = home.find_usable_path(&file_name, Replay::FILE_KIND);
        home.write_file(path, Replay::FILE_KIND, &replay.to_bytes())
    })
}
