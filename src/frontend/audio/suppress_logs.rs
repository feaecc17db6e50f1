//! Suppresses the messages that ALSA and JACK print to standard error while probing devices.
//!
//! Redirecting standard error instead would also discard the game's own errors.

use libloading::Library;

/// Pairs of a shared library and the symbol that sets one of its log handlers.
const LOG_HANDLER_SETTERS: [(&str, &[u8]); 3] = [
    ("libasound.so.2", b"snd_lib_error_set_handler"),
    ("libjack.so.0", b"jack_set_error_function"),
    ("libjack.so.0", b"jack_set_info_function"),
];

/// Installs a no-op log handler in each of the libraries that can be loaded.
pub(super) fn suppress_library_logs() {
    extern "C" fn discard_message() {}
    for (library_name, symbol) in LOG_HANDLER_SETTERS {
        // SAFETY: miniaudio loads the same libraries. Each setter takes one function pointer, and
        // the Linux C calling conventions allow a callee to ignore its arguments.
        unsafe {
            let Ok(library) = Library::new(library_name) else { continue };
            if let Ok(set_handler) = library.get::<unsafe extern "C" fn(extern "C" fn())>(symbol) {
                set_handler(discard_message);
            }
            // Leak the handle, since unloading the library would reset the handler.
            std::mem::forget(library);
        }
    }
}
