//! Test harness: a child process on a pseudo-terminal whose master side feeds a terminal emulator.

use std::{
    io::{Read, Write},
    process::Command,
    sync::{Arc, Mutex, MutexGuard, mpsc},
    thread,
    time::{Duration, Instant},
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};
use rustix::process::{Pid, Signal};
use tempfile::TempDir;

/// The path of the game executable.
pub const GAME_BINARY: &str = env!("CARGO_BIN_EXE_glyphdelve");
/// The timeout of every `wait_` method of [`PtyProcess`].
pub const TIMEOUT: Duration = Duration::from_secs(20);
/// The `--record` path that [`PtyProcess::read_recording`] reads.
pub const REPLAY_FILE: &str = "run.replay";
/// Set in the environment of a re-executed test, to make it run the game instead of the test body.
pub const CHILD_PROCESS_VARIABLE: &str = "GLYPHDELVE_TEST_CHILD";

/// A child process on a pseudo-terminal. Dropping it kills the process.
pub struct PtyProcess {
    /// The working directory and `HOME` of `child`.
    pub home: TempDir,
    pub child: Box<dyn Child + Send + Sync>,
    master: Option<Box<dyn MasterPty + Send>>,
    terminal: Arc<Mutex<EmulatedTerminal>>,
}

/// The terminal's state, which the test shares with the reader thread.
pub struct EmulatedTerminal {
    pub emulator: vt100::Parser,
    pub received_bytes: Vec<u8>,
    /// The length of the prefix of `received_bytes` that `emulator` has processed.
    processed_byte_count: usize,
    is_in_synchronised_update: bool,
    /// How long the reader thread sleeps per kilobyte, to simulate a slow connection.
    pub delay_per_kilobyte: Duration,
    /// A mouse report to send after mouse reporting is disabled, to simulate network latency.
    pub in_flight_mouse_report: Option<&'static str>,
    input_writer: Option<Box<dyn Write + Send>>,
    is_closed: bool,
}

impl EmulatedTerminal {
    /// Passes `bytes` to the emulator, and replies to each cursor position query in them if
    /// `reports_cursor` is true.
    ///
    /// A synchronised update is buffered until it ends, so that no test reads a partial frame.
    fn process_output(&mut self, bytes: &[u8], reports_cursor: bool) {
        for chunk in bytes.split_inclusive(|byte| b"hln".contains(byte)) {
            self.received_bytes.extend(chunk);
            self.is_in_synchronised_update |= self.received_bytes.ends_with(b"\x1b[?2026h");
            self.is_in_synchronised_update &= !self.received_bytes.ends_with(b"\x1b[?2026l");
            if !self.is_in_synchronised_update {
                self.emulator.process(&self.received_bytes[self.processed_byte_count..]);
                self.processed_byte_count = self.received_bytes.len();
            }
            if self.received_bytes.ends_with(b"\x1b[?1003l")
                && let Some((report, input_writer)) =
                    self.in_flight_mouse_report.zip(self.input_writer.as_mut())
            {
                // Simulate the round-trip time of a remote terminal.
                thread::sleep(Duration::from_millis(50));
                _ = input_writer.write_all(report.as_bytes());
            }
            if reports_cursor && self.received_bytes.ends_with(b"\x1b[6n") {
                let (row, column) = self.emulator.screen().cursor_position();
                let reply = format!("\x1b[{};{}R", row + 1, column + 1);
                _ = self
                    .input_writer
                    .as_mut()
                    .map(|input_writer| input_writer.write_all(reply.as_bytes()));
            }
        }
    }
}

