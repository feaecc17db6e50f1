//! The first-person camera: interpolation between ticks, head bob and step smoothing.

use bevy::{math::ops, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{
    engine::{
        Blend, Facing, GameSystems, LastPosition, Redraw, RegisterSaved, Settings,
        standard::REDUCE_MOTION,
    },
    modes::maze::{MODE, MazeSystems, Player},
    render::Viewpoint,
    world::{Body, Level},
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<PlayerCamera>()
        .register_required_components::<Player, StepSmoothing>()
        .add_systems(
            FixedUpdate,
            update_step_smoothing
                .in_set(MODE.set(GameSystems::Simulate))
                .after(MazeSystems::Settle),
        )
        .register_saved(MODE)
        .component::<StepSmoothing>("step_smoothing");
}

/// The amplitude of the head bob, in cells.
const HEAD_BOB_AMPLITUDE: f32 = 0.014;
/// The distance walked per head bob cycle, in cells.
pub(super) const STRIDE_LENGTH: f32 = 1.7;
/// The minimum distance from the camera to the floor and the ceiling, in cells.
const CAMERA_CLEARANCE: f32 = 0.1;
/// The fraction of the step smoothing offset that remains after each tick.
const STEP_OFFSET_DECAY: f32 = 0.75;

/// The viewpoint from which the current frame is rendered.
#[derive(Resource, Default, Deref)]
pub(super) struct PlayerCamera(Viewpoint);

/// The camera's downward offset after a step up, in cells, on the previous and current ticks.
#[derive(Component, Default, Serialize, Deserialize)]
pub(super) struct StepSmoothing {
    previous: f32,
    current: f32,
}

/// Adds any step up on this tick to the camera offset, and decays the offset towards zero.
fn update_step_smoothing(player: Single<(&Body, &LastPosition, &mut StepSmoothing)>) {
    let (body, last_position, mut smoothing) = player.into_inner();
    let step_height =
        if body.grounded { (body.position.y - last_position.0.y).max(0.0) } else { 0.0 };
    let offset = ((smoothing.current + step_height) * STEP_OFFSET_DECAY).min(Body::MAX_STEP_HEIGHT);
    *smoothing = StepSmoothing {
        previous: smoothing.current,
        current: if offset > 0.002 { offset } else { 0.0 },
    };
}

/// Sets [`PlayerCamera`] from the interpolated player state, and requests a redraw if it changed.
pub(super) fn update_camera(
    level: Res<Level>,
    blend: Res<Blend>,
    settings: Res<Settings>,
    player: Single<(&Player, &Body, &LastPosition, &Facing, &StepSmoothing)>,
    mut camera: ResMut<PlayerCamera>,
    mut redraw: ResMut<Redraw>,
) {
    let (player, body, last_position, facing, smoothing) = *player;
    let bob_offset = if settings.is_on(REDUCE_MOTION) {
        0.0
    } else {
        HEAD_BOB_AMPLITUDE
            * ops::sin(player.distance_walked / STRIDE_LENGTH * std::f32::consts::TAU)
    };
    let eye_height = Player::EYE + bob_offset - smoothing.previous.lerp(smoothing.current, **blend);
    let Vec2 { x: yaw, y: pitch } = facing.blended(**blend);
    let mut position = last_position.towards(body.position, &blend) + Vec3::Y * eye_height;
    // Keep the camera between the floor and the ceiling, which a crusher can lower.
    let tile = level.tile_at(position);
    position.y = position
        .y
        .min(tile.ceiling - CAMERA_CLEARANCE)
        .max(tile.floor.midpoint(tile.ceiling).min(tile.floor + CAMERA_CLEARANCE));
    let view = Viewpoint { position, yaw, pitch, field_of_view: settings.field_of_view() };
    if view != camera.0 {
        camera.0 = view;
        redraw.request();
    }
}
