//! Destructible objects, explosive objects and area damage.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{effects::create_explosion_effect, projectiles::move_projectiles};
use crate::{
    content::BoundedF32,
    engine::{Hit, RegisterSaved, Run},
    formats::Gallery,
    modes::maze::{
        Figure, Harm, Health, MODE, MazeSystems, SpatialAudio, create_spark,
        enemies::EnemyDamageSystems, level::triggers::signal_cleared_groups,
    },
    packs::RegisterPackContent,
    world::{Body, Level, ThingKind},
};

pub(super) fn plugin(app: &mut App) {
    let destruction_systems =
        (damage_destructibles, despawn_destroyed_objects.after(signal_cleared_groups)).chain();
    app.add_systems(
        FixedUpdate,
        detonate_explosions.in_set(MazeSystems::React).after(move_projectiles),
    )
    .add_systems(
        FixedUpdate,
        destruction_systems.in_set(MazeSystems::Settle).after(EnemyDamageSystems),
    )
    .add_observer(insert_destructible_health)
    .register_behaviour::<ThingKind, Destructible>("breaks")
    .register_behaviour::<ThingKind, Explosive>("explodes")
    .register_saved(MODE)
    .component::<Explosion>("explosion");
}

/// The delay between an explosive's destruction and its explosion. It makes a chain reaction
/// detonate in sequence.
const DETONATION_DELAY_TICKS: u32 = 7;
/// The fraction of an explosion's damage that is dealt at the limit of its radius.
const EDGE_DAMAGE_FRACTION: f32 = 0.25;

/// The `breaks` behaviour: an object that is not an enemy but can be destroyed by damage.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Destructible {
    health: u32,
}

/// The `explodes` behaviour: an enemy or object that explodes when its health reaches zero.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Explosive {
    damage: u32,
    /// The blast radius, in cells.
    radius: BoundedF32<0, 12>,
    /// Whether an enemy self-destructs instead of attacking.
    #[serde(default, rename = "on_strike")]
    pub explodes_on_attack: bool,
}

impl Explosive {
    /// Returns the bundle for an explosion at the centre of `body` that detonates
    /// [`DETONATION_DELAY_TICKS`] after `current_tick`.
    pub fn create_delayed_explosion(&self, body: &Body, current_tick: u32) -> impl Bundle + use<> {
        let explosion = Explosion {
            damage: self.damage,
            radius: *self.radius,
            by: None,
            at: body.chest(),
            tick: current_tick + DETONATION_DELAY_TICKS,
        };
        explosion.bundle()
    }
}

/// A scheduled explosion. It damages every entity within its radius and line of sight, including
/// the entity that caused it.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Explosion {
    /// The damage at the centre. It falls off linearly to 25% at `radius`.
    pub damage: u32,
    /// The blast radius, in cells.
    pub radius: f32,
    /// The entity that the damage is attributed to, if any.
    #[entities]
    pub by: Option<Entity>,
    /// The world position of the explosion's centre.
    pub at: Vec3,
    /// The tick on which the explosion detonates.
    pub tick: u32,
}

impl Explosion {
    /// Returns the bundle that spawns this explosion in the maze.
    pub fn bundle(self) -> impl Bundle {
        (MODE, self)
    }
}

/// Inserts the initial [`Health`] of a destructible object, unless the entity already has one.
fn insert_destructible_health(
    event: On<Add, Destructible>,
    destructibles: Query<&Destructible>,
    mut commands: Commands,
) {
    if let Ok(destructible) = destructibles.get(event.entity) {
        commands.entity(event.entity).try_insert_if_new(Health(destructible.health.max(1)));
    }
}

/// For each explosion whose `tick` has been reached, writes a [`Harm`] for every living entity
/// within its radius and line of sight, then replaces it with an animation and a sound.
pub(crate) fn detonate_explosions(
    run: Res<Run>,
    level: Res<Level>,
    gallery: Res<Gallery>,
    explosions: Query<(Entity, &Explosion)>,
    targets: Query<(Entity, &Body, &Health)>,
    mut harms: MessageWriter<Harm>,
    mut audio: SpatialAudio,
    mut commands: Commands,
) {
    let due_explosions = explosions.iter().filter(|(_, explosion)| run.tick >= explosion.tick);
    for (entity, explosion) in due_explosions {
        let Explosion { damage, radius, by: attacker, at: centre, .. } = *explosion;
        for (target, body, _) in targets.iter().filter(|(.., health)| health.0 > 0) {
            let distance_fraction = (centre.distance(body.chest()) - body.radius).max(0.0) / radius;
            if distance_fraction < 1.0 && level.has_line_of_sight(centre, body.chest()) {
                let falloff = 1.0.lerp(EDGE_DAMAGE_FRACTION, distance_fraction);
                harms.write(Harm {
                    target,
                    damage: (damage as f32 * falloff).round() as u32,
                    source_position: Some(centre),
                    attacker,
                    pierces_shields: true,
                });
            }
        }
        commands.spawn(create_explosion_effect(&gallery, centre, radius * 0.6, run.tick));
        commands.entity(entity).despawn();
        audio.play_sound_at("explode", centre);
    }
}

pub(crate) fn damage_destructibles(
    mut hits: MessageReader<Hit>,
    run: Res<Run>,
    mut destructibles: Query<(&mut Health, &mut Figure), With<Destructible>>,
) {
    for hit in hits.read() {
        if let Ok((mut health, mut figure)) = destructibles.get_mut(hit.target) {
            health.0 = health.0.saturating_sub(hit.damage);
            figure.last_hit_tick = Some(run.tick);
        }
    }
}

/// Replaces each destructible object that has zero health with a spark effect, and schedules an
/// explosion if the object is [`Explosive`].
pub(crate) fn despawn_destroyed_objects(
    run: Res<Run>,
    destructibles: Query<(Entity, &Health, &Body, Option<&Explosive>), With<Destructible>>,
    mut commands: Commands,
) {
    let destroyed = destructibles.iter().filter(|(_, health, ..)| health.0 == 0);
    for (entity, _, body, explosive) in destroyed {
        commands.entity(entity).despawn();
        commands.spawn(create_spark(body.chest(), run.tick));
        if let Some(explosive) = explosive {
            commands.spawn(explosive.create_delayed_explosion(body, run.tick));
        }
    }
}
