//! Rendering of the maze: the camera, the level, sprites, effects and the HUD. These systems never
//! affect gameplay.

mod beams;
mod camera;
mod death_particles;
mod hud;
mod level_renderer;
mod lighting;
mod map;
mod menu_background;
mod overlays;
mod sprites;

use bevy::prelude::*;

use self::level_renderer::LevelRenderer;
use super::{Banner, Figure, Health, Lamp, MODE, combat::effects::Beam, player::guide::GuideTrail};
use crate::{
    engine::{Actions, GameSystems, LastPosition, Phase, Redraw, Run},
    world::{Body, Level},
};

pub(super) fn plugin(app: &mut App) {
    use GameSystems::*;
    app.add_plugins((menu_background::plugin, death_particles::plugin, camera::plugin))
        .register_required_components::<Lamp, lighting::LightPatchCache>()
        .add_systems(
            Update,
            (
                level_renderer::rebuild_level_renderer,
                camera::update_camera,
                request_redraw_on_change,
            )
                .chain()
                .in_set(MODE.set(Watch)),
        )
        .add_systems(
            Update,
            (
                lighting::update_light_map,
                level_renderer::draw_level,
                level_renderer::draw_wall_text,
                sprites::draw_sprites,
                death_particles::draw_death_particles,
                beams::draw_beams,
                overlays::draw_weapon,
                overlays::draw_boost_overlay,
                overlays::draw_damage_overlay,
            )
                .chain()
                .in_set(MODE.set(DrawWorld)),
        )
        .add_systems(
            Update,
            (
                map::draw_map,
                hud::draw_crosshair_and_damage_indicator,
                hud::draw_enemy_health_bar,
                hud::draw_hud,
            )
                .chain()
                .in_set(MODE.set(DrawHud)),
        );
}

/// The interval between animation frames. Sprites and light flicker share it, so that they need a
/// redraw on the same ticks.
const ANIMATION_TICKS: u32 = 8;
/// How long to keep redrawing after the last activity. The visual effects of a shot, a jump or a
/// hit end within this time.
const REDRAW_GRACE_TICKS: u32 = 50;

/// The displayed values that change with time alone. A change in any of them requires a redraw.
#[derive(Clone, Copy, Default, PartialEq)]
struct TimedViewState {
    animation_frame: u32,
    elapsed_seconds: u32,
    has_banner: bool,
    trail_length: usize,
}

/// Requests a redraw when anything visible may have changed. [`camera::update_camera`] requests its
/// own redraws.
fn request_redraw_on_change(
    run: Res<Run>,
    phase: Res<State<Phase>>,
    actions: Res<Actions>,
    renderer: Res<LevelRenderer>,
    banner: Res<Banner>,
    level: Res<Level>,
    camera: Res<camera::PlayerCamera>,
    trail: Res<GuideTrail>,
    bodies: Query<(&Body, Ref<LastPosition>, Option<Ref<Figure>>, Option<Ref<Lamp>>)>,
    effects: Query<(), Or<(With<death_particles::DeathParticles>, With<Beam>, Changed<Health>)>>,
    mut removed_bodies: RemovedComponents<Body>,
    mut redraw: ResMut<Redraw>,
    mut last_activity_tick: Local<u32>,
    mut previous_state: Local<TimedViewState>,
) {
    let cull_distance = level.atmosphere.view_distance * 2.0;
    let nearby_bodies = bodies.iter().filter(|(body, ..)| {
        body.position.distance_squared(camera.position) < cull_distance * cull_distance
    });
    let mut has_moved = false;
    let mut has_changed = removed_bodies.read().count() > 0;
    for (body, last_position, figure, lamp) in nearby_bodies {
        has_moved |= last_position.is_changed() || last_position.0 != body.position;
        has_changed |= figure.is_some_and(|figure| figure.is_changed())
            || lamp.is_some_and(|lamp| lamp.is_changed());
    }
    if has_changed || level.is_changed() {
        redraw.request();
    }
    if has_moved || actions.is_any_held() || !effects.is_empty() || banner.is_changed() {
        *last_activity_tick = run.tick;
    }
    let state = TimedViewState {
        animation_frame: if renderer.is_animated { run.tick / ANIMATION_TICKS } else { 0 },
        elapsed_seconds: run.seconds() as u32,
        has_banner: run.tick < banner.expiry_tick,
        trail_length: trail.cells.len(),
    };
    let has_recent_activity =
        *phase == Phase::Playing && run.tick.abs_diff(*last_activity_tick) < REDRAW_GRACE_TICKS;
    if std::mem::replace(&mut *previous_state, state) != state || has_recent_activity {
        redraw.request();
    }
}
