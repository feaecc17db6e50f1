//! The HUD's key hints for each view. A `{name}` placeholder expands to that action's key.

pub(super) struct KeyHintSet {
    pub status_bar_hints: &'static [&'static str],
    /// The banner that is shown until the first input.
    pub tutorial_text: &'static str,
    /// The hint that is shown while a box is being marked.
    pub box_hint: &'static str,
}

pub(super) const WORLD_HINTS: KeyHintSet = KeyHintSet {
    status_bar_hints: &[
        "{place} place",
        "{remove} remove",
        "{corner} box",
        "{cursor} cursor",
        "{palette} palette",
        "{undo} undo",
        "{rise} {sink} up, down",
        "{previous} {next} blocks",
    ],
    tutorial_text: "{forward} {left} {back} {right} fly, {rise} {sink} up and down, {gravity} walks, {previous} {next} change the block, {cursor} shows the cursor, {palette} opens the palette. More: {pause} > Tools.",
    box_hint: "{place} fills, {remove} removes, {select_box} selects",
};
pub(super) const LEVEL_HINTS: KeyHintSet = KeyHintSet {
    status_bar_hints: &[
        "{play} play",
        "{cursor} 2D",
        "{place} place",
        "{remove} remove",
        "{corner} box",
        "{undo} undo",
        "{palette} palette",
    ],
    tutorial_text: "{forward} {left} {back} {right} fly, {rise} {sink} up and down, {cursor} shows the level in 2D, and {play} plays it. More is under Tools, on {pause}.",
    box_hint: "{place} fills, {remove} removes, {hollow} room, {draw_line} line",
};
pub(super) const GRID_VIEW_HINTS: KeyHintSet = KeyHintSet {
    status_bar_hints: &[
        "{play} play",
        "{legend} legend",
        "{wire} wire",
        "{cursor} 3D",
        "{place} place",
        "{remove} remove",
        "{corner} box",
        "{palette} palette",
    ],
    tutorial_text: "Arrows move, {place} places, {remove} removes, {corner} starts a box, {palette} picks a character and {play} plays. More is under Tools and Level, on {pause}.",
    ..LEVEL_HINTS
};
