//! The engine's built-in settings, which apply to every mode.
//!
//! Pass these constants to [`Settings`](crate::engine::Settings) to read or change a value. A
//! mode's drawing systems should respect [`REDUCE_MOTION`] and [`REDUCE_FLASHING`].
//!
//! ```
//! use glyphdelve::engine::{Settings, standard};
//!
//! let mut app = glyphdelve::app();
//! let mut settings = app.world_mut().resource_mut::<Settings>();
//! assert!(!settings.is_on(standard::REDUCE_MOTION));
//!
//! // A value is clamped to the setting's range.
//! settings.set(standard::FIELD_OF_VIEW, 500);
//! assert_eq!(settings.get(standard::FIELD_OF_VIEW), 120);
//! ```

use super::{
    Setting,
    SettingKind::{self, Number, OneOf, Switch},
};
use crate::canvas::GlyphSet;

const fn define_setting(
    name: &'static str,
    label: &'static str,
    kind: SettingKind,
    default: i32,
    about: &'static str,
) -> Setting {
    Setting { mode: None, name, label, about, kind, default }
}

const PERCENT_RANGE: SettingKind = Number { min: 0, max: 100, step: 10 };

/// The rendering style, as the index of a [`Style`](crate::canvas::Style) variant.
pub const STYLE: Setting = define_setting(
    "style",
    "Style",
    OneOf(&["ascii", "blocks", "mono", "pure"]),
    0,
    "How the picture becomes characters.",
);
/// The glyph set for each of [`MOSAIC_NAMES`].
pub(super) const MOSAIC_GLYPH_SETS: [Option<GlyphSet>; 4] =
    [None, Some(GlyphSet::Halves), Some(GlyphSet::Quadrants), Some(GlyphSet::Octants)];
pub(crate) const MOSAIC_NAMES: &[&str] = &["auto", "halves", "quadrants", "octants"];
/// The sub-cell resolution of solid shapes: 0 selects what the display is known to support, and 1
/// to 3 select halves, quadrants and octants.
pub const MOSAICS: Setting = define_setting(
    "mosaics",
    "Mosaics",
    OneOf(MOSAIC_NAMES),
    0,
    "How fine solid shapes are. Few terminals have octants.",
);
/// The width of a character in the window, in logical pixels.
pub const ZOOM: Setting = define_setting(
    "zoom",
    "Zoom",
    Number { min: 4, max: 24, step: 2 },
    8,
    "The width of a character in the window, in pixels.",
);
/// The horizontal field of view of 3D modes, in degrees.
pub const FIELD_OF_VIEW: Setting = define_setting(
    "field_of_view",
    "Field of view",
    Number { min: 45, max: 120, step: 5 },
    75,
    "Degrees from the left edge to the right.",
);
/// The look sensitivity of the mouse and the right stick, in percent.
pub const MOUSE_SENSITIVITY: Setting = define_setting(
    "mouse_sensitivity",
    "Mouse sensitivity",
    Number { min: 10, max: 400, step: 10 },
    100,
    "How fast the mouse and the right stick turn, in percent.",
);
/// Whether the mouse's vertical axis is inverted, so that moving it forward looks down.
pub const INVERT_MOUSE: Setting = define_setting(
    "invert_mouse",
    "Invert mouse",
    Switch,
    0,
    "Moving the mouse forward looks down.",
);
/// The volume of the music, in percent.
pub const MUSIC_VOLUME: Setting = define_setting(
    "music_volume",
    "Music",
    PERCENT_RANGE,
    50,
    "The volume of the music, in percent.",
);
/// The volume of the effects, in percent.
pub const EFFECTS_VOLUME: Setting = define_setting(
    "effects_volume",
    "Effects",
    PERCENT_RANGE,
    80,
    "The volume of the effects, in percent.",
);
/// Whether all audio is muted.
pub const MUTE: Setting = define_setting("mute", "Mute", Switch, 0, "No sound at all.");
/// Whether view bobbing and screen shake are disabled.
pub const REDUCE_MOTION: Setting = define_setting(
    "reduce_motion",
    "Reduce motion",
    Switch,
    0,
    "No bobbing or shaking, and a still title.",
);
/// Whether flashing and flickering effects are disabled.
pub const REDUCE_FLASHING: Setting = define_setting(
    "reduce_flashing",
    "Reduce flashing",
    Switch,
    0,
    "No flashes, blinking or flicker.",
);

pub(super) const ALL: [Setting; 11] = [
    STYLE,
    MOSAICS,
    ZOOM,
    FIELD_OF_VIEW,
    MOUSE_SENSITIVITY,
    INVERT_MOUSE,
    MUSIC_VOLUME,
    EFFECTS_VOLUME,
    MUTE,
    REDUCE_MOTION,
    REDUCE_FLASHING,
];
