//! Exit, signals and job control: the game must restore the terminal and save the open document.

use glyphdelve::{formats::SavedWorld, prelude::*, storage::Source};
use rustix::process::{Pid, Signal, kill_process};

use crate::pty::*;

/// Asserts that every terminal mode that the game sets is reset within [`TIMEOUT`].
#[track_caller]
fn assert_terminal_restored(pty: &PtyProcess) {
    pty.wait_until("the terminal to be restored", |pty| {
        let received = pty.get_received_text();
        let mode_sequences =
            [("\x1b[>31u", "\x1b[<1u"), ("\x1b[?1004h", "\x1b[?1004l"), ("\x1b[?7l", "\x1b[?7h")];
        let terminal = pty.lock_terminal();
        let screen = terminal.emulator.screen();
        let has_default_modes = !screen.alternate_screen()
            && !screen.hide_cursor()
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None;
        has_default_modes
            && mode_sequences
                .into_iter()
                .all(|(set, reset)| received.rfind(set) < received.rfind(reset))
            && pty.is_echo_enabled()
    });
}

/// Starts the builder after the shell commands `prefix`, places a block, waits for the autosave,
/// and then rotates the camera. Only a clean shutdown or a suspend saves that rotation.
fn start_builder_session(prefix: &str) -> PtyProcess {
    let mut pty = PtyProcess::spawn_command(
        &format!("{prefix} exec {GAME_BINARY} --terminal --home . play builder"),
        &[],
        (80, 24),
    );
    pty.wait_for_frame();
    assert!(!pty.is_echo_enabled());
    pty.send_input("e");
    pty.wait_for_text("saved");
    pty.send_input("\x1bOR\x1b[<35;40;9M\x1b[<35;50;9M");
    pty.wait_for_text("yaw    24.0°");
    pty
}

/// Returns whether the world file has the camera rotation from [`start_builder_session`].
fn is_rotation_saved(pty: &PtyProcess) -> bool {
    let file = Source::read(pty.home.path().join("worlds/world-1.world")).unwrap();
    SavedWorld::from_source(&file).unwrap().pose.unwrap().yaw == 24.0
}

/// Asserts that `request_exit` makes the game save, restore the terminal and exit with code 0.
#[track_caller]
fn assert_clean_shutdown(request_exit: fn(&mut PtyProcess)) {
    let mut pty = start_builder_session("");
    request_exit(&mut pty);
    assert_eq!(pty.wait_for_exit(), 0);
    assert_terminal_restored(&pty);
    assert!(is_rotation_saved(&pty));
}

#[test]
fn quit_row_shuts_down_cleanly() {
    assert_clean_shutdown(|pty| {
        pty.send_input("\x1b");
        pty.wait_for_text("Paused");
        pty.send_input("\x1b[A\r");
    });
}

#[test]
fn ctrl_c_shuts_down_cleanly() {
    assert_clean_shutdown(|pty| pty.send_input("\x03"));
}

#[test]
fn sigterm_shuts_down_cleanly() {
    assert_clean_shutdown(|pty| pty.send_signal(Signal::TERM));
}

#[test]
fn closed_terminal_saves_before_exit_even_if_sighup_is_ignored() {
    for prefix in ["", "trap '' HUP;"] {
        let mut pty = start_builder_session(prefix);
        pty.close_master();
        pty.wait_for_exit();
        assert!(is_rotation_saved(&pty));
    }
}

#[test]
fn closed_terminal_exits_game_without_signal() {
    // SIGHUP goes to the shell, which is the session leader and ignores it.
    let mut pty = PtyProcess::spawn_command(
        &format!("trap '' HUP; {GAME_BINARY} --terminal play builder; exit 7"),
        &[],
        (80, 24),
    );
    pty.wait_for_frame();
    pty.close_master();
    assert_eq!(pty.wait_for_exit(), 7);
}

/// Runs `command` in an interactive shell with job control, and waits for the first frame.
fn spawn_in_interactive_shell(command: &str) -> PtyProcess {
    // A non-interactive bash drops PS1 from its environment, so the command sets it.
    let mut pty =
        PtyProcess::spawn_command("exec env PS1='ready> ' sh -i", &[("ENV", "")], (80, 24));
    pty.wait_for_text("ready>");
    // bash's line editor turns echo off at the prompt, which would look like raw mode.
    pty.send_input(&format!("set +o emacs; {command}\n"));
    pty.wait_for_frame();
    pty
}

fn wait_for_new_prompt(pty: &PtyProcess) {
    pty.wait_until("a prompt", |pty| pty.get_received_text().matches("ready> ").count() > 1);
}

#[test]
fn ctrl_z_suspends_game_or_wrapper_script_until_fg() {
    let game_command = format!("{GAME_BINARY} --terminal play runner");
    for command in [game_command.clone(), format!("sh -c '{game_command}; true'")] {
        let mut pty = spawn_in_interactive_shell(&command);
        pty.send_input("\x1a");
        assert_terminal_restored(&pty);
        wait_for_new_prompt(&pty);
        pty.send_input("fg\n");
        pty.wait_for_text("Paused");
        assert!(!pty.is_echo_enabled());
        pty.send_input("\x03");
        assert_terminal_restored(&pty);
    }
}

#[test]
fn ctrl_z_without_job_control_pauses_with_work_saved() {
    let mut pty = start_builder_session("");
    pty.send_input("\x1a");
    pty.wait_for_text("Paused");
    assert!(!pty.is_echo_enabled() && is_rotation_saved(&pty));
}

