//! Colour quantisation for terminals that support only 256 or 16 colours.

use std::ops::Range;

use anstyle::Ansi256Color;
use bevy::color::{ColorToComponents, ColorToPacked, Hsva, Srgba};

use super::{Rgb, ScreenCell};

/// The set of colours that a terminal supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ColourDepth {
    /// 24-bit true colour
    #[value(name = "24bit")]
    True,
    /// The xterm 256-colour palette
    #[value(name = "256")]
    Xterm,
    /// The 16 ANSI colours
    #[value(name = "16")]
    Ansi,
    /// 16 ANSI foreground colours and 8 background colours, as on the Linux console
    #[value(name = "linux")]
    Console,
}

/// The six channel values of xterm's 6x6x6 colour cube.
const CUBE_LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];
const CUBE_START_INDEX: u8 = 16;
/// The palette index of the first of xterm's 24 greys, whose channel values are 8, 18, 28, etc.
const GREYSCALE_START_INDEX: u8 = 232;
/// The HSV saturation below which a colour is quantised to grey.
const MIN_CHROMATIC_SATURATION: f32 = 0.2;
/// The HSV value below which a text foreground is quantised to grey. The cube has no dark colours.
const MIN_CHROMATIC_FOREGROUND_VALUE: f32 = 0.22;
/// The HSV value from which a mosaic colour of any hue keeps its hue.
const MIN_CHROMATIC_MOSAIC_VALUE: f32 = 0.42;
/// The HSV value from which a text background of any hue keeps its hue.
const MIN_CHROMATIC_BACKGROUND_VALUE: f32 = 0.74;
/// The HSV value to which a darker chromatic foreground is raised. Below it, the cube does not
/// distinguish brown from red and yellow.
const FOREGROUND_VALUE_FLOOR: f32 = 0.62;
/// The HSV saturation from which preserving the hue has priority over preserving the saturation.
const HUE_PRIORITY_SATURATION: f32 = 0.4;
/// The hues of vegetation, in degrees. The cube's darkest green approximates all of them.
const GREEN_HUES: Range<f32> = 80.0..150.0;
/// Pairs of an exclusive upper hue bound, in degrees, and the dim ANSI colour for that range.
const ANSI_HUE_BOUNDS: [(f32, u8); 7] =
    [(21.0, 1), (72.0, 3), (158.0, 2), (196.0, 6), (258.0, 4), (335.0, 5), (361.0, 1)];
/// The luma difference from which a cell's two colours must get different palette indices.
const MIN_CONTRAST_LUMA: u32 = 20;

/// The indexed colour palette of a terminal.
///
/// Quantisation preserves hue instead of minimising distance. The nearest colour would alternate
/// between grey and chromatic entries, which causes banding in gradients such as the sky.
#[derive(Clone, Copy)]
pub struct TerminalPalette(ColourDepth);

impl TerminalPalette {
    /// Returns the palette for `depth`, or `None` for true colour.
    pub fn from_depth(depth: ColourDepth) -> Option<Self> {
        (depth != ColourDepth::True).then_some(Self(depth))
    }

    /// Returns the colour of palette entry `index`, using the VGA values for the ANSI colours.
    pub fn get_entry_colour(self, index: u8) -> Rgb {
        let rgb = anstyle_lossy::xterm_to_rgb(Ansi256Color(index), anstyle_lossy::palette::VGA);
        Rgb::new([rgb.0, rgb.1, rgb.2])
    }

    /// Returns the palette indices for `cell` as `[foreground, background]`.
    pub fn quantise_cell(self, cell: ScreenCell) -> [u8; 2] {
        let is_text = !matches!(cell.glyph, '▀'..='▟' | '\u{1cd00}'..);
        let [foreground, background] = [cell.foreground, cell.background]
            .map(|colour| Hsva::from(Srgba::from_u8_array_no_alpha(colour.channels())));
        let min_chromatic_value =
            if is_text { MIN_CHROMATIC_BACKGROUND_VALUE } else { MIN_CHROMATIC_MOSAIC_VALUE };
        let is_chromatic =
            |colour: Hsva| has_dark_palette_entry(colour) || colour.value >= min_chromatic_value;
        let indices = match (self.0, is_text) {
            (ColourDepth::Xterm, true) => {
                let is_foreground_chromatic = foreground.value >= MIN_CHROMATIC_FOREGROUND_VALUE
                    && foreground.saturation >= MIN_CHROMATIC_SATURATION;
                let foreground = if is_foreground_chromatic {
                    foreground.with_value(foreground.value.max(FOREGROUND_VALUE_FLOOR))
                } else {
                    foreground
                };
                [
                    quantise_to_xterm_index(foreground, is_foreground_chromatic),
                    quantise_to_xterm_index(background, is_chromatic(background)),
                ]
            }
            (ColourDepth::Xterm, false) => [foreground, background]
                .map(|colour| quantise_to_xterm_index(colour, is_chromatic(colour))),
            (_, true) => {
                let is_background_visible = is_chromatic(background)
                    || (background.saturation < MIN_CHROMATIC_SATURATION
                        && background.value > 0.55);
                [
                    // A glyph covers few pixels, so it becomes dim or bright at a lower value.
                    quantise_to_ansi_index(foreground, [0.2, 0.72]),
                    if is_background_visible {
                        quantise_to_ansi_index(background, [0.0, 0.85])
                    } else {
                        0
                    },
                ]
            }
            (_, false) => [foreground, background].map(|colour| {
                if is_chromatic(colour) { quantise_to_ansi_index(colour, [0.0, 0.78]) } else { 0 }
            }),
        };
        // A sprite's dark outline needs no contrast against a black background.
        if !is_text && indices == [0, 0] { indices } else { self.ensure_contrast(cell, indices) }
    }

