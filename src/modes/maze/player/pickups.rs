//! Detects contact between the player and things, and collects pickups.

use bevy::{ecs::system::SystemParam, prelude::*};

use crate::{
    engine::{PlaySound, Run, Scored},
    modes::maze::{
        Armour, Arsenal, Banner, Boosts, Health, Keys, MODE, MazeSystems, Player, Sends, Signal,
        Upgrades, Weapon, level::doors::handle_door_input,
    },
    world::{AmmoKinds, Body, Pickup, Thing, WeaponKinds},
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<Touched>()
        .add_systems(FixedUpdate, detect_touches.in_set(MazeSystems::Act).after(handle_door_input))
        .add_systems(FixedUpdate, collect_pickups.in_set(MazeSystems::React))
        .add_systems(FixedUpdate, despawn_collected_pickups.in_set(MazeSystems::Settle));
}

/// Message written on every tick for each [`Thing`] entity that overlaps the player.
#[derive(Message, Clone, Copy, Debug)]
pub struct Touched(pub Entity);

/// Marks a collected pickup. Despawning is deferred to [`MazeSystems::Settle`], so that every
/// reader of [`Touched`] can still query the entity.
#[derive(Component)]
pub(crate) struct CollectedPickup;

/// Writes a [`Touched`] message for each thing that overlaps the player.
pub(crate) fn detect_touches(
    player: Single<&Body, With<Player>>,
    things: Query<(Entity, &Body), With<Thing>>,
    mut touches: MessageWriter<Touched>,
) {
    let mut touched: Vec<_> = things.iter().filter(|(_, body)| body.touches(&player)).collect();
    // Sort for deterministic replays: query iteration order depends on earlier runs.
    touched.sort_by_key(|(_, body)| body.sort_key());
    touches.write_batch(touched.into_iter().map(|(entity, _)| Touched(entity)));
}

/// System parameter for the player state that pickups modify.
#[derive(SystemParam)]
pub(crate) struct PickupParams<'w, 's> {
    player: Single<
        'w,
        's,
        (
            &'static mut Health,
            &'static mut Armour,
            &'static mut Boosts,
            &'static mut Keys,
            &'static mut Arsenal,
            &'static Upgrades,
        ),
    >,
    weapons: Query<'w, 's, &'static Weapon>,
    weapon_kinds: Res<'w, WeaponKinds>,
    ammo_kinds: Res<'w, AmmoKinds>,
    points: MessageWriter<'w, Scored>,
    commands: Commands<'w, 's>,
}

impl PickupParams<'_, '_> {
    /// Applies `pickup` to the player on `current_tick`. Returns the sound name and banner text, or
    /// `None` if the pickup has no effect.
    fn apply_pickup(
        &mut self,
        pickup: Pickup,
        current_tick: u32,
    ) -> Option<(&'static str, String)> {
        let (health, armour, boosts, keys, arsenal, upgrades) = &mut *self.player;
        let mut add_ammo = |kind, count| {
            arsenal
                .add_ammo(kind, count, &self.ammo_kinds)
                .then(|| ("pickup", format!("+{count} {kind}")))
        };
        Some(match pickup {
            Pickup::Rounds { kind, count } => add_ammo(kind, count)?,
            Pickup::Health(amount) if health.0 < upgrades.max_health() => {
                health.0 = health.0.saturating_add(amount).min(upgrades.max_health());
                ("pickup", format!("+{amount} health"))
            }
            Pickup::Armour(amount) if armour.0 < Armour::MAX => {
                armour.0 = armour.0.saturating_add(amount).min(Armour::MAX);
                ("armour", format!("+{amount} armour"))
            }
            Pickup::Health(_) | Pickup::Armour(_) => return None,
            Pickup::Fury(ticks) => {
                boosts.fury_end_tick = boosts.fury_end_tick.max(current_tick.saturating_add(ticks));
                ("power", "Fury! You do triple damage".to_owned())
            }
            Pickup::Ward(ticks) => {
                boosts.ward_end_tick = current_tick.saturating_add(ticks);
                ("power", "A ward! Nothing can hurt you".to_owned())
            }
            Pickup::Weapon(name) => {
                let kind = self.weapon_kinds.find_by_name(&name)?;
                let ammo_feedback = add_ammo(kind.ammo(), kind.initial_ammo);
                // A weapon collected earlier in this tick is equipped, but has no entity yet.
                let is_new_weapon = !self.weapons.iter().any(|weapon| weapon.name == name)
                    && arsenal.equipped_weapon != name;
                arsenal.draw(name);
                if is_new_weapon {
                    self.commands.spawn((MODE, Weapon(kind.clone())));
                } else if ammo_feedback.is_some() {
                    return ammo_feedback;
                }
                let key_hint = kind.slot.map_or("{swap} swaps weapons".to_owned(), |slot| {
                    format!("key {{weapon_{slot}}}")
                });
                ("key", format!("Picked up the {} ({key_hint})", kind.label()))
            }
            Pickup::Treasure(points) => {
                self.points.write(Scored(points));
                ("coin", format!("Treasure: {points} points"))
            }
            Pickup::Key(colour) => {
                keys.0 = keys.with_key(colour);
                ("key", format!("Picked up the {colour} key"))
            }
        })
    }
}

/// Applies each touched pickup, with its sound and banner. If it had an effect or has [`Sends`],
/// marks it with [`CollectedPickup`] and writes its signal, if any.
pub(crate) fn collect_pickups(
    mut touches: MessageReader<Touched>,
    run: Res<Run>,
    things: Query<(&Thing, Option<&Sends>)>,
    mut params: PickupParams,
    mut signals: MessageWriter<Signal>,
    mut sounds: MessageWriter<PlaySound>,
    mut banner: ResMut<Banner>,
) {
    for &Touched(entity) in touches.read() {
        let Ok((thing, sends)) = things.get(entity) else { continue };
        let Some(pickup) = thing.pickup else { continue };
        let feedback = params.apply_pickup(pickup, run.tick);
        // A pickup with `Sends` is collected even if it has no effect, since completing the level
        // may require its signal.
        if feedback.is_some() || sends.is_some() {
            params.commands.entity(entity).insert(CollectedPickup);
            signals.write_batch(sends.map(|sends| Signal(sends.0)));
        }
        if let Some((sound_name, message)) = feedback {
            sounds.write(PlaySound::new(sound_name));
            *banner = Banner::new(&message, run.tick);
        }
    }
}

fn despawn_collected_pickups(
    pickups: Query<Entity, With<CollectedPickup>>,
    mut commands: Commands,
) {
    pickups.iter().for_each(|pickup| commands.entity(pickup).despawn());
}
