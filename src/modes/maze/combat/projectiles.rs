//! Projectile movement and collision. Projectiles travel in a straight line, slowly enough to be
//! dodged.

use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::explosions::Explosion;
use crate::{
    canvas::PixelArt,
    engine::{RegisterSaved, Run},
    modes::maze::{
        Enemy, Figure, Harm, Health, Lamp, MODE, MazeSystems, create_spark, enemies::EnemyAiSystems,
    },
    world::{Body, Level, LightSource, Thing},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(FixedUpdate, move_projectiles.in_set(MazeSystems::React).after(EnemyAiSystems))
        .register_saved(MODE)
        .component::<Shot>("shot");
}

/// A projectile's collision radius, in cells.
const COLLISION_RADIUS: f32 = 0.1;
const LIFETIME_TICKS: u32 = 300;

/// A projectile fired by the player or an enemy.
#[derive(Component, Serialize, Deserialize)]
pub struct Shot {
    /// The projectile's velocity, in cells per second.
    pub velocity: Vec3,
    /// The radius of the explosion on impact, in cells. With 0, only the entity hit is damaged.
    #[serde(default, rename = "splash")]
    pub splash_radius: f32,
    /// The entity that fired the projectile. The projectile does not collide with that entity, or
    /// with enemies of the same kind.
    #[entities]
    #[serde(default, rename = "by")]
    pub shooter: Option<Entity>,
    damage: u32,
    #[serde(rename = "ticks_left")]
    remaining_ticks: u32,
}

impl Shot {
    /// The height of a projectile's sprite, in cells.
    pub const HEIGHT: f32 = 0.3;
    /// The default speed of an enemy projectile, in cells per second.
    pub(crate) const DEFAULT_SPEED: f32 = 5.5;

    /// Creates a projectile without splash damage. `velocity` is in cells per second, and `shooter`
    /// is the player or an enemy.
    pub fn new(velocity: Vec3, damage: u32, shooter: Entity) -> Self {
        Self {
            velocity,
            splash_radius: 0.0,
            shooter: Some(shooter),
            damage,
            remaining_ticks: LIFETIME_TICKS,
        }
    }

    /// Returns the bundle that spawns this projectile centred on `origin`, with `art` as its
    /// sprite.
    pub fn into_bundle(self, origin: Vec3, art: &Arc<PixelArt>) -> impl Bundle + use<> {
        let body = Body::new(origin - Vec3::Y * Self::HEIGHT / 2.0, COLLISION_RADIUS);
        let light =
            LightSource { colour: art.frame(0).compute_mean_colour(), radius: 2.5, flicker: false };
        (MODE, self, body, Figure::new(art, Self::HEIGHT), Lamp::new(light))
    }
}

/// A collision candidate: its cell as `[x, y]`, which is the sort key, its entity and its body.
type CollisionTarget = ([i32; 2], Entity, Body);

/// Advances each projectile by one tick, and despawns it when it hits an entity or a wall, or
/// expires. It then spawns an [`Explosion`] if `splash_radius` is positive, or else writes a
/// [`Harm`] for the entity hit, or else spawns a spark effect.
pub(crate) fn move_projectiles(
    run: Res<Run>,
    level: Res<Level>,
    time: Res<Time>,
    damageable: Query<(Entity, &Body, &Health), Without<Shot>>,
    enemies: Query<&Thing, With<Enemy>>,
    mut shots: Query<(Entity, &mut Shot, &mut Body)>,
    mut harms: MessageWriter<Harm>,
    mut commands: Commands,
) {
    if shots.is_empty() {
        return;
    }
    let mut targets: Vec<CollisionTarget> = damageable
        .iter()
        .filter(|(.., health)| health.0 > 0)
        .map(|(entity, body, _)| (Level::cell_at(body.position).into(), entity, *body))
        .collect();
    targets.sort_unstable_by_key(|&(cell, ..)| cell);
    let find_kind_name = |entity| enemies.get(entity).ok().map(|thing| &thing.name);
    for (entity, mut shot, mut body) in &mut shots {
        let centre = body.position + Vec3::Y * Shot::HEIGHT / 2.0;
        let displacement = shot.velocity * time.delta_secs();
        body.position += displacement;
        shot.remaining_ticks = shot.remaining_ticks.saturating_sub(1);
        let is_friendly = |target| {
            shot.shooter.is_some_and(|shooter| {
                shooter == target
                    || find_kind_name(shooter)
                        .is_some_and(|name| Some(name) == find_kind_name(target))
            })
        };
        let hit = iter_nearby_targets(&targets, body.position)
            .filter(|(_, target, target_body)| body.touches(target_body) && !is_friendly(*target))
            .min_by_key(|(.., target_body)| {
                (target_body.position.distance(centre).to_bits(), target_body.sort_key())
            });
        if hit.is_none()
            && shot.remaining_ticks > 0
            && level.has_line_of_sight(centre, centre + displacement)
        {
            continue;
        }
        commands.entity(entity).despawn();
        let Shot { damage, shooter, splash_radius: radius, .. } = *shot;
        if radius > 0.0 {
            let explosion = Explosion { damage, radius, by: shooter, at: centre, tick: run.tick };
            commands.spawn(explosion.bundle());
        } else if let Some(&(_, target, _)) = hit {
            let source_position = centre - shot.velocity;
            harms.write(Harm { attacker: shooter, ..Harm::new(target, damage, source_position) });
        } else {
            commands.spawn(create_spark(centre - displacement, run.tick));
        }
    }
}

/// Iterates over the targets in the 3x3 cells around `position`. `targets` must be sorted by cell.
fn iter_nearby_targets(
    targets: &[CollisionTarget],
    position: Vec3,
) -> impl Iterator<Item = &CollisionTarget> {
    let IVec2 { x, y } = Level::cell_at(position);
    (x - 1..=x + 1).flat_map(move |x| {
        let start_index = targets.partition_point(|&(cell, ..)| cell < [x, y - 1]);
        targets[start_index..].iter().take_while(move |&&(cell, ..)| cell <= [x, y + 1])
    })
}
