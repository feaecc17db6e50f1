//! Exports a GIF from the result screen, by running `replay --gif` in a subprocess.

use std::{
    path::{Path, PathBuf},
    process::Child,
};

use bevy::prelude::*;

use super::subprocess::SubprocessArgs;
use crate::{
    engine::{
        self, GameSystems, Notice, Redraw, Replay, ReplayPlayback, SaveGif, Settings,
        SharedExitReport, TICKS_PER_SECOND, standard::STYLE,
    },
    storage::HomeDirectory,
};

pub(super) fn plugin(app: &mut App) {
    if app.world().contains_resource::<HomeDirectory>() {
        let exit_report = app.world().resource::<SharedExitReport>().clone();
        app.add_message::<SaveGif>()
            .insert_resource(GifExporter { job: None, exit_report })
            .add_systems(
                Update,
                (handle_export_requests, poll_export_job).chain().in_set(GameSystems::Watch),
            );
    }
}

#[derive(Resource)]
struct GifExporter {
    /// The running export process and its output path.
    job: Option<(Child, PathBuf)>,
    exit_report: SharedExitReport,
}

impl Drop for GifExporter {
    /// Waits for a running export and adds its outcome to the exit report.
    fn drop(&mut self) {
        if let Some((mut child, gif_path)) = self.job.take() {
            _ = child.wait();
            let (Notice::Info(text) | Notice::Error(text)) = create_outcome_notice(&gif_path);
            self.exit_report.lock_report().errors.push(text);
        }
    }
}

fn handle_export_requests(world: &mut World) {
    if world.resource_mut::<Messages<SaveGif>>().drain().count() == 0
        || world.resource::<GifExporter>().job.is_some()
    {
        return;
    }
    let notice = match spawn_export_process(world) {
        Ok(job) => {
            world.resource_mut::<GifExporter>().job = Some(job);
            Notice::Info("Exporting the GIF in the background".to_owned())
        }
        Err(error) => {
            Notice::Error(format!("GIF export failed: {}", engine::format_first_line(error)))
        }
    };
    world.write_message(notice);
}

/// Spawns the export process and returns it with the GIF path. The replay is saved next to the GIF,
/// so that another time range can be exported later.
fn spawn_export_process(world: &mut World) -> Result<(Child, PathBuf)> {
    let playing =
        world.get_resource::<ReplayPlayback>().map(|playback| Replay::clone(&playback.replay));
    let replay = playing.or_else(|| engine::capture_replay(world)).ok_or("there is no replay")?;
    let home = world.resource::<HomeDirectory>();
    let replay_path =
        HomeDirectory::find_unused_path(&home.0.join("screenshots/glyphdelve.replay"));
    let gif_path = HomeDirectory::find_unused_path(&replay_path.with_extension("gif"));
    home.write_file(&replay_path, Replay::FILE_KIND, &replay.to_bytes())?;
    let start_seconds = (replay.result.tick as f64 / f64::from(TICKS_PER_SECOND)
        - f64::from(SaveGif::DURATION_SECONDS))
    .max(0.0);
    let mut command = world.resource::<SubprocessArgs>().build_command()?;
    command
        .arg("replay")
        .arg(&replay_path)
        .arg("--gif")
        .arg(&gif_path)
        .arg(format!("--from={start_seconds}"));
    // Pass the style explicitly, because a `--style` override is not in the settings file.
    command.arg("--style").arg(STYLE.serialize_value(world.resource::<Settings>().get(STYLE)));
    // Use a new process group, so that a signal to the game's group does not interrupt the export.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    Ok((command.spawn()?, gif_path))
}

fn poll_export_job(
    mut exporter: ResMut<GifExporter>,
    mut notices: MessageWriter<Notice>,
    mut redraw: ResMut<Redraw>,
) {
    // Request redraws while the export runs, or an idle front end would not poll for completion.
    if exporter.job.is_some() {
        redraw.request();
    }
    if let Some((_, gif_path)) =
        exporter.job.take_if(|(child, _)| !matches!(child.try_wait(), Ok(None)))
    {
        notices.write(create_outcome_notice(&gif_path));
    }
}

fn create_outcome_notice(gif_path: &Path) -> Notice {
    match gif_path.is_file() {
        true => Notice::Info(format!("Saved {}", gif_path.display())),
        false => Notice::Error(format!(
            "Cannot export {}: try `glyphdelve replay --gif` on the replay file next to it",
            gif_path.display()
        )),
    }
}
