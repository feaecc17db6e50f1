//! Enemy AI: perception, movement, attacks, special abilities and death.
//!
//! `assets/things.toml` defines the stats and behaviours of each enemy kind.

mod attack;
mod boss_phases;
mod charge;
mod chase;
mod damage;
mod flight;
mod flow_field;
mod key_drop;
mod perception;
mod shield;
mod state;
mod support;
mod teleport;
mod throw;

use bevy::prelude::*;

pub(super) use boss_phases::BossPhaseProgress;
pub use chase::Chase;
pub use damage::Killed;
pub use flow_field::FlowField;
pub(super) use shield::{DamageReduction, ShieldBehaviour, ShieldDirection};
pub use state::Enemy;

use super::{MODE, MazeSystems};
use crate::{
    engine::RegisterSaved,
    packs::RegisterPackContent,
    world::{EnemyKind, ThingKind},
};

pub(super) fn plugin(app: &mut App) {
    // These are in priority order: an enemy starts the first ability that is ready.
    let ability_systems = (
        teleport::teleport_enemies,
        support::heal_allies,
        support::summon_minions,
        charge::start_charges,
        throw::throw_projectiles,
        attack::update_attacks,
    );
    let ai_systems = (
        flow_field::update_flow_field,
        perception::update_perception,
        ability_systems.chain(),
        chase::chase_targets,
        charge::update_charges,
        flight::move_flying_enemies,
        chase::separate_enemies,
        shield::update_shield_directions_and_sprites,
        damage::apply_hazard_damage,
    );
    let damage_systems = (
        damage::apply_enemy_hits,
        boss_phases::advance_boss_phases,
        damage::handle_enemy_deaths,
        damage::animate_deaths,
        state::update_animation_frames,
    );
    app.add_systems(
        FixedUpdate,
        ai_systems
            .chain()
            .in_set(EnemyAiSystems)
            .in_set(MazeSystems::React)
            .after(super::player::pickups::collect_pickups),
    )
    .add_systems(
        FixedUpdate,
        damage_systems
            .chain()
            .in_set(EnemyDamageSystems)
            .in_set(MazeSystems::Settle)
            .after(super::level::doors::animate_doors),
    )
    .add_message::<Killed>()
    .add_observer(boss_phases::insert_phase_behaviours)
    .register_behaviour::<ThingKind, Chase>("chase")
    .register_behaviour::<ThingKind, attack::VolleyBehaviour>("volleys")
    .register_behaviour::<ThingKind, attack::AlternatingAttacks>("alternates")
    .register_behaviour::<ThingKind, teleport::TeleportBehaviour>("blinks")
    .register_behaviour::<ThingKind, charge::ChargeBehaviour>("charges")
    .register_behaviour::<ThingKind, flight::FlightBehaviour>("flies")
    .register_behaviour::<ThingKind, DamageReduction>("armoured")
    .register_behaviour::<ThingKind, ShieldBehaviour>("shielded")
    .register_behaviour::<ThingKind, support::HealBehaviour>("heals")
    .register_behaviour::<ThingKind, support::SummonBehaviour>("summons")
    .register_behaviour::<ThingKind, throw::ThrowBehaviour>("throws")
    .register_behaviour::<ThingKind, damage::HazardImmunity>("fireproof")
    .register_saved(MODE)
    .component::<Enemy>("enemy")
    .component::<EnemyKind>("enemy_kind")
    .component::<Chase>("chase")
    .component::<ShieldDirection>("guard")
    .component::<BossPhaseProgress>("phase")
    .component::<support::SummonedMinion>("summoned")
    .component::<damage::DeathAnimation>("dying")
    .resource::<FlowField>("flow_field");
}

/// The system set for enemy perception, movement and attacks.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct EnemyAiSystems;

/// The system set that applies hits to enemies and handles their deaths.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct EnemyDamageSystems;
