//! Permanent upgrades: collection, the pause menu page, and the on-kill and regeneration perks.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    health::apply_player_hits,
    pickups::{CollectedPickup, collect_pickups},
};
use crate::{
    engine::{PlaySound, RegisterSaved, Run, TICKS_PER_SECOND},
    modes::maze::{
        Armour, Banner, Boosts, Explosion, Health, Killed, MODE, MazeSystems, Player, Sends,
        Signal, Touched, enemies::EnemyAiSystems, level::mechanisms::MechanismSystems,
    },
    ui::{MenuRow, MenuSection, RegisterPage},
    world::{Perk, Thing, ThingKind, ThingKinds},
};

pub(super) fn plugin(app: &mut App) {
    app.register_required_components::<Player, Upgrades>()
        .add_systems(
            FixedUpdate,
            collect_upgrade
                .in_set(MazeSystems::React)
                .after(collect_pickups)
                .before(EnemyAiSystems),
        )
        .add_systems(
            FixedUpdate,
            (apply_kill_perks, regenerate_health)
                .chain()
                .after(MechanismSystems)
                .before(apply_player_hits)
                .in_set(MazeSystems::Settle),
        )
        .register_rows(MenuSection::list_mode_sections(MODE), list_upgrades_submenu_rows)
        .register_saved(MODE)
        .component::<Upgrades>("upgrades");
}

fn list_upgrades_submenu_rows(upgrades: Query<&Upgrades>) -> Vec<MenuRow> {
    let has_upgrades = upgrades.iter().any(|upgrades| !upgrades.acquired_names.is_empty());
    Vec::from_iter(has_upgrades.then(|| MenuRow::new("Upgrades").with_submenu(build_upgrades_page)))
}

/// Radius of the explosion that [`Perk::Volatile`] spawns on a kill, in cells.
const KILL_EXPLOSION_RADIUS: f32 = 2.2;
const KILL_EXPLOSION_DELAY_TICKS: u32 = 10;

/// The player's permanent upgrades, with the total amount of each [`Perk`] that they grant.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Upgrades {
    /// The [`ThingKind`] name of each upgrade, in order of collection.
    #[serde(rename = "taken")]
    pub acquired_names: Vec<String>,
    perks: BTreeMap<Perk, i16>,
}

impl Upgrades {
    /// Returns the total amount of `perk`, or 0 if the total is negative.
    pub fn perk_amount(&self, perk: Perk) -> u32 {
        self.signed_perk_amount(perk).max(0) as u32
    }

    /// Returns the multiplier for a percentage `perk`: `1 + amount / 100`, with a minimum of 0.25.
    pub fn perk_multiplier(&self, perk: Perk) -> f32 {
        (1.0 + f32::from(self.signed_perk_amount(perk)) / 100.0).max(0.25)
    }

    /// Returns the player's maximum health, including [`Perk::Health`]. The result is at least 10.
    pub fn max_health(&self) -> u32 {
        Health::PLAYER.saturating_add_signed(self.signed_perk_amount(Perk::Health).into()).max(10)
    }

    /// Returns explosion or hazard `damage` reduced by the [`Perk::Fireproof`] percentage.
    pub(crate) fn apply_fire_resistance(&self, damage: u32) -> u32 {
        let damage_percent = 100_u32.saturating_sub(self.perk_amount(Perk::Fireproof));
        (u64::from(damage) * u64::from(damage_percent) / 100) as u32
    }

    /// Decrements [`Perk::Lives`]. Returns `false` if no extra life is available.
    pub(crate) fn try_consume_life(&mut self) -> bool {
        self.perks
            .get_mut(&Perk::Lives)
            .filter(|lives| **lives > 0)
            .map(|lives| *lives -= 1)
            .is_some()
    }

    fn signed_perk_amount(&self, perk: Perk) -> i16 {
        self.perks.get(&perk).copied().unwrap_or(0)
    }

    fn add_upgrade(&mut self, kind: &ThingKind) {
        self.acquired_names.push(kind.name.clone());
        for (&perk, &amount) in kind.upgrade.iter().flat_map(|upgrade| &upgrade.perks) {
            self.perks.insert(perk, self.signed_perk_amount(perk).saturating_add(amount));
        }
    }
}

