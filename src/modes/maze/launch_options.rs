//! The launch options that the maze accepts.

use std::{fmt, str::FromStr};

use bevy::prelude::*;

use crate::engine::LaunchOption;

/// The launch option that overrides the level's start cell.
pub const START_CELL: LaunchOption<CellCoordinates> = LaunchOption::new("start");
/// The launch option that replaces the level's exits with a single exit cell.
pub const EXIT_CELL: LaunchOption<CellCoordinates> = LaunchOption::new("exit");
/// The launch option that selects a level of the endless descent by its 1-based depth.
pub const DEPTH: LaunchOption<u32> = LaunchOption::new("depth");
/// The launch option that holds the score carried over from the previous descent level.
pub(super) const CARRIED_SCORE: LaunchOption<u32> = LaunchOption::new("carried");

/// The coordinates of a level cell. They parse from and format as `X,Y`, both non-negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellCoordinates(pub IVec2);

/// The error returned when a string cannot be parsed as [`CellCoordinates`].
#[derive(Debug, thiserror::Error)]
#[error("expected cell coordinates X,Y, such as 8,3")]
pub struct ParseCellCoordinatesError;

impl FromStr for CellCoordinates {
    type Err = ParseCellCoordinatesError;

    fn from_str(text: &str) -> Result<Self, ParseCellCoordinatesError> {
        let (x, y) = text.split_once(',').ok_or(ParseCellCoordinatesError)?;
        let parse_coordinate = |text: &str| {
            text.trim().parse().ok().filter(|&value| value >= 0).ok_or(ParseCellCoordinatesError)
        };
        Ok(Self(IVec2::new(parse_coordinate(x)?, parse_coordinate(y)?)))
    }
}

impl fmt::Display for CellCoordinates {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{},{}", self.0.x, self.0.y)
    }
}
