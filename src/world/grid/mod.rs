//! Grid levels: tiles with floor and ceiling heights, and the algorithms that operate on them.

mod body;
mod changes;
mod difficulty;
mod level;
mod mechanism;
mod partial_path;
mod ray;
mod regions;
mod route;
mod solver;
mod tile;
mod traversal;
mod triggers;

pub use body::Body;
pub use changes::LevelChanges;
pub use difficulty::Difficulty;
pub use level::{CARDINAL_DIRECTIONS, Level, LevelAtmosphere, SetCellError};
pub use mechanism::{Mechanism, MechanismEvent};
pub use partial_path::PartialPath;
pub use ray::GridRay;
pub use route::Route;
pub use solver::{Objective, ObjectiveKind, Obstruction, Solvability, SolverEntity};
pub use tile::{DoorType, KeyColour, KeyColourSet, LightSource, Tile};
pub use triggers::{TeleportTarget, TileTriggers};