    /// Returns the palette indices with `foreground` changed if it equals `background` although the
    /// colours of `cell` differ in luma by at least [`MIN_CONTRAST_LUMA`]. On the Linux console,
    /// `background` is first reduced to `0..8`.
    fn ensure_contrast(self, cell: ScreenCell, [foreground, background]: [u8; 2]) -> [u8; 2] {
        let background = if self.0 == ColourDepth::Console { background % 8 } else { background };
        if foreground != background
            || cell.foreground.luma().abs_diff(cell.background.luma()) < MIN_CONTRAST_LUMA
        {
            return [foreground, background];
        }
        let is_lighter = cell.foreground.luma() > cell.background.luma();
        let foreground = match (self.0, is_lighter, background) {
            (ColourDepth::Xterm, ..) => {
                let adjusted = self
                    .get_entry_colour(background)
                    .mix(if is_lighter { Rgb::WHITE } else { Rgb::BLACK }, 0.35);
                quantise_to_xterm_index(
                    Srgba::from_u8_array_no_alpha(adjusted.channels()).into(),
                    true,
                )
            }
            (_, true, ..8) => background + 8,
            (_, true, _) => 15,
            (_, false, 9..) => background - 8,
            (_, false, _) => 0,
        };
        [foreground, background]
    }
}

/// Returns whether both the xterm and the ANSI palette have a dark entry for this colour: the green
/// of vegetation, the blue, purple or red of water and skies, or the orange of lava.
///
/// Other dark backgrounds are quantised to grey, and only the foreground has the hue. The value
/// thresholds are low, so that a point light does not change the result across a floor.
fn has_dark_palette_entry(Hsva { hue, saturation, value, .. }: Hsva) -> bool {
    let [min_saturation, min_value] = match hue {
        _ if GREEN_HUES.contains(&hue) => [0.42, 0.22],
        195.0..345.0 => [0.42, 0.32],
        ..9.0 | 345.0.. => [0.74, 0.32],
        9.0..30.0 => [0.8, 0.42],
        _ => return false,
    };
    saturation >= min_saturation && value >= min_value
}

/// Returns an xterm palette index in `16..=255`, the range that terminal themes do not redefine.
/// The result is a grey if `is_chromatic` is false or the saturation of `colour` is below
/// [`MIN_CHROMATIC_SATURATION`].
fn quantise_to_xterm_index(colour: Hsva, is_chromatic: bool) -> u8 {
    let rgb = Rgb::new(Srgba::from(colour).to_u8_array_no_alpha());
    if colour.saturation < MIN_CHROMATIC_SATURATION || !is_chromatic {
        return match rgb.luma() {
            ..4 => CUBE_START_INDEX,
            luma @ ..244 => GREYSCALE_START_INDEX + (luma as u8 - 4) / 10,
            _ => GREYSCALE_START_INDEX - 1,
        };
    }
    let find_nearest_level = |channel: f32| {
        (0..6)
            .min_by_key(|&level| CUBE_LEVELS[usize::from(level)].abs_diff(channel as u8))
            .unwrap_or(0_u8)
    };
    // Quantise the maximum and minimum channels, and derive the third from the hue. Level 1 of the
    // cube has only the six primary and secondary hues, so intermediate hues need level 2.
    let is_intermediate_hue = (15.0..45.0).contains(&(colour.hue % 60.0));
    let is_green = GREEN_HUES.contains(&colour.hue);
    let max_level = find_nearest_level(colour.value * 255.0)
        .max(1 + u8::from(is_intermediate_hue && !is_green));
    let max_channel = f32::from(CUBE_LEVELS[usize::from(max_level)]);
    // An intermediate hue needs a level between `min_level` and `max_level` for its third channel.
    let level_gap =
        1 + u8::from(is_intermediate_hue && colour.saturation >= HUE_PRIORITY_SATURATION);
    let min_level = find_nearest_level(max_channel * (1.0 - colour.saturation))
        .min(max_level.saturating_sub(level_gap));
    let min_channel = f32::from(CUBE_LEVELS[usize::from(min_level)]);
    let hue = if is_green && max_level == 1 { 120.0 } else { colour.hue };
    let pure_hue = Srgba::from(Hsva::hsv(hue, 1.0, 1.0)).to_f32_array_no_alpha();
    let [red, green, blue] = pure_hue
        .map(|fraction| find_nearest_level(min_channel + (max_channel - min_channel) * fraction));
    CUBE_START_INDEX + red * 36 + green * 6 + blue
}

/// Returns the index of the ANSI colour with the same hue, the only property that terminal themes
/// preserve. The result is black below the HSV value `dim_value` and bright from `bright_value`.
fn quantise_to_ansi_index(
    Hsva { hue, saturation, value, .. }: Hsva,
    [dim_value, bright_value]: [f32; 2],
) -> u8 {
    let dim_index =
        ANSI_HUE_BOUNDS.iter().find(|&&(bound, _)| hue < bound).map_or(1, |&(_, index)| index);
    match (saturation < 0.28, value) {
        (_, value) if value < dim_value => 0,
        (true, 0.85..) => 15,
        (true, 0.52..) => 7,
        (true, _) => 8,
        (false, value) => dim_index + if value < bright_value { 0 } else { 8 },
    }
}