/// Returns `"LABEL: description"` for `kind`, or `None` if `kind` is not an upgrade.
pub(crate) fn format_upgrade_description(kind: &ThingKind) -> Option<String> {
    Some(format!("{}: {}", kind.format_label().to_uppercase(), kind.upgrade.as_ref()?.description))
}

/// Returns one pause menu row for each acquired upgrade.
fn build_upgrades_page(upgrades: Single<&Upgrades>, kinds: Res<ThingKinds>) -> Vec<MenuRow> {
    let descriptions = upgrades
        .acquired_names
        .iter()
        .filter_map(|name| format_upgrade_description(kinds.find_by_name(name)?));
    // The no-op handler makes each row selectable, which scrolling requires.
    descriptions.map(|description| MenuRow::new(description).on_pick(|| {})).collect()
}

/// Applies the upgrade that the player touches, adds any increase in maximum health to the current
/// health, and writes the upgrade's signal. Marks every upgrade in the level for despawning.
fn collect_upgrade(
    mut touches: MessageReader<Touched>,
    run: Res<Run>,
    things: Query<(Entity, &Thing, Option<&Sends>)>,
    player: Single<(&mut Upgrades, &mut Health)>,
    mut signals: MessageWriter<Signal>,
    mut sounds: MessageWriter<PlaySound>,
    mut banner: ResMut<Banner>,
    mut commands: Commands,
) {
    let touched = things.iter_many(touches.read().map(|touch| touch.0));
    let Some((thing, description, sends)) = touched
        .filter_map(|(_, thing, sends)| Some((thing, format_upgrade_description(thing)?, sends)))
        .last()
    else {
        return;
    };
    let (mut upgrades, mut health) = player.into_inner();
    let previous_max_health = upgrades.max_health();
    upgrades.add_upgrade(thing);
    let max_health = upgrades.max_health();
    health.0 = (health.0 + max_health.saturating_sub(previous_max_health)).min(max_health);
    signals.write_batch(sends.map(|sends| Signal(sends.0)));
    sounds.write(PlaySound::new("upgrade"));
    *banner = Banner::new(&description, run.tick);
    for (entity, ..) in things.iter().filter(|(_, thing, _)| thing.upgrade.is_some()) {
        commands.entity(entity).insert(CollectedPickup);
    }
}

fn apply_kill_perks(
    mut kills: MessageReader<Killed>,
    run: Res<Run>,
    player: Single<(&Upgrades, &mut Health, &mut Armour, &mut Boosts)>,
    mut commands: Commands,
) {
    let (upgrades, mut health, mut armour, mut boosts) = player.into_inner();
    // Exclude summoned enemies, which would be an unlimited source of rewards.
    for kill in
        kills.read().filter(|kill| !kill.was_summoned && !upgrades.acquired_names.is_empty())
    {
        health.0 = (health.0 + upgrades.perk_amount(Perk::Leech)).min(upgrades.max_health());
        armour.0 = (armour.0 + upgrades.perk_amount(Perk::Plating)).min(Armour::MAX);
        boosts.fury_end_tick =
            boosts.fury_end_tick.max(run.tick) + upgrades.perk_amount(Perk::Rampage);
        if let damage @ 1.. = upgrades.perk_amount(Perk::Volatile) {
            let explosion = Explosion {
                damage,
                radius: KILL_EXPLOSION_RADIUS,
                by: None,
                at: kill.position,
                tick: run.tick + KILL_EXPLOSION_DELAY_TICKS,
            };
            commands.spawn(explosion.bundle());
        }
    }
}

/// Restores [`Perk::Mending`] hit points per minute while health is below half of the maximum.
fn regenerate_health(run: Res<Run>, player: Single<(&Upgrades, &mut Health)>) {
    let (upgrades, mut health) = player.into_inner();
    let interval_ticks = (60 * TICKS_PER_SECOND).checked_div(upgrades.perk_amount(Perk::Mending));
    if interval_ticks.is_some_and(|ticks| run.tick.is_multiple_of(ticks.max(1)))
        && health.0 < upgrades.max_health() / 2
    {
        health.0 += 1;
    }
}
