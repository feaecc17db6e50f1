//! The messages by which a mode reports hits, points and the end of a run.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::engine::mode::{Launch, StoryPage};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<Hit>().add_message::<Scored>().add_message::<Finished>();
}

/// A message that deals damage to an entity.
#[derive(Message, Clone, Copy, Debug)]
pub struct Hit {
    /// The entity that takes the damage.
    pub target: Entity,
    /// The number of health points to subtract.
    pub damage: u32,
    /// The world position of the damage source, or `None` if the damage has no direction.
    pub source_position: Option<Vec3>,
}

/// A message that adds this number of points to the run's score.
#[derive(Message, Clone, Copy, Debug)]
pub struct Scored(pub u32);

/// The outcome of a finished run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The player won.
    Won,
    /// The player lost.
    Lost,
}

/// A message that ends the run. The engine stops the simulation, saves the score and the replay,
/// and shows the result screen.
#[derive(Message, Clone, Debug)]
pub struct Finished {
    /// Whether the run was won or lost.
    pub outcome: Outcome,
    /// The heading of the result screen. Defaults to "You win!" or "Game over".
    pub heading: Option<String>,
    /// Additional (label, value) rows for the result screen.
    pub details: Vec<(&'static str, String)>,
    /// The label and launch of the next run that the result screen offers.
    pub next_launch: Option<(String, Launch)>,
    /// The story page to show when the player selects `next_launch` or, if that is `None`, before
    /// the result screen.
    pub story: Option<StoryPage>,
}

impl From<Outcome> for Finished {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, heading: None, details: Vec::new(), next_launch: None, story: None }
    }
}
