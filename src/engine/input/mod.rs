//! Keys, actions and bindings, and the buffer that holds input until a tick consumes it.

mod actions;
mod bindings;
mod buffer;
mod cues;
mod facing;
pub mod general;
mod key;
pub mod walking;

use bevy::prelude::*;

pub use actions::*;
pub use bindings::*;
pub use buffer::*;
pub use cues::*;
pub use facing::*;
pub use key::*;

pub(super) fn plugin(app: &mut App) {
    app.add_message::<Input>()
        .init_resource::<Actions>()
        .init_resource::<Bindings>()
        .init_resource::<Cues>()
        .add_plugins(buffer::plugin);
}

/// An input event from a front end. The game has no other source of player input.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// A key was pressed.
    Press(Key),
    /// A key is down, but the front end cannot tell whether this is a new press.
    Hold(Key),
    /// A held key auto-repeated. Menus move their selection on this event.
    Repeat(Key),
    /// A key was released.
    Release(Key),
    /// A character was typed.
    Text(char),
    /// Relative mouse motion, in counts, with y pointing down.
    MouseMotion(Vec2),
    /// The pointer moved to this screen cell.
    PointerMoved(IVec2),
    /// Enables or disables the inference of key releases, for a terminal that reports none.
    InferReleases(bool),
    /// The window or terminal lost keyboard focus.
    FocusLost,
}
