//! Selects the window or terminal front end, with a fallback from the window to the terminal.

use bevy::prelude::*;

use super::{CliError, args::CliArgs, print_to_stderr};
use crate::frontend::capabilities;

const SIM_HINT: &str = "`glyphdelve sim` runs the game with no display";

pub(super) fn run_frontend(app: App, args: &CliArgs) -> Result<(), CliError> {
    let should_use_window = args.window || (cfg!(feature = "window") && !args.terminal);
    if should_use_window { run_in_window(app, args) } else { run_in_terminal(app, args) }
}

/// Prints a warning with `reason` and returns `Ok` if the terminal front end can replace the
/// window. Returns an error if `--window` was given or no terminal is available.
fn check_terminal_fallback(reason: &str, args: &CliArgs) -> Result<(), CliError> {
    let hint =
        match (args.window, cfg!(feature = "terminal") && capabilities::is_terminal_available()) {
            (true, _) => format!(". Try --terminal, or {SIM_HINT}"),
            (false, false) => format!(", and this is not a terminal. {SIM_HINT}"),
            (false, true) => {
                print_to_stderr(&format!("falling back to the terminal: {reason}"));
                return Ok(());
            }
        };
    Err(format!("cannot open a window: {reason}{hint}").into())
}

#[cfg(feature = "window")]
fn run_in_window(mut app: App, args: &CliArgs) -> Result<(), CliError> {
    if let Err(reason) = crate::frontend::window::add_window_plugins(&mut app) {
        return check_terminal_fallback(&reason, args).and_then(|()| run_in_terminal(app, args));
    }
    let exit_report = app.world().resource::<crate::engine::SharedExitReport>().clone();
    #[cfg(windows)]
    let console = crate::frontend::console::DetachedConsole::detach_if_unshared();
    let exit_result = crate::frontend::window::run_event_loop(app);
    // A failure that the app reported itself has already set `exit_code`.
    let reason = match exit_result {
        Ok(exit) if exit.is_error() && exit_report.lock_report().exit_code == 0 => {
            "the event loop exited with an error".to_owned()
        }
        Ok(_) => return Ok(()),
        Err(reason) => reason,
    };
    #[cfg(windows)]
    console.into_iter().for_each(|console| console.allocate_console());
    if !args.can_spawn_subprocess() {
        return Err(format!("cannot open a window: {reason}").into());
    }
    check_terminal_fallback(&reason, args)?;
    exit_report.lock_report().errors.drain(..).for_each(|message| print_to_stderr(&message));
    exit_report.lock_report().exit_code = restart_in_terminal(args)
        .map_err(|error| format!("cannot restart in the terminal: {error}"))?;
    Ok(())
}

#[cfg(not(feature = "window"))]
fn run_in_window(_: App, args: &CliArgs) -> Result<(), CliError> {
    check_terminal_fallback("this build has no window support", args)
}

/// Re-executes the program with `--terminal`, because the window's event loop consumed the `App`.
/// The new process resumes the saved run. Returns its exit code; on Unix, returns only on error.
#[cfg(feature = "window")]
fn restart_in_terminal(args: &CliArgs) -> std::io::Result<u8> {
    let mut command = std::process::Command::new(std::env::current_exe()?);
    command.arg("--terminal").args(args.argv.iter().skip(1));
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    Ok(command.status()?.code().and_then(|status| status.try_into().ok()).unwrap_or(1))
}

#[cfg(feature = "terminal")]
fn run_in_terminal(mut app: App, args: &CliArgs) -> Result<(), CliError> {
    if !capabilities::is_terminal_available() {
        return Err(format!("input and output must both be a terminal. {SIM_HINT}").into());
    }
    super::apply_no_color_env(app.world_mut());
    crate::frontend::terminal::run_event_loop(
        &mut app,
        args.colours.unwrap_or_else(capabilities::detect_colour_depth),
    )
    .map_err(|error| format!("the terminal failed: {error}").into())
}

#[cfg(not(feature = "terminal"))]
fn run_in_terminal(_: App, _: &CliArgs) -> Result<(), CliError> {
    Err(format!("this build has no terminal support. {SIM_HINT}").into())
}
