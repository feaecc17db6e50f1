//! The life cycle of a run, from a request to the app's exit.
//!
//! Read it in this order: `request`, `transition`, `source`, `commit`, `close`, `shutdown`.

mod close;
mod commit;
mod error;
mod request;
mod shutdown;
mod source;
mod transition;
mod unsaved_changes;

use bevy::prelude::*;

pub use close::*;
pub use error::*;
pub use request::*;
pub use shutdown::*;
pub use transition::*;
pub use unsaved_changes::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((request::plugin, shutdown::plugin, unsaved_changes::plugin));
}
