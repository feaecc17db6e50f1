//! The enemy state machine, and the animation frame for each state.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{content::Id, engine::Run, modes::maze::Figure};

/// The duration of [`EnemyState::Striking`].
const STRIKE_TICKS: u32 = 12;

/// The AI state of a living enemy. The component is removed when the enemy dies.
#[derive(Component, Serialize, Deserialize)]
pub struct Enemy {
    /// The enemy's unique index in spawn order. Order-dependent systems sort by it, so that replays
    /// are deterministic.
    #[serde(rename = "serial")]
    pub(in crate::modes::maze) spawn_index: u32,
    #[serde(rename = "intent")]
    pub(super) state: EnemyState,
    pub(super) sees_player: bool,
    /// The first tick on which the enemy may start another attack.
    #[serde(rename = "rested_at")]
    pub(super) next_attack_tick: u32,
    /// The enemy to retaliate against. It is cleared when line of sight is lost.
    #[entities]
    #[serde(default, rename = "foe")]
    pub(in crate::modes::maze) infighting_target: Option<Entity>,
    /// The base position of `infighting_target`, or else of the player.
    #[serde(default, rename = "quarry")]
    pub(super) target_position: Vec3,
    /// The tick on which each ability's cooldown ends, keyed by ability name.
    #[serde(default, rename = "ready_at")]
    cooldown_end_ticks: BTreeMap<Id, u32>,
    #[serde(default, rename = "attacks_made")]
    pub(super) attack_count: u32,
}

/// A state of the enemy state machine. A timed state lasts until its `end_tick`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum EnemyState {
    /// The enemy has not detected the player.
    Sleeping,
    /// The enemy pursues its target, and may start an attack or an ability.
    Hunting,
    /// The enemy telegraphs the attack at `attack_index` in its kind's attack list.
    WindingUp {
        #[serde(rename = "attack")]
        attack_index: usize,
        #[serde(rename = "until")]
        end_tick: u32,
        /// The number of volleys already fired in this attack.
        #[serde(default, rename = "fired")]
        fired_volley_count: u32,
    },
    /// The enemy telegraphs the special ability `ability`.
    Preparing {
        #[serde(rename = "special")]
        ability: Id,
        #[serde(rename = "until")]
        end_tick: u32,
    },
    /// The enemy runs along the horizontal unit vector `direction`.
    Charging {
        #[serde(rename = "way")]
        direction: Vec2,
        #[serde(rename = "until")]
        end_tick: u32,
    },
    /// The enemy shows its strike frame after an attack or an ability has taken effect.
    Striking {
        #[serde(rename = "until")]
        end_tick: u32,
    },
    /// The enemy has been interrupted by a hit or a boss phase transition.
    Flinching {
        #[serde(rename = "until")]
        end_tick: u32,
    },
    /// The enemy has charged into a wall.
    #[serde(rename = "dazed")]
    Stunned {
        #[serde(rename = "until")]
        end_tick: u32,
    },
}

/// Frame indices in an enemy's sprite. Frames 0 and 1 are the walk cycle.
#[derive(Clone, Copy)]
pub(super) enum EnemyPose {
    WindUp = 2,
    Strike,
    Hurt,
    Dead,
    /// The first frame of the optional death animation, which plays before `Dead` is shown.
    Dying,
}

impl Enemy {
    /// Creates a sleeping enemy.
    pub(in crate::modes::maze) fn new(spawn_index: u32) -> Self {
        Self {
            spawn_index,
            state: EnemyState::Sleeping,
            sees_player: false,
            next_attack_tick: 0,
            infighting_target: None,
            target_position: Vec3::ZERO,
            cooldown_end_ticks: BTreeMap::new(),
            attack_count: 0,
        }
    }

    /// Returns whether the enemy has detected the player or been hit.
    pub fn is_awake(&self) -> bool {
        self.state != EnemyState::Sleeping
    }

    /// Returns whether the enemy is awake and is not attacking, flinching or stunned. A movement
    /// system should move the enemy only while this is `true`.
    pub fn is_hunting(&self) -> bool {
        self.state == EnemyState::Hunting
    }

