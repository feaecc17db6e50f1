//! X11 window detection.

use bevy::window::RawHandleWrapper;
use winit::raw_window_handle::RawWindowHandle;

/// Returns the X11 window ID in `handle`, or `None` on any other window system.
pub(super) fn get_window_id(handle: &RawHandleWrapper) -> Option<u32> {
    match handle.get_window_handle() {
        #[allow(clippy::useless_conversion, reason = "a C long has 32 bits only on Windows")]
        RawWindowHandle::Xlib(handle) => handle.window.try_into().ok(),
        _ => None,
    }
}
