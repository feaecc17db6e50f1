//! The command-line interface: parses the arguments, dispatches the subcommand and sets the exit
//! code.

mod args;
mod files;
mod gif_export;
mod keyframes;
mod launcher;
mod outputs;
mod packs;
mod play;
mod replay;
mod sim;
mod start;
mod subprocess;

use std::{
    env,
    ffi::OsString,
    io::{self, Write},
    panic::{self, AssertUnwindSafe},
    process::ExitCode,
};

use bevy::prelude::*;
use clap::{CommandFactory, Parser};

use self::{
    args::{CliArgs, CliCommand},
    subprocess::SubprocessArgs,
};
use crate::{
    canvas::Style,
    engine::{
        self, ModeLookupError, Pacing, RequestError, SeedOverride, Settings, SharedExitReport,
        standard::{MOSAICS, STYLE},
    },
    storage::{self, FileError, HomeDirectory, escape_control_characters},
};

/// An error that terminates a command. The variant determines the process exit code.
#[derive(Debug, thiserror::Error)]
enum CliError {
    /// Invalid arguments. Exit code 2.
    #[error("{0}")]
    Usage(String),
    /// A replay's result differs from its recorded result. Exit code 3.
    #[error("{0}")]
    ReplayMismatch(String),
    /// Any other failure. Exit code 1.
    #[error("{0}")]
    Other(String),
}

impl CliError {
    fn exit_code(&self) -> u8 {
        match self {
            Self::Other(_) => 1,
            Self::Usage(_) => 2,
            Self::ReplayMismatch(_) => 3,
        }
    }
}

impl From<FileError> for CliError {
    fn from(error: FileError) -> Self {
        Self::Other(error.to_string())
    }
}

impl From<RequestError> for CliError {
    fn from(error: RequestError) -> Self {
        match error {
            RequestError::Lookup(error) => error.into(),
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<ModeLookupError> for CliError {
    fn from(error: ModeLookupError) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<String> for CliError {
    fn from(message: String) -> Self {
        Self::Other(message)
    }
}

/// Parses the process's command-line arguments and runs the requested command with `app`.
///
/// Returns the exit code: 0 on success, 2 for a usage error, 3 for a replay mismatch and 1 for any
/// other failure. Exits the process directly on `--help`, `--version` or a parse error.
pub fn run(app: App) -> ExitCode {
    run_with_args(app, env::args_os())
}

/// Runs the command in `argv` with `app`, as [`run`] does for the process's own arguments.
///
/// The first element of `argv` is the program name.
pub fn run_with_args(
    mut app: App,
    argv: impl IntoIterator<Item: Into<OsString> + Clone>,
) -> ExitCode {
    let args = parse_args(argv.into_iter().map(Into::into).collect());
    let get_default_home = || {
        HomeDirectory::from_platform_default()
            .filter(|_| !matches!(args.command, Some(CliCommand::Sim(_))))
    };
    if let Some(home) = args.home.as_ref().map(HomeDirectory::from_path).or_else(get_default_home) {
        home.remove_stale_temp_files();
        app.insert_resource(home);
    }
    storage::remove_stale_temp_files(".".as_ref());
    app.insert_resource(SeedOverride(args.seed.or((!args.is_interactive()).then_some(0))));
    if args.is_interactive() {
        app.insert_resource(Pacing::Live);
    }
    engine::load_user_data(&mut app);
    for (setting, value) in [(STYLE, args.style.map(|style| style as i32)), (MOSAICS, args.mosaics)]
    {
        if let Some(value) = value {
            app.world_mut().resource_mut::<Settings>().set_explicit_value(setting, value);
        }
    }

    let exit_report = app.world().resource::<SharedExitReport>().clone();
    // Catch a panic so that the exit report, which gives the location of rescued data, is still
    // printed.
    let result = panic::catch_unwind(AssertUnwindSafe(|| run_command(app, &args)));
    let report = exit_report.lock_report();
    for message in &report.errors {
        print_to_stderr(message);
    }
    match result {
        Ok(Ok(())) => ExitCode::from(report.exit_code),
        Ok(Err(error)) => {
            print_to_stderr(&error.to_string());
            ExitCode::from(error.exit_code())
        }
        Err(payload) => panic::resume_unwind(payload),
    }
}

/// Parses `argv`, or exits the process after printing the help text or a usage error.
fn parse_args(argv: Vec<OsString>) -> CliArgs {
    let args = CliArgs::try_parse_from(&argv).unwrap_or_else(|error| {
        // clap echoes arguments verbatim, so reparse with control characters escaped to get a
        // message that is safe to print.
        let escaped_argv =
            argv.iter().map(|argument| escape_control_characters(&argument.to_string_lossy()));
        CliArgs::try_parse_from(escaped_argv).err().unwrap_or(clap::Error::new(error.kind())).exit()
    });
    CliArgs { argv, ..args }
}

fn run_command(mut app: App, args: &CliArgs) -> Result<(), CliError> {
    if args.can_spawn_subprocess() {
        app.insert_resource(SubprocessArgs::new(app.world().get_resource()));
        gif_export::plugin(&mut app);
        if args.is_interactive() {
            keyframes::plugin(&mut app);
        }
    }
    args.pack.iter().try_for_each(|path| packs::install_pack(app.world_mut(), path))?;
    match &args.command {
        None => play::run_play_command(app, args, None),
        Some(CliCommand::Play(play)) => play::run_play_command(app, args, Some(play)),
        Some(CliCommand::Sim(sim)) => sim::run_sim_command(app, args, sim),
        Some(CliCommand::Replay(replay)) if args.is_interactive() => {
            play::watch_replay(app, args, replay)
        }
        Some(CliCommand::Replay(replay)) => replay::run_replay_command(app, args, replay),
        Some(CliCommand::Check { file, json }) if packs::is_pack(file) => {
            packs::check_pack(app.world_mut(), file, *json)
        }
        Some(CliCommand::Check { file, json }) => files::check_file(app.world(), args, file, *json),
        Some(CliCommand::Convert { input, output }) => {
            files::convert_file(app.world(), args, input, output)
        }
        Some(CliCommand::Keyframes) => keyframes::run_keyframes_command(app),
        Some(CliCommand::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut CliArgs::command(), "glyphdelve", &mut script);
            write_stdout(&String::from_utf8_lossy(&script))
        }
    }
}

/// Selects the `mono` style if `NO_COLOR` is non-empty and no style is set explicitly. Call it only
/// for terminal output.
fn apply_no_color_env(world: &mut World) {
    if env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        world.resource_mut::<Settings>().set_value_unless_explicit(STYLE, Style::Mono as i32);
    }
}

/// Writes `text` to stdout and flushes it. `BrokenPipe` is not treated as an error.
fn write_stdout(text: &str) -> Result<(), CliError> {
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {error}").into())
        }
        _ => Ok(()),
    }
}

/// Writes `text` as a line to stderr, prefixed with the program name and with control characters
/// escaped. Ignores write errors, because the terminal may be closed.
fn print_to_stderr(text: &str) {
    _ = writeln!(io::stderr(), "glyphdelve: {}", escape_control_characters(text));
}

/// Prints `value` to stdout as one line of JSON, with every control character escaped.
fn print_json(value: &serde_json::Value) -> Result<(), CliError> {
    let escape = |character: char| {
        if character.is_control() {
            format!("\\u{:04x}", u32::from(character))
        } else {
            character.to_string()
        }
    };
    write_stdout(&(value.to_string().chars().map(escape).collect::<String>() + "\n"))
}
