//! The colour palette of the menus and HUDs.
//!
//! Use these colours in a mode's HUD or a plugin's [`StatusItem`](crate::ui::StatusItem) to match
//! the built-in interface.
//!
//! ```
//! use glyphdelve::prelude::*;
//!
//! let mut screen = Screen::new(UVec2::new(20, 1));
//! screen.print(IVec2::ZERO, "Score 10", theme::GOLD, theme::PANEL_BACKGROUND);
//! assert_eq!(screen.get(IVec2::ZERO).map(|cell| cell.foreground), Some(theme::GOLD));
//! ```

use crate::canvas::Rgb;

/// The background colour of panels and text.
pub const PANEL_BACKGROUND: Rgb = Rgb(0x0d_1020);
/// The default text colour.
pub const TEXT: Rgb = Rgb(0xe6_e2d6);
/// The colour of hints, borders and disabled rows.
pub const MUTED_TEXT: Rgb = Rgb(0x8c_94b4);
/// The colour of headings, scores and the selected row.
pub const GOLD: Rgb = Rgb(0xff_c24a);
/// The colour of health and errors.
pub const RED: Rgb = Rgb(0xff_5a50);
/// The colour of success indicators.
pub const GREEN: Rgb = Rgb(0x62_e082);
/// The colour of charges and shields.
pub const BLUE: Rgb = Rgb(0x5c_ccff);
