//! Loads and validates `things.toml`, and the things that plugins register.

use std::panic::Location;

use bevy::prelude::*;

use super::{validate_behaviours, validate_sprite_name};
use crate::{
    formats::{StandardSymbol, classify_standard_symbol},
    packs::{ContentErrors, EntryValidator, PackReader},
    world::{
        AmmoKinds, EnemyAttack, EnemyKind, LightSource, Pickup, Thing, ThingKind, ThingKinds,
        WeaponKinds,
    },
};

/// The upper limit of health, damage, score and pickup amounts.
const MAX_AMOUNT: u32 = 1_000_000;
/// The upper limit of an attack's wind-up and cooldown, in ticks.
const MAX_ATTACK_TICKS: u32 = 3600;
const MAX_SHOTS_PER_ATTACK: usize = 64;

pub(super) fn read_thing_kinds(kinds: &mut ThingKinds, pack: &mut PackReader, world: &World) {
    let previous_kinds = kinds.clone();
    // Preload the names, because a behaviour can refer to a thing that is later in the file.
    let mut all_kinds = kinds.clone();
    pack.preload_entries("things.toml", &mut all_kinds);
    let mut symbols: Vec<(char, String)> = Vec::new();
    pack.read_entries("things.toml", kinds, |kind, entry| {
        validate_thing(kind, entry, &all_kinds, world);
        let Some(symbol) = kind.symbol else { return };
        if let Some((_, other_name)) = symbols.iter().find(|&&(existing, _)| existing == symbol) {
            entry.report_error(
                "symbol",
                format!("symbol {symbol:?} is already used by {other_name:?}"),
            );
        }
        symbols.push((symbol, kind.name.clone()));
    });
    for (symbol, name) in symbols {
        let is_reassigned =
            previous_kinds.iter().any(|old| old.symbol == Some(symbol) && old.name != name);
        if is_reassigned || classify_standard_symbol(symbol).is_some() {
            pack.record_item("symbol", &symbol.to_string(), true);
        }
    }
}

/// The things that plugins have registered, each with the location of its registration.
#[derive(Resource, Default)]
struct UnvalidatedThings(Vec<(&'static Location<'static>, ThingKind)>);

#[track_caller]
pub(super) fn register_thing(world: &mut World, kind: ThingKind, components: impl Bundle + Clone) {
    let name = kind.name.clone();
    world.get_resource_or_init::<UnvalidatedThings>().0.push((Location::caller(), kind.clone()));
    world.resource_mut::<ThingKinds>().add_kind(kind);
    world.add_observer(
        move |added: On<Add, Thing>, things: Query<&Thing>, mut commands: Commands| {
            if things.get(added.entity).is_ok_and(|thing| thing.name == name) {
                commands.entity(added.entity).insert(components.clone());
            }
        },
    );
}

/// Validates the things that plugins have registered, and queues any errors in [`ContentErrors`].
/// Call it after every plugin has been added, because a plugin can register a thing before its art.
pub(in crate::packs) fn validate_registered_things(world: &mut World) {
    for (caller, kind) in world.remove_resource::<UnvalidatedThings>().unwrap_or_default().0 {
        let causes = EntryValidator::collect_errors(|entry| {
            validate_thing(&kind, entry, world.resource(), world)
        });
        let messages =
            causes.iter().map(|cause| format!("{caller}: thing {:?}: {cause}", kind.name));
        world.resource_mut::<ContentErrors>().0.extend(messages);
    }
}

