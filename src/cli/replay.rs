//! The headless `replay` command, which verifies a replay and exports it as a GIF or asciicast.

use std::ops::Range;

use bevy::prelude::*;
use indicatif::ProgressBar;
use serde_json::json;

use super::{
    CliError,
    args::{self, CliArgs},
    outputs, print_json,
};
use crate::{
    canvas::{ColourDepth, GlyphSet},
    engine::{self, ExportInProgress, Replay, ReplayPlayback, Request, Run, TICKS_PER_SECOND},
    frontend::{
        GifQuality, Sim,
        export::{asciicast, gif},
    },
    storage::{self, Source},
};

pub(super) fn run_replay_command(
    app: App,
    args: &CliArgs,
    options: &args::ReplayArgs,
) -> Result<(), CliError> {
    let gif_path = options.gif.as_deref();
    let cast_path = options.cast.as_deref();
    outputs::validate_output_paths(
        &[Some(&options.file)],
        &[(gif_path, &gif::GIF_SIGNATURE), (cast_path, &asciicast::ASCIICAST_SIGNATURE)],
    )?;
    let replay = Replay::from_source(&Source::read(&options.file)?)?;
    let tick_range = resolve_tick_range(&replay, options)?;
    let mut sim = Sim::new(app);
    sim.app.insert_resource(ExportInProgress);
    sim.resize(options.size);

    let mismatch = match sim.execute_request(Request::Watch(replay.clone().into())) {
        Ok(()) => {
            export_replay(&mut sim, args, options, tick_range)?;
            verify_replay(&mut sim)
        }
        Err(error) => Some(error.to_string()),
    };
    if options.json {
        let mut report = sim.report();
        if mismatch.is_some() {
            let replayed = json!({ "tick": report["tick"], "state": report["state"] });
            report = json!({
                "mode": replay.launch.mode,
                "paused": false,
                "tick": replay.result.tick,
                "state": replay.result.state,
                "differs": true,
                "replayed": (!replayed["state"].is_null()).then_some(replayed),
            });
        }
        print_json(&report)?;
    }
    mismatch.map(CliError::ReplayMismatch).map_or(Ok(()), Err)
}

/// Returns the tick range of `replay` selected by `--from` and `--to`, or a usage error.
fn resolve_tick_range(replay: &Replay, options: &args::ReplayArgs) -> Result<Range<u32>, CliError> {
    let tick_count = replay.result.tick as u32;
    let tick_range = options.from.unwrap_or(0)..options.to.unwrap_or(tick_count).min(tick_count);
    let message = match options.from.or(options.to) {
        Some(_) if options.gif.is_none() && options.cast.is_none() => {
            "--from and --to require --gif or --cast".to_owned()
        }
        Some(_) if tick_range.start > tick_count => {
            format!(
                "--from {} exceeds the replay duration of {}",
                engine::clock(tick_range.start),
                engine::clock(tick_count)
            )
        }
        Some(_) if tick_range.start > tick_range.end => "--to is before --from".to_owned(),
        _ => return Ok(tick_range),
    };
    Err(CliError::Usage(message))
}

/// Exports `tick_range` of the replay running in `sim` to the `--gif` and `--cast` paths, if given,
/// and displays a progress bar. The asciicast export restarts the replay.
fn export_replay(
    sim: &mut Sim,
    args: &CliArgs,
    options: &args::ReplayArgs,
    tick_range: Range<u32>,
) -> Result<(), CliError> {
    let progress_bar = options
        .gif
        .as_ref()
        .or(options.cast.as_ref())
        .map(|_| ProgressBar::new(tick_range.end.into()));
    let report_progress = |tick: u32| {
        progress_bar.iter().for_each(|progress_bar| progress_bar.set_position(tick.into()))
    };
    if let Some(path) = &options.gif {
        let quality = if options.fine { GifQuality::Fine } else { GifQuality::Small };
        storage::write_file_streaming(path, &gif::GIF_SIGNATURE, |file| {
            gif::write_gif(sim, tick_range.clone(), options.fps, quality, file, report_progress)
        })?;
    }
    if let Some(path) = &options.cast {
        // The playback terminal is unknown, so use a widely supported glyph set.
        sim.app.insert_resource(GlyphSet::Quadrants);
        sim.execute_request(Request::Restart)?;
        let colour_depth = args.colours.unwrap_or(ColourDepth::True);
        storage::write_file_streaming(path, &asciicast::ASCIICAST_SIGNATURE, |file| {
            asciicast::write_asciicast(
                sim,
                tick_range,
                options.fps,
                colour_depth,
                file,
                report_progress,
            )
        })?;
    }
    progress_bar.inspect(ProgressBar::finish_and_clear);
    Ok(())
}

/// Advances `sim` until the replay ends. Returns a description of the mismatch with the recorded
/// result, or `None` if the results match.
fn verify_replay(sim: &mut Sim) -> Option<String> {
    while !sim.app.world().resource::<Run>().is_over() && !sim.has_quit() {
        sim.advance(TICKS_PER_SECOND);
    }
    sim.app.world().get_resource::<ReplayPlayback>()?.describe_mismatch()
}
