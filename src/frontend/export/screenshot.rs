//! Saves the screen as a PNG when the screenshot hotkey is pressed.

use bevy::prelude::*;

use crate::{
    canvas::Screen,
    engine::{GameSystems, HotkeyPressed, Notice, general},
    frontend::{PNG_SIGNATURE, png_of},
    storage::HomeDirectory,
};

/// Saves a PNG in `screenshots/` under the [`HomeDirectory`] when the screenshot hotkey (F12 by
/// default) is pressed.
pub struct ScreenshotHotkeyPlugin;

impl Plugin for ScreenshotHotkeyPlugin {
    fn build(&self, app: &mut App) {
        app.add_systems(Update, take_screenshots.in_set(GameSystems::Present));
    }
}

fn take_screenshots(
    mut hotkeys: MessageReader<HotkeyPressed>,
    screen: Res<Screen>,
    home: Option<Res<HomeDirectory>>,
    mut notices: MessageWriter<Notice>,
) {
    for _ in hotkeys.read().filter(|hotkey| hotkey.0 == general::SCREENSHOT) {
        let Some(home) = &home else {
            notices.write(Notice::Info("Screenshot failed: no home directory".to_owned()));
            continue;
        };
        let path = HomeDirectory::find_unused_path(&home.0.join("screenshots/glyphdelve.png"));
        notices.write(match home.write_file(&path, &PNG_SIGNATURE, &png_of(&screen)) {
            Ok(()) => Notice::Info(format!("Saved {}", path.display())),
            Err(error) => Notice::Error(error.to_string()),
        });
    }
}
