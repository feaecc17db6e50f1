//! Player state that persists between levels. It is stored in the next level's launch options, so
//! replays include it.

use std::{collections::BTreeMap, fmt, str::FromStr};

use bevy::{ecs::system::SystemParam, prelude::*};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    content::Id,
    engine::{LaunchOption, Run, clock},
    modes::maze::{
        Armour, Arsenal, Health, Player, Upgrades, Weapon,
        level::stats::{LevelStats, ProgressCount},
    },
    world::AmmoKinds,
};

pub(crate) const LOADOUT: LaunchOption<JsonOption<Loadout>> = LaunchOption::new("kit");
pub(crate) const CUMULATIVE_STATS: LaunchOption<JsonOption<CumulativeStats>> =
    LaunchOption::new("totals");

/// Wrapper that encodes a `T` as JSON for use as a [`LaunchOption`] value.
pub(crate) struct JsonOption<T>(pub T);

impl<T: Serialize> fmt::Display for JsonOption<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&serde_json::to_string(&self.0).map_err(|_| fmt::Error)?)
    }
}

impl<T: DeserializeOwned> FromStr for JsonOption<T> {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text).map(Self)
    }
}

/// The player's health and inventory at the end of a level, excluding keys and timed power-ups.
#[derive(Serialize, Deserialize)]
pub(crate) struct Loadout {
    pub health: u32,
    pub armour: u32,
    pub weapons: Vec<Id>,
    #[serde(rename = "drawn")]
    pub equipped_weapon: Id,
    #[serde(rename = "rounds")]
    pub ammo_counts: BTreeMap<Id, u32>,
    pub upgrades: Upgrades,
}

/// System parameter that reads the player's current [`Loadout`].
#[derive(SystemParam)]
pub(crate) struct LoadoutParams<'w, 's> {
    player: Single<
        'w,
        's,
        (&'static Health, &'static Armour, &'static Arsenal, &'static Upgrades),
        With<Player>,
    >,
    weapons: Query<'w, 's, &'static Weapon>,
    ammo_kinds: Res<'w, AmmoKinds>,
}

impl LoadoutParams<'_, '_> {
    pub fn to_loadout(&self) -> Loadout {
        let (health, armour, arsenal, upgrades) = *self.player;
        let mut weapons: Vec<_> = self.weapons.iter().map(|weapon| weapon.name).collect();
        weapons.sort();
        Loadout {
            // Health can be 0: reaching the exit wins even on the tick of a lethal hit.
            health: health.0.max(1),
            armour: armour.0,
            weapons,
            equipped_weapon: arsenal.equipped_weapon,
            ammo_counts: self
                .ammo_kinds
                .iter()
                .map(|kind| (kind.name, arsenal.rounds(kind.name)))
                .collect(),
            upgrades: upgrades.clone(),
        }
    }
}

/// Statistics summed over consecutively played levels.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct CumulativeStats {
    #[serde(rename = "levels")]
    level_count: u32,
    #[serde(rename = "ticks")]
    elapsed_ticks: u32,
    score: u32,
    /// The number of enemies killed, then the total number of enemies.
    kills: [usize; 2],
    /// The number of secrets found, then the total number of secrets.
    secrets: [usize; 2],
}

impl CumulativeStats {
    /// Returns the totals in the launch of `run` plus the run's duration, `stats` and `score`.
    pub fn from_finished_run(run: &Run, stats: &LevelStats, score: u32) -> Self {
        let previous =
            run.launch.parse_option(CUMULATIVE_STATS).map_or(Self::default(), |totals| totals.0);
        let add_counts = |[completed, total]: [usize; 2], count: &ProgressCount| {
            [completed.saturating_add(count.completed), total.saturating_add(count.total)]
        };
        Self {
            level_count: previous.level_count.saturating_add(1),
            elapsed_ticks: previous.elapsed_ticks.saturating_add(run.tick + 1),
            score: previous.score.saturating_add(score),
            kills: add_counts(previous.kills, &stats.kills),
            secrets: add_counts(previous.secrets, &stats.secrets),
        }
    }

    pub fn kill_count(&self) -> usize {
        self.kills[0]
    }

    pub fn format_time(&self) -> String {
        clock(self.elapsed_ticks)
    }

    /// Returns `(label, value)` rows for the campaign's ending page.
    pub fn format_summary(&self) -> Vec<(&'static str, String)> {
        let [kills, total_enemies] = self.kills;
        let [secrets, total_secrets] = self.secrets;
        let levels = match self.level_count {
            1 => "1 level".to_owned(),
            count => format!("{count} levels"),
        };
        vec![
            ("Time", format!("{} for {levels}", self.format_time())),
            (
                "Kills and secrets",
                format!("{kills} of {total_enemies}; {secrets} of {total_secrets}"),
            ),
            ("Score", self.score.to_string()),
        ]
    }
}