fn validate_thing(
    kind: &ThingKind,
    entry: &mut EntryValidator,
    all_kinds: &ThingKinds,
    world: &World,
) {
    if let Some(symbol) = kind.symbol {
        if classify_standard_symbol(symbol) == Some(StandardSymbol::Fixed) {
            entry.report_error("symbol", format!("symbol {symbol:?} is reserved"));
        } else if symbol.is_whitespace() || symbol.is_control() {
            entry.report_error("symbol", format!("symbol {symbol:?} is not a visible character"));
        }
    }
    validate_sprite_name(entry, "sprite", &kind.sprite, world);
    entry.validate_range("height", kind.height, 0.05..=16.0);
    if let Some(light) = kind.light {
        entry.validate_range("light.radius", light.radius, 0.5..=LightSource::MAX_RADIUS);
    }
    match kind.pickup {
        Some(
            Pickup::Health(amount)
            | Pickup::Treasure(amount)
            | Pickup::Armour(amount)
            | Pickup::Fury(amount)
            | Pickup::Ward(amount),
        ) => entry.validate_range("pickup", amount, 0..=MAX_AMOUNT),
        Some(Pickup::Weapon(name)) => entry.validate_reference(
            "pickup",
            "weapon",
            &name,
            world.resource::<WeaponKinds>().iter_names(),
        ),
        Some(Pickup::Rounds { kind, count }) => {
            entry.validate_range("pickup", count, 0..=MAX_AMOUNT);
            entry.validate_reference(
                "pickup",
                "ammo",
                &kind,
                world.resource::<AmmoKinds>().iter_names(),
            )
        }
        Some(Pickup::Key(_)) | None => {}
    }
    if let Some(enemy) = &kind.enemy {
        validate_enemy(enemy, entry, world);
    }
    if kind.upgrade.is_some() && (kind.pickup.is_some() || kind.enemy.is_some()) {
        entry.report_error("upgrade", "`upgrade` cannot be combined with `pickup` or `enemy`");
    }
    if kind.is_obstacle && kind.can_send_signal() {
        entry.report_error(
            "blocks",
            "`blocks` cannot be combined with `enemy`, `pickup`, `upgrade` or `breaks`",
        );
    }
    if kind.enemy.is_none() && !kind.phases.is_empty() {
        entry.report_error("phases", "`phases` requires `enemy`");
    }
    let mut thing_references =
        validate_behaviours::<ThingKind>(entry, "behaviour", &kind.behaviour, world);
    let mut max_threshold = kind.enemy.as_ref().map_or(MAX_AMOUNT, |enemy| enemy.health);
    for (index, phase) in kind.phases.iter().enumerate() {
        let format_path = |name| format!("phases.{index}.{name}");
        entry.validate_range(&format_path("below"), phase.health_threshold, 1..=max_threshold);
        entry.validate_range(&format_path("speed"), phase.speed.unwrap_or(0.0), 0.0..=30.0);
        validate_attacks(
            phase.attacks.as_deref().unwrap_or_default(),
            &format_path("attacks"),
            entry,
            world,
        );
        thing_references.extend(validate_behaviours::<ThingKind>(
            entry,
            &format_path("behaviour"),
            &phase.behaviour,
            world,
        ));
        max_threshold = phase.health_threshold;
    }
    thing_references.iter().for_each(|(field, name)| {
        entry.validate_reference(field, "thing", name, all_kinds.iter_names())
    });
}

fn validate_enemy(enemy: &EnemyKind, entry: &mut EntryValidator, world: &World) {
    entry.validate_range("enemy.health", enemy.health, 1..=MAX_AMOUNT);
    entry.validate_range("enemy.speed", enemy.speed, 0.0..=30.0);
    entry.validate_range("enemy.radius", enemy.radius, 0.05..=0.45);
    entry.validate_range("enemy.score", enemy.score, 0..=MAX_AMOUNT);
    validate_attacks(&enemy.attacks, "enemy.attacks", entry, world);
}

fn validate_attacks(
    attacks: &[EnemyAttack],
    path: &str,
    entry: &mut EntryValidator,
    world: &World,
) {
    for (index, attack) in attacks.iter().enumerate() {
        let format_path = |name| format!("{path}.{index}.{name}");
        entry.validate_range(&format_path("range"), attack.range, 0.0..=60.0);
        entry.validate_range(&format_path("damage"), attack.damage, 0..=MAX_AMOUNT);
        entry.validate_range(&format_path("windup"), attack.windup_ticks, 0..=MAX_ATTACK_TICKS);
        entry.validate_range(&format_path("rest"), attack.cooldown_ticks, 0..=MAX_ATTACK_TICKS);
        if let Some(shot) = &attack.shot {
            validate_sprite_name(entry, &format_path("shot"), shot, world);
        }
        if attack.spread_angles.len() > MAX_SHOTS_PER_ATTACK {
            entry.report_error(
                &format_path("fan"),
                format!(
                    "`fan` must have at most {MAX_SHOTS_PER_ATTACK} angles, got {}",
                    attack.spread_angles.len()
                ),
            );
        }
        attack
            .spread_angles
            .iter()
            .for_each(|&angle| entry.validate_range(&format_path("fan"), angle, -360.0..=360.0));
    }
}
