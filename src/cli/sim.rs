//! The `sim` command, which runs the game headless with scripted input.

use std::{
    io::{self, IsTerminal},
    path::Path,
};

use bevy::prelude::*;

use super::{
    CliError, apply_no_color_env,
    args::{self, CliArgs, OutputFormat},
    outputs, print_json,
    start::{ResumePolicy, apply_play_args},
    write_stdout,
};
use crate::{
    canvas::{ColourDepth, GlyphSet},
    engine::{self, Replay, Settings},
    frontend::{AnsiEncoder, InputScript, PNG_SIGNATURE, Sim, capabilities, png_of},
    storage::{self, Source},
};

pub(super) fn run_sim_command(
    mut app: App,
    args: &CliArgs,
    options: &args::SimArgs,
) -> Result<(), CliError> {
    if options.should_resume && args.home.is_none() {
        return Err(CliError::Usage(
            "--continue requires --home, the directory that contains the saved run".to_owned(),
        ));
    }
    let script = options.script.as_deref().map(read_script).transpose()?.unwrap_or_default();
    outputs::validate_output_paths(
        &[options.play.file.as_deref(), options.script.as_deref()],
        &[
            (options.png.as_deref(), &PNG_SIGNATURE),
            (options.play.record.as_deref(), Replay::FILE_KIND),
        ],
    )?;
    if options.png.is_none() {
        apply_no_color_env(app.world_mut());
    }
    let mut sim = Sim::new(app);
    sim.resize(options.size);
    sim.set_fps(options.fps);
    let resume_policy =
        if options.should_resume { ResumePolicy::RequireResume } else { ResumePolicy::StartNew };
    apply_play_args(sim.app.world_mut(), args, &options.play, resume_policy)?;
    sim.run_script(&script);

    let screenshot = options.png.as_ref().map(|path| (path, sim.screen().clone()));
    let is_terminal = io::stdout().is_terminal();
    sim.app.insert_resource(if is_terminal {
        capabilities::detect_glyph_set()
    } else {
        GlyphSet::Quadrants
    });
    let screen = sim.screen().clone();
    let report = sim.report();
    let style = sim.app.world().resource::<Settings>().style();
    engine::save_run_and_exit(sim.app.world_mut(), AppExit::Success);
    if let Some((path, screen)) = screenshot {
        let screen = screen.reduced_to(args.colours.unwrap_or(ColourDepth::True));
        storage::write_file(path, &PNG_SIGNATURE, &png_of(&screen))?;
    }
    match options.print {
        OutputFormat::Text => write_stdout(&screen.text()),
        OutputFormat::Ansi => write_stdout(
            &AnsiEncoder::new(args.colours.unwrap_or(ColourDepth::True))
                .encode_lines(&screen, style),
        ),
        OutputFormat::Json => print_json(&report),
    }
}

fn read_script(path: &Path) -> Result<InputScript, CliError> {
    let file = match path.to_str() {
        Some("-") => Source::from_reader("standard input".as_ref(), io::stdin(), 0)?,
        _ => Source::read(path)?,
    };
    Ok(file
        .decode_text()
        .and_then(|text| text.parse::<InputScript>())
        .map_err(|diagnostic| diagnostic.into_file_error(&file.path))?)
}
