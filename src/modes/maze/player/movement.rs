//! Player movement: walking, sprinting, jumping and collisions with other bodies.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    engine::{Actions, Facing, PlaySound, RegisterSaved, Request, Run, walking},
    modes::maze::{
        Banner, Enemy, MODE, MazeSystems, Upgrades, combat::explosions::Destructible, controls::*,
    },
    world::{Body, KeyColourSet, Level, Perk},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        (
            toggle_sprint,
            move_player,
            resolve_body_collisions,
            apply_jump_and_gravity,
            handle_editor_input,
        )
            .chain()
            .in_set(MazeSystems::Move),
    )
    .register_saved(MODE)
    .component::<Player>("player")
    .component::<Keys>("keys");
}

/// The player's collision radius, in cells.
pub(crate) const PLAYER_RADIUS: f32 = 0.25;
const WALK_CELLS_PER_SECOND: f32 = 5.0;
const SPRINT_CELLS_PER_SECOND: f32 = 7.5;
const MAX_SPEED_MULTIPLIER: f32 = 2.0;
const MAX_PITCH_DEGREES: f32 = 18.0;
const TURN_DEGREES_PER_SECOND: f32 = 165.0;
/// Downward speed above which a landing plays a sound, in cells per second.
const LANDING_SOUND_SPEED: f32 = 3.0;

/// Component that identifies the maze's player entity and holds its movement state.
#[derive(Component, Default, Serialize, Deserialize)]
pub struct Player {
    /// Whether sprinting is toggled on.
    #[serde(rename = "sprinting")]
    pub is_sprinting: bool,
    /// The total distance walked in this run, in cells.
    #[serde(rename = "walked")]
    pub distance_walked: f32,
}

impl Player {
    /// The player's eye height above the base of their [`Body`], in cells.
    pub const EYE: f32 = 0.6;

    /// Returns the world position of the player's eye, [`Player::EYE`] cells above `body.position`.
    pub fn compute_eye_position(body: &Body) -> Vec3 {
        body.position + Vec3::Y * Self::EYE
    }
}

/// The set of door keys that the player has collected.
#[derive(Component, Default, Deref, Serialize, Deserialize)]
pub struct Keys(pub KeyColourSet);

/// Creates the player's initial [`Facing`]. For `heading_degrees`, 0 is east and 90 is south.
pub(crate) fn create_facing(heading_degrees: f32) -> Facing {
    Facing::new(heading_degrees, 0.0, MAX_PITCH_DEGREES, TURN_DEGREES_PER_SECOND)
}

fn toggle_sprint(
    actions: Res<Actions>,
    run: Res<Run>,
    mut player: Single<&mut Player>,
    mut banner: ResMut<Banner>,
) {
    if actions.pressed(SPRINT) {
        player.is_sprinting = !player.is_sprinting;
        *banner = Banner::new(if player.is_sprinting { "Sprinting" } else { "Walking" }, run.tick);
    }
}

fn move_player(
    actions: Res<Actions>,
    level: Res<Level>,
    time: Res<Time>,
    player: Single<(&mut Player, &mut Body, &Facing, &Upgrades)>,
) {
    let (mut player, mut body, facing, upgrades) = player.into_inner();
    let base_speed =
        if player.is_sprinting { SPRINT_CELLS_PER_SECOND } else { WALK_CELLS_PER_SECOND };
    let speed = base_speed * upgrades.perk_multiplier(Perk::Speed).min(MAX_SPEED_MULTIPLIER);
    let previous_position = body.position;
    body.slide(&level, walking::direction(&actions, facing) * speed * time.delta_secs());
    player.distance_walked += previous_position.distance(body.position);
}

/// Pushes the player out of the enemy or destructible with the greatest penetration depth.
fn resolve_body_collisions(
    level: Res<Level>,
    mut player: Single<&mut Body, With<Player>>,
    obstacles: Query<&Body, (Or<(With<Enemy>, With<Destructible>)>, Without<Player>)>,
) {
    let compute_penetration =
        |body: &Body| body.radius + PLAYER_RADIUS - body.position.distance(player.position);
    let deepest_obstacle = obstacles
        .iter()
        .filter(|body| compute_penetration(body) > 0.0)
        .max_by_key(|body| (compute_penetration(body).to_bits(), body.sort_key()));
    if let Some(body) = deepest_obstacle {
        let normal = (player.position - body.position).xz().normalize_or_zero();
        let displacement = normal * compute_penetration(body);
        player.slide(&level, displacement);
    }
}

fn apply_jump_and_gravity(
    actions: Res<Actions>,
    level: Res<Level>,
    time: Res<Time>,
    mut body: Single<&mut Body, With<Player>>,
    mut sounds: MessageWriter<PlaySound>,
) {
    if actions.pressed(JUMP) && body.grounded {
        body.start_jump();
        sounds.write(PlaySound::new("jump"));
    }
    let was_falling_fast = body.rise < -LANDING_SOUND_SPEED;
    body.fall(&level, time.delta_secs());
    if was_falling_fast && body.grounded {
        sounds.write(PlaySound::new("land"));
    }
}

/// Resumes the level editor on [`EDIT`], if the editor launched this run.
fn handle_editor_input(actions: Res<Actions>, run: Res<Run>, mut requests: MessageWriter<Request>) {
    if let Some(editor_mode) = run.launch.parent_mode
        && actions.pressed(EDIT)
    {
        requests.write(Request::Continue(editor_mode.into()));
    }
}
