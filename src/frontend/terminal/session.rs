//! Configures the terminal, and restores it on exit, suspension or panic.

use std::{
    io::{self, IsTerminal, Write},
    panic,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::Duration,
};

use bevy::math::UVec2;
use termina::{PlatformTerminal, Terminal};

use crate::frontend::capabilities::is_windows_terminal;

/// `[set, reset]` sequences for the alternate screen, disabled line wrapping and a hidden cursor.
const SCREEN_MODES: [[&str; 2]; 3] =
    [["\x1b[?1049h", "\x1b[0m\x1b[?1049l"], ["\x1b[?7l", "\x1b[?7h"], ["\x1b[?25l", "\x1b[?25h"]];

/// `[set, reset]` sequences for the input reporting modes. Terminals ignore unsupported modes.
const REPORTING_MODES: [[&str; 2]; 3] = [
    // Mouse tracking. Each mode extends the previous one.
    [
        "\x1b[?1000h\x1b[?1002h\x1b[?1003h\x1b[?1006h",
        "\x1b[?1006l\x1b[?1003l\x1b[?1002l\x1b[?1000l",
    ],
    // Focus events.
    ["\x1b[?1004h", "\x1b[?1004l"],
    // The kitty keyboard protocol, with all five enhancement flags.
    ["\x1b[>31u", "\x1b[<1u"],
];

/// `[set, reset]` sequences for win32-input-mode. They are sent only on Windows and to Windows
/// Terminal, since some other terminals implement the mode incompletely.
const WIN32_INPUT_MODE: [&str; 2] = ["\x1b[?9001h", "\x1b[?9001l"];

fn list_reporting_modes() -> impl DoubleEndedIterator<Item = [&'static str; 2]> {
    REPORTING_MODES
        .into_iter()
        .chain((cfg!(windows) || is_windows_terminal()).then_some(WIN32_INPUT_MODE))
}

/// Maximum time that [`restore_terminal`] waits for a slow connection to accept the last frame.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);

/// `Some` while the terminal is configured. It is global so that the panic hook can access it.
static SESSION_STATE: Mutex<Option<SessionState>> = Mutex::new(None);
/// Whether [`write_to_terminal`] may write.
static IS_OUTPUT_ENABLED: AtomicBool = AtomicBool::new(false);

struct SessionState {
    /// Disables raw mode when dropped.
    terminal: PlatformTerminal,
    /// Buffers standard error so that it cannot corrupt the screen, and prints it when dropped.
    _stderr_buffer: Option<gag::Hold>,
    /// Whether the reporting modes are set. Resetting the kitty protocol twice would also pop the
    /// shell's keyboard flags.
    is_reporting: bool,
}

/// RAII guard that restores the terminal when dropped.
pub(super) struct TerminalSession(());

impl TerminalSession {
    /// Configures the terminal, and installs a panic hook that restores it.
    pub fn new() -> io::Result<Self> {
        let previous_hook = panic::take_hook();
        let main_thread_id = thread::current().id();
        panic::set_hook(Box::new(move |panic_info| {
            // A panic that unwinds on another thread does not necessarily end the process.
            if thread::current().id() == main_thread_id || cfg!(panic = "abort") {
                restore_terminal();
            }
            previous_hook(panic_info);
        }));
        let session = Self(());
        configure_terminal().map(|()| session)
    }

    /// Disables mouse, focus and key release reporting, then sends `query`.
    pub fn disable_input_reporting(&self, query: &str) -> io::Result<()> {
        lock_session_state().iter_mut().for_each(|state| state.is_reporting = false);
        let reset_sequence: String = list_reporting_modes().rev().map(|[_, reset]| reset).collect();
        write_to_terminal(&(reset_sequence + query))
    }

    /// Restores the terminal for the shell until [`TerminalSession::resume_session`] is called.
    pub fn suspend_session(&self) {
        restore_terminal();
    }

    /// Configures the terminal again, whether or not the session was suspended.
    pub fn resume_session(&self) -> io::Result<()> {
        restore_terminal();
        configure_terminal()
    }

    /// Returns the terminal size in columns and rows, or 80x24 if it is unavailable, as on a serial
    /// line.
    pub fn query_size(&self) -> UVec2 {
        let size =
            lock_session_state().as_ref().and_then(|state| state.terminal.get_dimensions().ok());
        size.map_or(UVec2::new(80, 24), |size| UVec2::new(size.cols.into(), size.rows.into()))
    }
}

impl Drop for TerminalSession {
    fn drop(&mut self) {
        restore_terminal();
    }
}

fn lock_session_state() -> MutexGuard<'static, Option<SessionState>> {
    SESSION_STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn configure_terminal() -> io::Result<()> {
    let mut terminal = PlatformTerminal::new()?;
    terminal.enter_raw_mode()?;
    let stderr_buffer = io::stderr().is_terminal().then(gag::Hold::stderr).and_then(Result::ok);
    *lock_session_state() =
        Some(SessionState { terminal, _stderr_buffer: stderr_buffer, is_reporting: true });
    IS_OUTPUT_ENABLED.store(true, Ordering::SeqCst);
    let modes = SCREEN_MODES.into_iter().chain(list_reporting_modes());
    write_to_terminal(&modes.map(|[set, _]| set).collect::<String>())
}

fn restore_terminal() {
    let Some(state) = lock_session_state().take() else { return };
    IS_OUTPUT_ENABLED.store(false, Ordering::SeqCst);
    let (flush_sender, flush_receiver) = mpsc::channel();
    let modes =
        SCREEN_MODES.into_iter().chain(list_reporting_modes().filter(|_| state.is_reporting));
    let reset_sequence: String = modes.rev().map(|[_, reset]| reset).collect();
    thread::spawn(move || {
        let mut stdout = io::stdout().lock();
        // Ignore write errors, since the terminal may have closed.
        _ = stdout.write_all(reset_sequence.as_bytes()).and_then(|()| stdout.flush());
        _ = flush_sender.send(());
    });
    _ = flush_receiver.recv_timeout(FLUSH_TIMEOUT);
    drop(state);
}

/// Writes `text` to standard output and flushes it. Does nothing once the terminal is restored.
pub(super) fn write_to_terminal(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match IS_OUTPUT_ENABLED.load(Ordering::SeqCst) {
        true => stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()),
        false => Ok(()),
    }
}