    /// Returns whether the player was visible at the enemy's last line-of-sight check.
    pub fn sees_player(&self) -> bool {
        self.sees_player
    }

    /// Returns the base position of the enemy's target, or `None` if the target is not visible. The
    /// target is the player, or another enemy that has damaged this one.
    pub fn visible_target_position(&self) -> Option<Vec3> {
        (self.sees_player || self.infighting_target.is_some()).then_some(self.target_position)
    }

    /// Returns whether the enemy is in the windup of an attack or an ability.
    pub fn is_winding_up(&self) -> bool {
        matches!(self.state, EnemyState::WindingUp { .. } | EnemyState::Preparing { .. })
    }

    /// Returns whether the enemy is performing a charge attack.
    pub fn is_charging(&self) -> bool {
        matches!(self.state, EnemyState::Charging { .. })
    }

    /// Returns whether the enemy is stunned after charging into a wall. A stunned enemy takes
    /// double damage.
    pub fn is_stunned(&self) -> bool {
        matches!(self.state, EnemyState::Stunned { .. })
    }

    /// Changes a sleeping enemy to the hunting state, and delays its first attack until 30 ticks
    /// after `current_tick`. Does nothing if the enemy is already awake.
    pub fn wake_at_tick(&mut self, current_tick: u32) {
        /// The minimum delay between waking and the first attack.
        const REACTION_TICKS: u32 = 30;
        if !self.is_awake() {
            self.state = EnemyState::Hunting;
            self.next_attack_tick = current_tick + REACTION_TICKS;
        }
    }

    /// Returns whether the enemy can start `ability` at `current_tick`: it is hunting, and both the
    /// attack cooldown and the ability's cooldown have ended.
    pub fn is_ability_ready(&self, ability: Id, current_tick: u32) -> bool {
        let cooldown_end_tick = self.cooldown_end_ticks.get(&ability).copied().unwrap_or(0);
        self.is_hunting() && current_tick >= self.next_attack_tick.max(cooldown_end_tick)
    }

    /// Starts the windup of `ability`. The enemy stops and shows its windup frame until `end_tick`.
    pub fn start_ability_windup(&mut self, ability: Id, end_tick: u32) {
        self.state = EnemyState::Preparing { ability, end_tick };
    }

    /// Activates `ability` if its windup has ended by `current_tick`, and returns whether it did.
    ///
    /// Activation shows the strike frame and starts a cooldown of `cooldown_ticks`. The caller
    /// applies the ability's effect.
    pub fn try_activate_ability(
        &mut self,
        ability: Id,
        current_tick: u32,
        cooldown_ticks: u32,
    ) -> bool {
        let is_due = matches!(
            self.state,
            EnemyState::Preparing { ability: pending_ability, end_tick }
                if pending_ability == ability && current_tick >= end_tick
        );
        if is_due {
            self.start_strike(current_tick);
            self.cooldown_end_ticks.insert(ability, current_tick.saturating_add(cooldown_ticks));
        }
        is_due
    }

    pub(super) fn start_strike(&mut self, current_tick: u32) {
        self.state = EnemyState::Striking { end_tick: current_tick + STRIKE_TICKS };
    }
}

/// Sets each enemy's sprite frame from its state. Only a new frame triggers change detection.
pub(super) fn update_animation_frames(run: Res<Run>, mut enemies: Query<(&Enemy, &mut Figure)>) {
    for (enemy, mut figure) in &mut enemies {
        let frame = Some(match enemy.state {
            EnemyState::Sleeping => (run.tick / 48 + enemy.spawn_index) % 2,
            EnemyState::Hunting => (run.tick / 12 + enemy.spawn_index) % 2,
            EnemyState::WindingUp { fired_volley_count: 0, .. } | EnemyState::Preparing { .. } => {
                EnemyPose::WindUp as u32
            }
            EnemyState::WindingUp { .. }
            | EnemyState::Striking { .. }
            | EnemyState::Charging { .. } => EnemyPose::Strike as u32,
            EnemyState::Flinching { .. } | EnemyState::Stunned { .. } => EnemyPose::Hurt as u32,
        });
        figure.reborrow().map_unchanged(|figure| &mut figure.frame).set_if_neq(frame);
    }
}
