//! The difficulty setting, and the multipliers that it applies to enemy stats.

use super::campaign::descent::read_depth;
use crate::{
    engine::{Launch, Run, Setting, SettingKind},
    world::Difficulty,
};

/// The maze's difficulty setting: `easy`, `normal` (the default) or `hard`.
pub const DIFFICULTY: Setting = Setting {
    mode: Some(super::MODE),
    name: "difficulty",
    label: "Maze difficulty",
    about: "Takes effect at the next start or restart.",
    kind: SettingKind::OneOf(&["easy", "normal", "hard"]),
    default: 1,
};

/// Returns the difficulty that is recorded in `launch`.
pub(super) fn read_difficulty(launch: &Launch) -> Difficulty {
    Difficulty::ALL[launch.parse_setting_value(DIFFICULTY) as usize]
}

/// The last descent depth at which enemy damage is not increased.
const MAX_UNSCALED_DEPTH: u32 = 5;
/// The fraction by which enemy damage increases per level beyond [`MAX_UNSCALED_DEPTH`]. The
/// increase is unbounded, so every descent eventually ends.
const DAMAGE_INCREASE_PER_DEPTH: f32 = 0.08;

/// Multipliers for the enemy stats in `assets/things.toml`, which apply to normal difficulty.
pub(super) struct DifficultyModifiers {
    damage_multiplier: f32,
    pub speed_multiplier: f32,
    cooldown_multiplier: f32,
}

impl DifficultyModifiers {
    /// Computes the multipliers for the difficulty and descent depth of `run`.
    pub fn from_run(run: &Run) -> Self {
        let base = match read_difficulty(&run.launch) {
            Difficulty::Easy => {
                Self { damage_multiplier: 0.5, speed_multiplier: 0.85, cooldown_multiplier: 1.4 }
            }
            Difficulty::Normal => {
                Self { damage_multiplier: 1.0, speed_multiplier: 1.0, cooldown_multiplier: 1.0 }
            }
            Difficulty::Hard => {
                Self { damage_multiplier: 1.5, speed_multiplier: 1.2, cooldown_multiplier: 0.65 }
            }
        };
        let excess_depth = read_depth(&run.launch).saturating_sub(MAX_UNSCALED_DEPTH);
        let depth_multiplier = 1.0 + DAMAGE_INCREASE_PER_DEPTH * excess_depth as f32;
        Self { damage_multiplier: base.damage_multiplier * depth_multiplier, ..base }
    }

    /// Applies the damage multiplier to `base_damage`, rounding up.
    pub fn scale_damage(&self, base_damage: u32) -> u32 {
        (base_damage as f32 * self.damage_multiplier).ceil() as u32
    }

    /// Applies the cooldown multiplier to `base_ticks`, rounding down.
    pub fn scale_cooldown(&self, base_ticks: u32) -> u32 {
        (base_ticks as f32 * self.cooldown_multiplier) as u32
    }
}
