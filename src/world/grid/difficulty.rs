//! Difficulty settings, which select the things that a level spawns.

use std::{borrow::Cow, fmt};

use serde::Deserialize;

use super::Level;

/// The difficulty setting of the maze.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the variant names are self-explanatory")]
pub enum Difficulty {
    Easy,
    Normal,
    Hard,
}

impl Difficulty {
    /// Every difficulty, from the easiest to the hardest.
    pub const ALL: [Self; 3] = [Self::Easy, Self::Normal, Self::Hard];
}

impl fmt::Display for Difficulty {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(["easy", "normal", "hard"][*self as usize])
    }
}

impl Level {
    /// Returns the level without the things that do not spawn at `difficulty`.
    pub fn with_difficulty(mut self, difficulty: Difficulty) -> Self {
        for tile in self.legend.iter_mut().chain(&mut self.tiles) {
            if tile.difficulties.take().is_some_and(|enabled| !enabled.contains(&difficulty)) {
                // Remove the thing's signal too, or the tile would become a pressure plate.
                let is_sent_by_thing = tile.thing.take().is_some_and(|kind| kind.can_send_signal());
                tile.triggers.output_signal.take_if(|_| is_sent_by_thing);
            }
        }
        self
    }

    /// Returns one variant of the level for each difficulty. If no tile depends on the difficulty,
    /// returns only the level itself, paired with `None`.
    pub fn build_difficulty_variants(&self) -> Vec<(Option<Difficulty>, Cow<'_, Self>)> {
        let build_variant =
            |difficulty| (Some(difficulty), Cow::Owned(self.clone().with_difficulty(difficulty)));
        match self.legend.iter().any(|tile| tile.difficulties.is_some()) {
            true => Difficulty::ALL.map(build_variant).into(),
            false => vec![(None, Cow::Borrowed(self))],
        }
    }
}
