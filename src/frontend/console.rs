//! Windows console management.
//!
//! The executable uses the console subsystem, so that subcommands can print and the shell waits for
//! them to exit.

use std::{
    io::{self, IsTerminal},
    ptr,
    sync::OnceLock,
    thread,
};

use windows_sys::{
    Win32::System::Console::{
        AllocConsole, CTRL_CLOSE_EVENT, FreeConsole, GetConsoleProcessList, STD_ERROR_HANDLE,
        STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetConsoleCtrlHandler, SetStdHandle,
    },
    core::BOOL,
};

use super::signals::ShutdownFlag;

/// Registers a handler that sets `flag` on console close, Ctrl+C or Ctrl+Break.
pub(super) fn register_shutdown_handler(flag: ShutdownFlag) {
    static SHUTDOWN_FLAG: OnceLock<ShutdownFlag> = OnceLock::new();
    extern "system" fn handle_control_event(event: u32) -> BOOL {
        SHUTDOWN_FLAG.get().inspect(|flag| flag.set());
        // Windows terminates the process when this handler returns, or after five seconds. The
        // handler runs on its own thread, so blocking here lets the main thread save and exit.
        if event == CTRL_CLOSE_EVENT {
            loop {
                thread::park();
            }
        }
        true.into()
    }
    _ = SHUTDOWN_FLAG.set(flag);
    // SAFETY: the handler has the `PHANDLER_ROUTINE` signature and a static lifetime.
    unsafe { SetConsoleCtrlHandler(Some(handle_control_event), true.into()) };
}

/// Token indicating that the process has detached from its console.
pub(crate) struct DetachedConsole(());

impl DetachedConsole {
    /// Detaches from the console if no other process uses it, as after a launch from Explorer.
    /// Returns `None` if the console is shared or output is redirected.
    pub fn detach_if_unshared() -> Option<Self> {
        let is_redirected = !(io::stdout().is_terminal() && io::stderr().is_terminal());
        let mut process_ids = [0; 2];
        // SAFETY: `process_ids` has the length passed with it, and the other calls dereference no
        // pointers. The standard handles are cleared because their values may be reused for files.
        unsafe {
            if is_redirected || GetConsoleProcessList(process_ids.as_mut_ptr(), 2) != 1 {
                return None;
            }
            FreeConsole();
            for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
                SetStdHandle(stream, ptr::null_mut());
            }
        }
        Some(Self(()))
    }

    /// Allocates a new console for the terminal front end.
    pub fn allocate_console(self) {
        // SAFETY: `AllocConsole` takes no arguments. It also sets the three standard handles.
        unsafe { AllocConsole() };
    }
}
