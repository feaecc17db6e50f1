//! Collision detection between the hero and hazards, walls and prizes.

use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{control::LastHitTick, power_ups::MagnetPowerUp};
use crate::{
    engine::{Hit, RegisterSaved, Run},
    modes::runner::{
        Bounced, Hero, MODE, Piece, PieceKind, RunnerSystems, UNITS_PER_PIXEL, score::CoinPickup,
    },
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<Cleared>()
        .add_message::<Collected>()
        .register_required_components::<Piece, NearMissFlag>()
        .add_systems(
            FixedUpdate,
            (resolve_stomps, resolve_hazard_collisions, resolve_wall_collisions, collect_prizes)
                .chain()
                .in_set(RunnerSystems::Collide),
        )
        .add_systems(FixedUpdate, despawn_collected_prizes.in_set(RunnerSystems::Settle))
        .register_saved(MODE)
        .component::<ResolvedHazard>("spent")
        .component::<Struck>("struck")
        .component::<StompedHazard>("stomped")
        .component::<NearMissFlag>("grazed");
}

/// Maximum distance from a hazard that counts as a near miss.
const NEAR_MISS_PIXELS: i32 = 3;
/// The margin that a magnet adds to the hero's hitbox when collecting coins.
const MAGNET_RANGE_PIXELS: i32 = 42;

/// Message written when the hero passes or stomps a hazard without being hit by it.
#[derive(Message, Clone, Debug)]
pub struct Cleared {
    /// The kind of the cleared hazard.
    pub kind: Arc<PieceKind>,
    /// Whether the hero passed within 3 pixels of the hazard.
    pub is_near_miss: bool,
}

/// Message written when the hero collects a prize. The field is the collected piece.
#[derive(Message, Clone, Debug)]
pub struct Collected(pub Piece);

/// Marks a prize collected on this tick.
///
/// Query it in [`RunnerSystems::React`]. The entity is despawned in [`RunnerSystems::Settle`].
#[derive(Component)]
pub struct Taken;

/// Marks a hazard that was hit or cleared and no longer collides. A resolved pit is walkable.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct ResolvedHazard;

/// Marks a hazard that the hero collided with or fell into.
#[derive(Component, Serialize, Deserialize)]
pub struct Struck;

/// Marks a hazard that the hero stomped.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct StompedHazard;

/// Whether the hero has been within `NEAR_MISS_PIXELS` of this piece.
#[derive(Component, Default, Serialize, Deserialize)]
struct NearMissFlag(bool);

fn resolve_stomps(
    mut bounces: MessageReader<Bounced>,
    pieces: Query<(Entity, &Piece), Without<ResolvedHazard>>,
    mut clears: MessageWriter<Cleared>,
    mut commands: Commands,
) {
    for Bounced(stomped) in bounces.read().filter(|bounce| bounce.0.kind.is_hazard()) {
        for (entity, piece) in pieces.iter().filter(|&(_, piece)| piece == stomped) {
            commands.entity(entity).insert((ResolvedHazard, StompedHazard));
            clears.write(Cleared { kind: piece.kind.clone(), is_near_miss: false });
        }
    }
}

/// Moves the hero on top of any solid terrain that it overlaps, because scrolling never stops.
fn resolve_wall_collisions(run: Res<Run>, mut hero: Single<&mut Hero>, pieces: Query<&Piece>) {
    let walls = pieces
        .iter()
        .filter(|piece| piece.kind.is_solid() && hero.collides_with_piece(piece, run.tick + 1));
    if let Some(surface_height) = walls.map(|wall| wall.compute_surface_height(run.tick + 1)).max()
    {
        hero.snap_to_floor(surface_height);
    }
}

/// Marks each hazard that the hero overlaps or has passed as resolved. Writes `Hit` for an overlap,
/// unless the hero is invulnerable, and `Cleared` for a passed hazard. Also ejects a fallen hero
/// from the pit.
fn resolve_hazard_collisions(
    run: Res<Run>,
    hero: Single<(Entity, &mut Hero, Option<&LastHitTick>)>,
    mut pieces: Query<(Entity, &Piece, &mut NearMissFlag), Without<ResolvedHazard>>,
    mut hits: MessageWriter<Hit>,
    mut clears: MessageWriter<Cleared>,
    mut commands: Commands,
) {
    let (target, mut hero, last_hit) = hero.into_inner();
    let tick = run.tick + 1;
    let is_chased =
        pieces.iter().any(|(_, piece, _)| piece.kind.is_chaser && piece.is_active_at(tick));
    for (entity, piece, mut near_miss) in
        pieces.iter_mut().filter(|(_, piece, _)| piece.kind.is_hazard())
    {
        let bounds = piece.compute_bounds(tick);
        near_miss.0 |= piece.kind.terrain.is_none()
            && !bounds
                .inflate(NEAR_MISS_PIXELS * UNITS_PER_PIXEL)
                .intersect(hero.bounds())
                .is_empty();
        if hero.collides_with_piece(piece, tick) {
            commands.entity(entity).insert((ResolvedHazard, Struck));
            if last_hit.is_none_or(|last_hit| !last_hit.is_invulnerable(run.tick)) {
                hits.write(Hit {
                    target,
                    damage: piece.kind.damage + u32::from(is_chased),
                    source_position: None,
                });
            }
        } else if bounds.max.x < hero.bounds().min.x - NEAR_MISS_PIXELS * UNITS_PER_PIXEL
            && hero.height() >= 0
        {
            commands.entity(entity).insert(ResolvedHazard);
            clears.write(Cleared { kind: piece.kind.clone(), is_near_miss: near_miss.0 });
        }
    }
    if hero.has_fallen() {
        hero.eject_from_pit();
    }
}

fn collect_prizes(
    run: Res<Run>,
    hero: Single<(&Hero, Has<MagnetPowerUp>)>,
    pieces: Query<(Entity, &Piece, Has<CoinPickup>)>,
    mut prizes: MessageWriter<Collected>,
    mut commands: Commands,
) {
    let (hero, has_magnet) = *hero;
    for (entity, piece, is_coin) in pieces.iter().filter(|(_, piece, _)| piece.kind.is_prize) {
        let pickup_bounds = hero.bounds().inflate(if has_magnet && is_coin {
            MAGNET_RANGE_PIXELS * UNITS_PER_PIXEL
        } else {
            0
        });
        if !pickup_bounds.intersect(piece.compute_bounds(run.tick + 1)).is_empty() {
            prizes.write(Collected(piece.clone()));
            commands.entity(entity).insert(Taken);
        }
    }
}

fn despawn_collected_prizes(prizes: Query<Entity, With<Taken>>, mut commands: Commands) {
    prizes.iter().for_each(|prize| commands.entity(prize).despawn());
}
