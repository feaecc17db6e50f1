//! Forwards X11 `Expose` events as [`WindowExposed`] messages.

use bevy::{
    prelude::*,
    window::{PrimaryWindow, RawHandleWrapper},
};
use x11rb::{
    connection::Connection,
    protocol::xproto::{ChangeWindowAttributesAux, ConnectionExt, EventMask},
    rust_connection::RustConnection,
};

use super::{frame_pacing::WindowExposed, x11};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, poll_expose_events);
}

/// Polls a separate X server connection for `Expose` events.
///
/// Without a compositor, occluded window contents are lost and must be repainted. winit reports an
/// exposure with the same event as Bevy's redraw requests, so its events cannot be used.
fn poll_expose_events(
    handle: Single<&RawHandleWrapper, With<PrimaryWindow>>,
    mut connection: Local<Option<Option<RustConnection>>>,
    mut expose_events: MessageWriter<WindowExposed>,
) {
    let Some(connection) = connection.get_or_insert_with(|| subscribe_to_expose_events(&handle))
    else {
        return;
    };
    while let Ok(Some(_)) = connection.poll_for_event() {
        expose_events.write(WindowExposed);
    }
}

fn subscribe_to_expose_events(handle: &RawHandleWrapper) -> Option<RustConnection> {
    let window_id = x11::get_window_id(handle)?;
    let (connection, _) = RustConnection::connect(None).ok()?;
    let attributes = ChangeWindowAttributesAux::new().event_mask(EventMask::EXPOSURE);
    connection.change_window_attributes(window_id, &attributes).ok()?.check().ok()?;
    Some(connection)
}