/// Forwards the output of `reader` to `terminal` at `bytes_per_second`, through an unbounded queue,
/// as SSH does.
fn forward_output_with_rate_limit(
    mut reader: impl Read + Send + 'static,
    terminal: &Mutex<EmulatedTerminal>,
    bytes_per_second: f64,
) {
    let (sender, packets) = mpsc::channel();
    thread::spawn(move || {
        let mut packet = [0; 1400];
        while let Ok(byte_count @ 1..) = reader.read(&mut packet) {
            _ = sender.send((packet[..byte_count].to_vec(), Instant::now()));
        }
    });
    let mut delivery_time = Instant::now();
    for (packet, sent_at) in packets {
        delivery_time = delivery_time.max(sent_at)
            + Duration::from_secs_f64(packet.len() as f64 / bytes_per_second);
        thread::sleep(delivery_time.saturating_duration_since(Instant::now()));
        terminal.lock().unwrap().process_output(&packet, true);
    }
}

impl PtyProcess {
    /// Spawns the game with `args` at 80x24 in 24-bit colour, and waits for its first frame.
    pub fn spawn_game(args: &str) -> Self {
        let pty = Self::spawn_command(
            &format!("exec {GAME_BINARY} --terminal {args}"),
            &[("COLORTERM", "truecolor")],
            (80, 24),
        );
        pty.wait_for_frame();
        pty
    }

    /// Spawns the shell `command` in a temporary home directory. `size` is `(columns, rows)`.
    pub fn spawn_command(command: &str, environment: &[(&str, &str)], size: (u16, u16)) -> Self {
        Self::spawn_command_with_bandwidth(None, command, environment, size)
    }

