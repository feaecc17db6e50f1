//! Unix job control (SIGTSTP and SIGCONT). On other platforms these functions are no-ops.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

/// Interval at which a background process checks whether it is in the foreground again.
pub(super) const BACKGROUND_POLL_INTERVAL: Duration = Duration::from_millis(30);

/// The recipient of a SIGTSTP.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StopTarget {
    /// This process only, in response to a SIGTSTP that it received.
    Process,
    /// The whole job, including any wrapper script. The terminal driver does this on Ctrl+Z, but
    /// not in raw mode.
    ProcessGroup,
}

/// Flags set by the SIGTSTP and SIGCONT handlers.
#[derive(Default)]
pub(super) struct JobControl {
    is_stop_requested: Arc<AtomicBool>,
    was_continued: Arc<AtomicBool>,
}

impl JobControl {
    /// Registers the signal handlers.
    pub fn new() -> io::Result<Self> {
        let job_control = Self::default();
        #[cfg(unix)]
        {
            signal_hook::flag::register(libc::SIGTSTP, job_control.is_stop_requested.clone())?;
            signal_hook::flag::register(libc::SIGCONT, job_control.was_continued.clone())?;
            // Make background reads fail. SIGTTIN would stop a process that is shutting down.
            // SAFETY: `SIG_IGN` installs no handler code.
            unsafe { libc::signal(libc::SIGTTIN, libc::SIG_IGN) };
        }
        Ok(job_control)
    }

    /// Returns whether SIGTSTP was received since the previous call.
    pub fn take_stop_request(&self) -> bool {
        self.is_stop_requested.swap(false, Ordering::Relaxed)
    }

    /// Returns whether SIGCONT was received since the previous call. This detects a SIGSTOP, which
    /// cannot be caught.
    pub fn take_continued_flag(&self) -> bool {
        self.was_continued.swap(false, Ordering::Relaxed)
    }

    /// Stops `target` and returns when this process is continued. Returns immediately if there is
    /// no job control shell to continue it.
    #[cfg_attr(not(unix), expect(unused_variables, reason = "job control is Unix-only"))]
    pub fn stop_process_until_continued(&self, target: StopTarget) {
        #[cfg(unix)]
        raise_sigtstp(target);
    }

    /// Blocks while the process is in the background, as after `bg`, then clears the SIGCONT flag
    /// and returns `true`. Returns `false` early if `should_cancel` returns `true`.
    pub fn wait_for_foreground(&self, should_cancel: impl Fn() -> bool) -> bool {
        while is_in_foreground() == Some(false) {
            if should_cancel() {
                return false;
            }
            thread::sleep(BACKGROUND_POLL_INTERVAL);
        }
        self.take_continued_flag();
        true
    }
}

/// Returns whether this process is in the terminal's foreground process group, or `None` if the
/// terminal has closed or the platform is not Unix.
pub(super) fn is_in_foreground() -> Option<bool> {
    #[cfg(unix)]
    {
        // SAFETY: `tcgetpgrp` takes no pointers.
        let foreground_group = unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) };
        // SAFETY: `getpgrp` takes no arguments.
        let process_group = unsafe { libc::getpgrp() };
        (foreground_group > 0).then_some(foreground_group == process_group)
    }
    #[cfg(not(unix))]
    None
}

/// Stops `target` with the default SIGTSTP action. signal-hook emulates that action with SIGSTOP,
/// which would also stop a process that has no shell to continue it.
#[cfg(unix)]
fn raise_sigtstp(target: StopTarget) {
    use std::{mem, ptr::null_mut};
    // SAFETY: a zeroed `sigaction` is valid, and the previous action is restored unchanged.
    unsafe {
        let mut previous_action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGTSTP, null_mut(), &mut previous_action);
        if target == StopTarget::ProcessGroup {
            // Ignore the group signal in this process. It could otherwise be delivered to another
            // thread after this function has returned.
            libc::signal(libc::SIGTSTP, libc::SIG_IGN);
            libc::kill(0, libc::SIGTSTP);
        }
        libc::signal(libc::SIGTSTP, libc::SIG_DFL);
        libc::raise(libc::SIGTSTP);
        libc::sigaction(libc::SIGTSTP, &previous_action, null_mut());
    }
}
