//! The status bar, and the widgets that HUDs and menus share.

mod status_bar;
mod widgets;

pub(super) use status_bar::plugin;
pub use status_bar::{StatusBar, StatusItem};
pub(super) use widgets::wrap_text;
pub use widgets::{draw_large_number, draw_panel, format_meter};
