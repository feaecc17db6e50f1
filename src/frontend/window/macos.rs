//! Saves the game on Cmd+Q and on the Dock's Quit command.
//!
//! Both send `terminate:`, after which AppKit exits the process before winit runs another frame.
//! This module adds `applicationShouldTerminate:` to winit's delegate class to cancel the
//! termination, and sets the [`ShutdownFlag`] as a signal handler does.

use std::{mem, sync::OnceLock};

use bevy::prelude::*;
use objc2::{
    ffi,
    runtime::{AnyClass, AnyObject, Imp, Sel},
    sel,
};

use crate::frontend::signals::ShutdownFlag;

static SHUTDOWN_FLAG: OnceLock<ShutdownFlag> = OnceLock::new();
/// Value of AppKit's `NSTerminateCancel`.
const NS_TERMINATE_CANCEL: usize = 0;

type ShouldTerminateFn = extern "C-unwind" fn(*mut AnyObject, Sel, *mut AnyObject) -> usize;

extern "C-unwind" fn handle_terminate_request(
    _: *mut AnyObject,
    _: Sel,
    _: *mut AnyObject,
) -> usize {
    SHUTDOWN_FLAG.get().inspect(|flag| flag.set());
    NS_TERMINATE_CANCEL
}

/// Installs the delegate method. Must be added after the event loop is created, since that
/// registers the delegate class.
pub(super) fn plugin(app: &mut App) {
    _ = SHUTDOWN_FLAG.set(app.world().resource::<ShutdownFlag>().clone());
    let Some(delegate) = AnyClass::get(c"WinitApplicationDelegate") else { return };
    let class = std::ptr::from_ref(delegate).cast_mut();
    // SAFETY: the function signature matches the type encoding `Q@:@` and the declaration in
    // `NSApplicationDelegate`: it takes the receiver, the selector and the sender, and returns an
    // `NSUInteger`.
    unsafe {
        let method = mem::transmute::<ShouldTerminateFn, Imp>(handle_terminate_request);
        ffi::class_addMethod(class, sel!(applicationShouldTerminate:), method, c"Q@:@".as_ptr());
    }
}
