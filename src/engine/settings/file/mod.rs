//! Reads and writes `settings.toml`, which players may also edit.
//!
//! Engine settings are in the root table, and general key bindings are in `[keys]`. Each mode has
//! `[MODE]` and `[MODE.keys]`. Names are case-insensitive.

mod read;
mod write;

pub(super) use read::load_settings;
pub(super) use write::save_settings;

const FILE_NAME: &str = "settings.toml";
const FORMAT_VERSION: u32 = 1;
/// The name of the table, a sibling of a mode's `keys`, that holds its extension actions.
const ADDED_KEYS_TABLE: &str = "added_keys";