    /// Spawns `command` like [`PtyProcess::spawn_command`]. If `bytes_per_second` is set, output is limited to
    /// that rate, and the terminal replies to cursor position queries.
    pub fn spawn_command_with_bandwidth(
        bytes_per_second: Option<f64>,
        command: &str,
        environment: &[(&str, &str)],
        (columns, rows): (u16, u16),
    ) -> Self {
        let home = tempfile::tempdir().unwrap();
        let pair = portable_pty::native_pty_system()
            .openpty(PtySize { rows, cols: columns, ..Default::default() })
            .unwrap();
        let mut shell = CommandBuilder::new("sh");
        shell.args(["-c", command]);
        shell.cwd(home.path());
        [
            "DISPLAY",
            "WAYLAND_DISPLAY",
            "NO_COLOR",
            "COLORTERM",
            "STY",
            "TMUX",
            "XDG_DATA_HOME",
            "TERM_PROGRAM",
            "WT_SESSION",
        ]
        .into_iter()
        .for_each(|name| shell.env_remove(name));
        shell.env("HOME", home.path());
        [("TERM", "xterm-256color")]
            .iter()
            .chain(environment)
            .for_each(|(name, value)| shell.env(name, value));
        let child = pair.slave.spawn_command(shell).unwrap();

        let emulator = vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0);
        let terminal = Arc::new(Mutex::new(EmulatedTerminal {
            emulator,
            received_bytes: Vec::new(),
            processed_byte_count: 0,
            is_in_synchronised_update: false,
            delay_per_kilobyte: Duration::ZERO,
            in_flight_mouse_report: None,
            input_writer: Some(pair.master.take_writer().unwrap()),
            is_closed: false,
        }));
        let mut reader = pair.master.try_clone_reader().unwrap();
        let shared_terminal = terminal.clone();
        thread::spawn(move || {
            if let Some(bytes_per_second) = bytes_per_second {
                return forward_output_with_rate_limit(reader, &shared_terminal, bytes_per_second);
            }
            let mut buffer = [0; 4096];
            while let Ok(byte_count @ 1..) = reader.read(&mut buffer) {
                let mut terminal = shared_terminal.lock().unwrap();
                terminal.process_output(&buffer[..byte_count], false);
                let delay = terminal.delay_per_kilobyte * byte_count as u32 / 1024;
                let is_closed = terminal.is_closed;
                drop(terminal);
                if is_closed {
                    break;
                }
                thread::sleep(delay);
            }
        });
        Self { home, child, master: Some(pair.master), terminal }
    }

    pub fn lock_terminal(&self) -> MutexGuard<'_, EmulatedTerminal> {
        self.terminal.lock().unwrap()
    }

    pub fn send_input(&mut self, text: &str) {
        self.lock_terminal().input_writer.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// Sends `text` `repeat_count` times at 30 Hz, like keyboard auto-repeat.
    pub fn send_repeated_input(&mut self, text: &str, repeat_count: u32) {
        let start_time = Instant::now();
        for sent_count in 1..=repeat_count {
            self.send_input(text);
            thread::sleep(
                (Duration::from_secs(sent_count.into()) / 30).saturating_sub(start_time.elapsed()),
            );
        }
    }

    pub fn get_screen_text(&self) -> String {
        self.lock_terminal().emulator.screen().rows(0, u16::MAX).map(|row| row + "\n").collect()
    }

    pub fn get_received_text(&self) -> String {
        String::from_utf8_lossy(&self.lock_terminal().received_bytes).into_owned()
    }

    /// Polls `condition` until it is true. Panics with `description` after [`TIMEOUT`].
    #[track_caller]
    pub fn wait_until(&self, description: &str, condition: impl Fn(&Self) -> bool) {
        let start_time = Instant::now();
        while !condition(self) {
            assert!(
                start_time.elapsed() < TIMEOUT,
                "timed out waiting for {description}:\n{}",
                self.get_screen_text()
            );
            thread::sleep(Duration::from_millis(1));
        }
    }

    #[track_caller]
    pub fn wait_for_text(&self, text: &str) {
        self.wait_until(text, |pty| pty.get_screen_text().contains(text));
    }

    #[track_caller]
    pub fn wait_for_frame(&self) {
        self.wait_until("a frame", |pty| pty.get_received_text().contains("\x1b[?2026l"));
    }

    pub fn resize_terminal(&mut self, columns: u16, rows: u16) {
        self.lock_terminal()
            .emulator
            .screen_mut()
            .set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        self.master
            .as_ref()
            .unwrap()
            .resize(PtySize { rows, cols: columns, ..Default::default() })
            .unwrap();
    }

    pub fn send_signal(&self, signal: Signal) {
        rustix::process::kill_process(
            Pid::from_raw(self.child.process_id().unwrap() as i32).unwrap(),
            signal,
        )
        .unwrap();
    }

    /// Returns whether the termios flags `ICANON` and `ECHO` are both set, as a shell requires.
    pub fn is_echo_enabled(&self) -> bool {
        let flags =
            format!("{:?}", self.master.as_ref().unwrap().get_termios().unwrap().local_flags);
        flags.contains("ICANON")
            && flags.split(|character: char| !character.is_alphabetic()).any(|flag| flag == "ECHO")
    }

    /// Closes the master side. The reader thread drops its handle after its next read, so this
    /// resizes the terminal to make the game write.
    pub fn close_master(&mut self) {
        self.lock_terminal().is_closed = true;
        self.resize_terminal(90, 30);
        self.lock_terminal().input_writer = None;
        self.master = None;
    }

    /// Runs `glyphdelve replay` on [`REPLAY_FILE`] and returns its JSON report, or `None` if the
    /// game has not written the file yet.
    pub fn read_recording(&self) -> Option<serde_json::Value> {
        let mut command = Command::new(GAME_BINARY);
        command.args(["replay", REPLAY_FILE, "--json", "--home", "."]).current_dir(&self.home);
        serde_json::from_slice(&command.output().unwrap().stdout).ok()
    }

    /// Waits for the process to exit, and returns its exit code. Panics after [`TIMEOUT`].
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> u32 {
        let start_time = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait().unwrap() {
                return status.exit_code();
            }
            assert!(
                start_time.elapsed() < TIMEOUT,
                "timed out waiting for the process to exit:\n{}",
                self.get_screen_text()
            );
            thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for PtyProcess {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            self.send_signal(Signal::KILL);
            _ = self.child.wait();
        }
    }
}

pub fn sleep_ms(milliseconds: u64) {
    thread::sleep(Duration::from_millis(milliseconds));
}
