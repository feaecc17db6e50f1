//! Detects terminal capabilities from environment variables and the terminal's reported name.

use std::{
    env,
    io::{self, IsTerminal},
};

use crate::canvas::{ColourDepth, GlyphSet};

/// Terminals with built-in octant rendering, each with its minimum `[major, minor]` version. Few
/// fonts include octants, so other terminals are assumed not to support them.
const OCTANT_TERMINALS: [(&str, [u32; 2]); 4] =
    [("kitty", [0, 40]), ("foot", [1, 20]), ("ghostty", [1, 2]), ("VTE", [7800, 0])];

/// Returns whether standard input and output are both terminals and `TERM` is not `dumb`.
pub(crate) fn is_terminal_available() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal() && get_env_var("TERM") != "dumb"
}

/// Detects the terminal's colour depth from environment variables.
pub(crate) fn detect_colour_depth() -> ColourDepth {
    let env_contains_any = |name, substrings: &[&str]| {
        substrings.iter().any(|substring| get_env_var(name).contains(substring))
    };
    let advertises_true_colour = env_contains_any("COLORTERM", &["truecolor", "24bit"])
        || env_contains_any("TERM", &["direct", "kitty", "ghostty", "alacritty", "foot"])
        || is_windows_terminal();
    // GNU screen inherits the outer terminal's variables, but renders 24-bit colour incorrectly.
    let is_gnu_screen = !get_env_var("STY").is_empty()
        || (get_env_var("TERM").starts_with("screen") && get_env_var("TMUX").is_empty());
    // Before macOS 26, Terminal.app also renders it incorrectly, even if a shell profile has set
    // `COLORTERM`.
    if get_env_var("TERM_PROGRAM") == "Apple_Terminal" {
        ColourDepth::Xterm
    } else if advertises_true_colour && !is_gnu_screen {
        ColourDepth::True
    } else if advertises_true_colour || env_contains_any("TERM", &["256"]) {
        ColourDepth::Xterm
    } else if get_env_var("TERM").starts_with("linux") {
        ColourDepth::Console
    } else if cfg!(windows) {
        ColourDepth::True
    } else {
        ColourDepth::Ansi
    }
}

/// Returns whether the terminal is Windows Terminal. It does not set `TERM`, but it sets
/// `WT_SESSION`, including under WSL.
pub(super) fn is_windows_terminal() -> bool {
    !get_env_var("WT_SESSION").is_empty()
}

/// Detects from environment variables which block glyphs the terminal can render.
pub(crate) fn detect_glyph_set() -> GlyphSet {
    // A multiplexer keeps the environment of the terminal that started it, which may not be the one
    // that is now attached.
    let is_multiplexed = !get_env_var("TMUX").is_empty() || !get_env_var("STY").is_empty();
    let terminal_names = [
        format!("VTE {}", get_env_var("VTE_VERSION")),
        format!("{} {}", get_env_var("TERM_PROGRAM"), get_env_var("TERM_PROGRAM_VERSION")),
    ];
    if get_env_var("TERM").starts_with("linux") {
        GlyphSet::Halves
    } else if !is_multiplexed && terminal_names.iter().any(|name| supports_octants(name)) {
        GlyphSet::Octants
    } else {
        GlyphSet::Quadrants
    }
}

/// Returns whether a terminal renders octants, given a `terminal_name` such as `kitty(0.40.1)` or
/// `ghostty 1.2.0`.
pub(super) fn supports_octants(terminal_name: &str) -> bool {
    let (program, version) = terminal_name.split_once([' ', '(']).unwrap_or_default();
    let mut components = version
        .split(|character: char| !character.is_ascii_digit())
        .map(|digits| digits.parse().unwrap_or(0));
    let version = [(); 2].map(|()| components.next().unwrap_or(0));
    OCTANT_TERMINALS.iter().any(|&(name, min_version)| program == name && version >= min_version)
}

/// Returns the environment variable `name`, or an empty string if it is unset or not Unicode.
fn get_env_var(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
