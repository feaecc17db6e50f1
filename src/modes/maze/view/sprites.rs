//! Draws the level's billboards: [`Figure`] entities, sparks and the guide trail.

use bevy::{math::ops, prelude::*};

use super::{ANIMATION_TICKS, LevelRenderer, camera::PlayerCamera};
use crate::{
    canvas::Picture,
    engine::{Blend, LastPosition, Outcome, Run, Settings, standard::REDUCE_FLASHING},
    formats::Gallery,
    modes::maze::{
        Enemy, Figure, Shot, combat::effects::SpriteEffect, level::appearance::SparkEffect,
        player::guide::GuideTrail,
    },
    render::{Billboard, Viewpoint},
    world::{Body, Level, Thing},
};

const HIT_FLASH_TICKS: u32 = 6;
/// The height of a guide trail marker, in cells.
const TRAIL_MARKER_HEIGHT: f32 = 0.14;
// Limits on sprite height divided by view depth, so that nearby effects do not block the view.
const MAX_SPARK_HEIGHT_RATIO: f32 = 0.12;
const MAX_SHOT_HEIGHT_RATIO: f32 = 0.25;
const MAX_EFFECT_HEIGHT_RATIO: f32 = 0.55;

/// Scales `billboard` about its centre, so that its height is at most `max_ratio` times its depth
/// from `camera`.
fn clamp_billboard_height<'a>(
    billboard: Billboard<'a>,
    camera: &Viewpoint,
    max_ratio: f32,
) -> Billboard<'a> {
    let depth = (billboard.feet - camera.position).xz().dot(camera.heading());
    let height = billboard.height.min(depth.max(0.0) * max_ratio);
    Billboard {
        feet: billboard.feet + Vec3::Y * (billboard.height - height) / 2.0,
        height,
        ..billboard
    }
}

pub(super) fn draw_sprites(
    run: Res<Run>,
    level: Res<Level>,
    camera: Res<PlayerCamera>,
    trail: Res<GuideTrail>,
    blend: Res<Blend>,
    gallery: Res<Gallery>,
    settings: Res<Settings>,
    figures: Query<(
        &Figure,
        &Body,
        &LastPosition,
        Option<&Thing>,
        Option<&Enemy>,
        Has<Shot>,
        Has<SpriteEffect>,
    )>,
    sparks: Query<(&SparkEffect, &Body)>,
    mut renderer: ResMut<LevelRenderer>,
    mut picture: ResMut<Picture>,
) {
    let animation_frame = run.tick / ANIMATION_TICKS;
    let flash_intensity = if settings.is_on(REDUCE_FLASHING) { 0.0 } else { 0.6 };
    let cull_distance = level.atmosphere.view_distance * 2.0;
    let exit_cell = (run.outcome() == Some(Outcome::Won)).then(|| Level::cell_at(camera.position));
    let visible_figures = figures
        .iter()
        .filter(|(_, body, ..)| {
            body.position.distance_squared(camera.position) < cull_distance * cull_distance
        })
        // Skip a corpse whose sprite has no corpse frame, because it would appear alive.
        .filter(|(figure, _, _, thing, ..)| {
            thing.is_some()
                || figure.last_hit_tick.is_none()
                || figure.frame < Some(figure.art.frame_count())
        })
        // Skip the exit portal that the player has entered, which would fill the screen behind the
        // results page.
        .filter(|(_, body, ..)| Some(Level::cell_at(body.position)) != exit_cell);
    let figure_billboards =
        visible_figures.map(|(figure, body, last_position, thing, enemy, is_shot, is_effect)| {
            let frame_index = figure.frame.unwrap_or(animation_frame + body.position.x as u32);
            let mut frame = figure.art.frame(frame_index);
            frame.lod_glyph = match (thing, enemy) {
                (_, Some(enemy)) if enemy.is_winding_up() => Some('!'),
                (Some(thing), _) => frame.lod_glyph.or(thing.symbol),
                // Omit a corpse's overlay glyph, which would make it appear alive at a distance.
                (None, _) => frame.lod_glyph.filter(|_| figure.last_hit_tick.is_none()),
            };
            frame.is_labelled =
                thing.is_some_and(|thing| thing.enemy.is_some() || thing.pickup.is_some());
            let is_flashing =
                figure.last_hit_tick.is_some_and(|tick| run.tick < tick + HIT_FLASH_TICKS);
            let billboard = Billboard {
                frame,
                feet: last_position.towards(body.position, &blend),
                height: figure.height,
                flash: if is_flashing { flash_intensity } else { 0.0 },
            };
            if is_shot {
                clamp_billboard_height(billboard, &camera, MAX_SHOT_HEIGHT_RATIO)
            } else if is_effect {
                clamp_billboard_height(billboard, &camera, MAX_EFFECT_HEIGHT_RATIO)
            } else {
                billboard
            }
        });
    let spark_billboards = sparks.iter().map(|(spark, body)| {
        let frame = gallery.get("spark").frame((run.tick - spark.0) / SparkEffect::TICKS_PER_FRAME);
        let billboard =
            Billboard { frame, feet: body.position, height: SparkEffect::HEIGHT, flash: 0.0 };
        clamp_billboard_height(billboard, &camera, MAX_SPARK_HEIGHT_RATIO)
    });
    let trail_billboards = trail.cells.iter().zip(0..).map(|(&cell, index)| {
        // The phase offset makes a sine wave travel along the trail towards its destination.
        let phase = (animation_frame % 1000) as f32 - index as f32;
        let billboard = Billboard {
            frame: gallery.get("wisp").frame(animation_frame + index),
            feet: level.centre_of(cell) + Vec3::Y * (0.25 + 0.06 * ops::sin(phase)),
            height: TRAIL_MARKER_HEIGHT,
            flash: 0.0,
        };
        clamp_billboard_height(billboard, &camera, MAX_SPARK_HEIGHT_RATIO)
    });
    let is_any_drawn = Billboard::draw_all(
        figure_billboards.chain(spark_billboards).chain(trail_billboards),
        &mut picture,
        &level.atmosphere,
        &renderer.light_map,
        &camera,
    );
    renderer.is_animated |= is_any_drawn;
}