#[test]
fn raw_mode_is_reenabled_on_resume_after_sigstop() {
    let mut pty = spawn_in_interactive_shell(&format!(
        "sh -c 'echo $$ > pid; exec {GAME_BINARY} --terminal play runner'"
    ));
    let pid = std::fs::read_to_string(pty.home.path().join("pid")).unwrap();
    kill_process(Pid::from_raw(pid.trim().parse().unwrap()).unwrap(), Signal::STOP).unwrap();
    wait_for_new_prompt(&pty);
    // Most shells reset the terminal automatically. It is in raw mode, so end the line with LF.
    pty.send_input("stty sane\n");
    pty.wait_until("echo", PtyProcess::is_echo_enabled);
    pty.send_input("fg\n");
    pty.wait_for_text("Paused");
    assert!(!pty.is_echo_enabled());
    pty.send_input("\x03");
    assert_terminal_restored(&pty);
}

#[test]
fn suspended_game_exits_on_sigterm_in_background() {
    let mut pty = spawn_in_interactive_shell(&format!(
        "sh -c 'echo $$ > pid; exec {GAME_BINARY} --terminal play runner'"
    ));
    pty.send_input("\x1a");
    wait_for_new_prompt(&pty);
    // Send SIGTERM and then SIGCONT, as bash's `kill %%` does. dash's sends only SIGTERM.
    pty.send_input("pid=$(cat pid); kill $pid; bg; wait $pid; echo status $?\n");
    pty.wait_for_text("status 0");
    assert_terminal_restored(&pty);
}

#[test]
fn sighup_is_ignored_under_nohup() {
    let mut pty = start_builder_session("trap '' HUP;");
    pty.send_signal(Signal::HUP);
    sleep_ms(300);
    pty.send_input("\x1b");
    pty.wait_for_text("Paused");
}

/// Re-executes this test on a pseudo-terminal, where it runs the game with a system that panics.
#[test]
fn panic_message_is_printed_on_restored_terminal() {
    fn panic_on_tick_20(run: Res<Run>) {
        assert!(run.tick < 20, "plugin panic message");
    }
    if std::env::var_os(CHILD_PROCESS_VARIABLE).is_some() {
        let mut app = glyphdelve::app();
        app.add_systems(Startup, || eprintln!("plugin stderr message"));
        app.add_systems(Update, panic_on_tick_20.in_set(runner::MODE.set(GameSystems::Watch)));
        _ = glyphdelve::run_with_args(app, ["game", "--terminal", "play", "runner"]);
        return;
    }
    let command = format!(
        "exec '{}' --nocapture panic_message_is_printed",
        std::env::current_exe().unwrap().display()
    );
    let mut pty = PtyProcess::spawn_command(
        &command,
        &[(CHILD_PROCESS_VARIABLE, "1"), ("RUST_BACKTRACE", "0")],
        (100, 50),
    );
    assert_eq!(pty.wait_for_exit(), 101);
    assert_terminal_restored(&pty);
    pty.wait_for_text("plugin panic message");
    pty.wait_for_text("plugin stderr message");
    pty.wait_until("the name of the system", |pty| {
        pty.get_received_text().contains("::panic_on_tick_20`!")
    });
}

#[test]
fn ctrl_z_suspends_game_on_main_menu() {
    let mut pty = spawn_in_interactive_shell(&format!("{GAME_BINARY} --terminal"));
    pty.send_input("\x1a");
    wait_for_new_prompt(&pty);
    pty.send_input("fg\n");
    pty.wait_until("the alternate screen", |pty| {
        pty.lock_terminal().emulator.screen().alternate_screen()
    });
    pty.wait_for_text("Runner");
    pty.send_input("\x03");
    assert_terminal_restored(&pty);
}

#[test]
fn mouse_report_in_flight_at_exit_does_not_reach_shell() {
    let command =
        format!("{GAME_BINARY} --terminal play maze; echo ended; read line; echo \"got [$line]\"");
    let mut pty = PtyProcess::spawn_command_with_bandwidth(Some(2e7), &command, &[], (80, 24));
    pty.wait_until("three frames", |pty| {
        pty.get_received_text().matches("\x1b[?2026l").count() > 2
    });
    // A terminal sends mouse reports until it receives the sequence that disables them.
    pty.lock_terminal().in_flight_mouse_report = Some("\x1b[<35;10;5M");
    pty.send_input("\x03");
    pty.wait_for_text("ended");
    pty.send_input("\n");
    pty.wait_for_text("got []");
}

#[test]
fn gif_export_in_progress_completes_before_exit() {
    let command =
        format!("echo '@>' > a.txt; exec {GAME_BINARY} --terminal --home . play maze a.txt");
    let mut pty = PtyProcess::spawn_command(&command, &[], (100, 30));
    pty.wait_for_frame();
    pty.send_input("w");
    pty.wait_for_text("Save GIF");
    let row = 1 + pty.get_screen_text().lines().position(|line| line.contains("Save GIF")).unwrap();
    // The result screen ignores clicks just after it opens, so retry until the export starts.
    let gif_path = pty.home.path().join("screenshots/glyphdelve.gif");
    let has_export_started = (0..600).any(|_| {
        pty.send_repeated_input(&format!("\x1b[<0;50;{row}M\x1b[<0;50;{row}m"), 1);
        gif_path.with_extension("replay").exists()
    });
    assert!(has_export_started, "{}", pty.get_screen_text());
    pty.send_signal(Signal::TERM);
    assert_eq!(pty.wait_for_exit(), 0);
    assert!(std::fs::read(gif_path).unwrap().starts_with(b"GIF89a"));
}
