//! Applies player input and damage to the hero.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{collision::ResolvedHazard, power_ups::ShieldPowerUp};
use crate::{
    engine::{Action, Actions, Hit, Interpolate, Key::*, PlaySound, RegisterSaved, Run},
    modes::runner::{
        Hero, HeroInput, MODE, Piece, RunnerSystems, TakeoffCause, UNITS_PER_PIXEL, score::Streak,
    },
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<GroundContactChanged>()
        .add_message::<Bounced>()
        .add_systems(FixedUpdate, step_hero_physics.in_set(RunnerSystems::Move))
        .add_systems(FixedUpdate, apply_hits.in_set(RunnerSystems::Settle))
        .interpolate::<Hero>(get_hero_position)
        .register_saved(MODE)
        .component::<Hero>("hero")
        .component::<Health>("health")
        .component::<LastHitTick>("stunned");
}

/// The jump action. Holding it jumps higher, and a second press in mid-air double-jumps.
pub const JUMP: Action = Action::new("jump", "Jump, double jump", &[Space, W, Up, MouseLeft, PadA]);
/// The crouch action, which slides on the ground and dives in mid-air.
pub const CROUCH: Action =
    Action::new("crouch", "Crouch; dive in the air", &[S, D, Down, MouseRight, PadB, StickDown]);

/// Invulnerability after a hit. Long enough to pass the closest pair of hazards in any pattern.
const INVULNERABILITY_TICKS: u32 = 70;

/// The hero's remaining hit points. The run is lost at 0.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Health(pub u32);

impl Health {
    /// The hero's initial and maximum hit points.
    pub const FULL: u32 = 4;
}

/// The tick of the hero's most recent hit, which starts the invulnerability period.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct LastHitTick(pub u32);

impl LastHitTick {
    pub fn is_invulnerable(&self, tick: u32) -> bool {
        tick < self.0 + INVULNERABILITY_TICKS
    }
}

/// Message written when the hero takes off or lands.
#[derive(Message)]
pub(crate) struct GroundContactChanged;

/// Message written when the hero bounces off a spring or stomps an enemy.
///
/// The field is the piece that was bounced off. Read it in [`RunnerSystems::React`].
#[derive(Message, Clone, Debug)]
pub struct Bounced(pub Piece);

/// Returns the position of the hero's feet, in pixels.
pub(crate) fn get_hero_position(hero: &Hero) -> Vec3 {
    Vec3::Y * hero.height() as f32 / UNITS_PER_PIXEL as f32
}

pub(crate) fn step_hero_physics(
    actions: Res<Actions>,
    run: Res<Run>,
    mut hero: Single<&mut Hero>,
    pieces: Query<(&Piece, Has<ResolvedHazard>)>,
    mut bounces: MessageWriter<Bounced>,
    mut sounds: MessageWriter<PlaySound>,
    mut ground_contacts: MessageWriter<GroundContactChanged>,
) {
    let input = HeroInput {
        jump_pressed: actions.pressed(JUMP),
        jump_held: actions.held(JUMP),
        crouch_pressed: actions.pressed(CROUCH),
        crouch_held: actions.held(CROUCH),
        is_tap_only: actions.has_inferred_releases(),
    };
    // Ignore resolved hazards, so that a pit becomes walkable after one fall. Solid terrain always
    // collides.
    let is_collidable =
        |&(piece, is_resolved): &(&Piece, bool)| !is_resolved || piece.kind.is_solid();
    let pieces: Vec<_> = pieces.iter().filter(is_collidable).map(|(piece, _)| piece).collect();
    let previous_state = **hero;
    let sound =
        match hero.step(input, &pieces, run.tick + 1) {
            Some(TakeoffCause::Jump) => "jump",
            Some(TakeoffCause::Bounce(piece)) => {
                bounces.write(Bounced(piece.clone()));
                if piece.kind.is_hazard() { "stomp" } else { "spring" }
            }
            None if hero.is_grounded() && !previous_state.is_grounded() => {
                if hero.crumble_ticks() > 0 { "crumble" } else { "land" }
            }
            None => return,
        };
    sounds.write(PlaySound::new(sound));
    ground_contacts.write(GroundContactChanged);
}

/// Subtracts the largest damage among this tick's hits from `Health` and resets the multiplier, or
/// removes the `ShieldPowerUp` instead. Either case starts the invulnerability period and plays a sound.
pub(crate) fn apply_hits(
    mut hits: MessageReader<Hit>,
    run: Res<Run>,
    mut streak: ResMut<Streak>,
    hero: Single<(Entity, &mut Health, Has<ShieldPowerUp>)>,
    mut sounds: MessageWriter<PlaySound>,
    mut commands: Commands,
) {
    let (hero, mut health, has_shield) = hero.into_inner();
    let Some(damage) = hits.read().filter(|hit| hit.target == hero).map(|hit| hit.damage).max()
    else {
        return;
    };
    commands.entity(hero).insert(LastHitTick(run.tick)).remove::<ShieldPowerUp>();
    sounds.write(PlaySound::new(if has_shield { "strike" } else { "hit" }));
    if !has_shield {
        health.0 = health.0.saturating_sub(damage);
        streak.reset_streak();
    }
}
