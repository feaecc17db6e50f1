//! Course content and generation: pieces, patterns, the generator and the fairness solver.

pub(super) mod generator;
pub(super) mod landscape;
pub(super) mod pace;
pub(super) mod pattern;
pub(super) mod piece;
pub(super) mod piece_kind;
pub(super) mod short_course;
pub(super) mod solver;

use bevy::prelude::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((
        piece_kind::plugin,
        piece::plugin,
        pattern::plugin,
        generator::plugin,
        short_course::plugin,
    ));
}
