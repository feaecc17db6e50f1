//! Draws the course pieces and the best-distance marker.

use std::cmp::Reverse;

use bevy::prelude::*;

use super::{GROUND_DEPTH_PIXELS, RunnerViewport};
use crate::{
    canvas::{ArtFrame, Picture, Rgb, Surface},
    engine::{Blend, LastPosition, Run},
    formats::Gallery,
    modes::runner::{
        Hero, Pace, Piece, PieceTerrain, Struck, UNITS_PER_PIXEL, choices::RunKind,
        hero::collision::StompedHazard, progression::progress::RunnerProgress,
    },
};

/// The offset from a piece's bottom edge to the first link of its chain.
const CHAIN_OFFSET_PIXELS: f32 = 14.0;
/// The distance between an active chaser's front edge and the hero.
const CHASER_GAP_PIXELS: f32 = 6.0;
/// The speed at which a chaser enters and leaves the screen, in pixels per tick.
const CHASER_SPEED: f32 = 1.5;

pub(super) fn draw_pieces(
    viewport: Res<RunnerViewport>,
    blend: Res<Blend>,
    gallery: Res<Gallery>,
    hero: Single<&Hero>,
    pieces: Query<(&Piece, &LastPosition, Has<Struck>, Has<StompedHazard>)>,
    mut picture: ResMut<Picture>,
) {
    let compute_draw_order = |piece: &&Piece| {
        let kind = &piece.kind;
        let background_flags = [kind.is_gap(), kind.is_scenery(), kind.is_solid()];
        (Reverse(background_flags), kind.is_chaser, !kind.is_prize, piece.arrival)
    };
    for (piece, last_position, is_struck, is_stomped) in
        pieces.iter().sort_by_key::<&Piece, _>(compute_draw_order)
    {
        let ticks = [viewport.tick.saturating_sub(1), viewport.tick];
        let interpolate_pixels = |get_units: &dyn Fn(u32) -> i32| {
            (get_units(ticks[0]) as f32).lerp(get_units(ticks[1]) as f32, **blend)
                / UNITS_PER_PIXEL as f32
        };
        let left = interpolate_pixels(&|tick| piece.compute_bounds(tick).min.x);
        let right = interpolate_pixels(&|tick| piece.compute_bounds(tick).max.x);
        let height = last_position.towards(Vec3::Y * piece.height as f32, &blend).y
            + interpolate_pixels(&|tick| piece.compute_vertical_offset(tick));
        let start = Vec2::new(left, height);
        let end = Vec2::new(right, height + piece.height_delta as f32);
        let kind = &piece.kind;
        let variant = (piece.arrival as usize % (kind.sprite_variants.len() + 1)).checked_sub(1);
        let sprite =
            gallery.get(variant.map_or(&kind.sprite, |index| &kind.sprite_variants[index]));
        let frame_index = viewport.tick.checked_div(kind.frame_ticks).unwrap_or(0);
        let frame = sprite.frame(frame_index);
        let size = frame.size.as_vec2();
        match kind.terrain {
            Some(PieceTerrain::Gap) => {
                draw_gap(&mut picture, &viewport, start, right);
                if let Some(fill) = kind.fill_sprite {
                    draw_solid_terrain(
                        &mut picture,
                        &viewport,
                        gallery.get(&fill).frame(frame_index),
                        start,
                        end,
                    );
                }
                // A gap becomes walkable after the hero falls into it, so draw a bridge.
                if is_struck {
                    draw_planks(&mut picture, &viewport, start, end, |_| (frame, 0.0));
                }
            }
            Some(PieceTerrain::Solid) => {
                draw_solid_terrain(&mut picture, &viewport, frame, start, end)
            }
            Some(PieceTerrain::Floor) if kind.is_vehicle => {
                let centre = 0_f32.max(left + size.x / 2.0).min(right - size.x / 2.0);
                let deck_height = interpolate_pixels(&|tick| piece.compute_surface_height(tick));
                draw_track(&mut picture, &viewport, start, end);
                picture.draw(
                    frame,
                    viewport
                        .compute_sprite_rect(frame, Vec2::new(centre, deck_height + 1.0 - size.y)),
                );
            }
            // A crumbling floor sags under the hero, and its planks fall once passed.
            Some(PieceTerrain::Floor) if kind.crumble_ticks > 0 => {
                draw_planks(&mut picture, &viewport, start, end, |x| {
                    let sag = if x < size.x {
                        f32::from(hero.crumble_ticks()) / f32::from(kind.crumble_ticks) * 2.0
                    } else {
                        0.0
                    };
                    (sprite.frame(u32::from(x < size.x)), sag + x.min(0.0) * x.min(0.0) / 40.0)
                })
            }
            Some(PieceTerrain::Floor) => {
                draw_planks(&mut picture, &viewport, start, end, |_| (frame, 0.0))
            }
            None if kind.is_chaser => {
                let inactive_ticks = piece
                    .arrival
                    .saturating_sub(viewport.tick)
                    .max(viewport.tick.saturating_sub(piece.arrival + piece.duration_ticks));
                let front_x = -CHASER_GAP_PIXELS - inactive_ticks as f32 * CHASER_SPEED;
                picture.draw(
                    frame,
                    viewport.compute_sprite_rect(frame, Vec2::new(front_x - size.x / 2.0, height)),
                );
            }
            None => {
                let bottom_centre = start.with_x(left.midpoint(right));
                if let Some(chain) = kind.chain_sprite {
                    draw_chain(
                        &mut picture,
                        &viewport,
                        gallery.get(&chain).frame(0),
                        bottom_centre,
                    );
                }
                // Repeat the sprite across the width of a piece with a non-zero duration.
                let count = if piece.duration_ticks > 0 {
                    ((right - left) / size.x).round().max(1.0)
                } else {
                    1.0
                };
                for index in 0..count as u32 {
                    let bottom_centre =
                        bottom_centre + Vec2::X * size.x * (index as f32 - (count - 1.0) / 2.0);
                    let mut area =
                        viewport.compute_sprite_rect(frame, bottom_centre + kind.offset.as_vec2());
                    area.min.y = if is_stomped { area.center().y } else { area.min.y };
                    picture.draw(frame, area);
                }
            }
        }
    }
}

pub(super) fn draw_best_distance_marker(
    viewport: Res<RunnerViewport>,
    run: Res<Run>,
    progress: Res<RunnerProgress>,
    gallery: Res<Gallery>,
    mut picture: ResMut<Picture>,
) {
    if progress.best_distance_metres > 0
        && RunKind::from_launch(&run.launch).is_endless()
        && !run.is_replay()
        && !run.is_over()
    {
        let marker_x = f64::from(progress.best_distance_metres)
            * f64::from(Pace::UNITS_PER_METRE / UNITS_PER_PIXEL)
            - viewport.compute_scroll_distance();
        let frame = gallery.get("flag").frame(viewport.tick / 10);
        picture.draw(
            frame,
            viewport.compute_sprite_rect(frame, Vec2::X * marker_x.clamp(-1e4, 1e4) as f32),
        );
    }
}

/// Draws solid terrain whose surface runs from `start` to `end`, in course pixels. The lower half
/// of `tile` repeats vertically.
fn draw_solid_terrain(
    picture: &mut Picture,
    viewport: &RunnerViewport,
    tile: ArtFrame,
    start: Vec2,
    end: Vec2,
) {
    let [min_visible_x, max_visible_x] = [0.0, picture.size().x as f32]
        .map(|edge| (edge - viewport.origin.x) / viewport.scale - start.x);
    let width = end.x - start.x;
    let half_height = (tile.size.y as usize / 2).max(1);
    for x in min_visible_x.max(0.0) as u32..max_visible_x.min(width).ceil().max(0.0) as u32 {
        let pixels = tile.column(x % tile.size.x);
        let top = start.y.lerp(end.y, x as f32 / width).round();
        for row in 0..(top + GROUND_DEPTH_PIXELS) as usize {
            let pixel = pixels[if row < pixels.len() {
                row
            } else {
                pixels.len() - half_height + row % half_height
            }];
            let corner = viewport.project_point(Vec2::new(start.x + x as f32, top - row as f32));
            picture.fill(Rect::from_corners(corner, corner + viewport.scale), pixel);
        }
    }
}

fn draw_gap(picture: &mut Picture, viewport: &RunnerViewport, start: Vec2, end_x: f32) {
    let compute_column_rect = |left: f32, right: f32, top: f32| {
        Rect::from_corners(
            viewport.project_point(Vec2::new(left, top)),
            viewport.project_point(Vec2::new(right, -100.0)),
        )
    };
    picture
        .fill(compute_column_rect(start.x, end_x, start.y), Rgb(0x03_0308).on(Surface::Backdrop));
    for edge in [start.x - 2.0, end_x] {
        picture
            .fill(compute_column_rect(edge, edge + 2.0, 1.0), Rgb(0xff_5040).on(Surface::Figure));
    }
}

/// Draws a vehicle's path from `start` to `end` as a dotted line with an end marker.
fn draw_track(picture: &mut Picture, viewport: &RunnerViewport, start: Vec2, end: Vec2) {
    const DOT_SPACING_PIXELS: f32 = 8.0;
    let count = ((end.x - start.x) / DOT_SPACING_PIXELS).max(1.0) as u32;
    for dot in 0..=count {
        let size = if dot == count { Vec2::new(2.0, 10.0) } else { Vec2::splat(2.0) };
        let centre = viewport.project_point(start.lerp(end, dot as f32 / count as f32));
        picture.fill(
            Rect::from_center_size(centre, size * viewport.scale),
            Rgb(0x70_e0e0).on(Surface::Figure),
        );
    }
}

fn draw_chain(
    picture: &mut Picture,
    viewport: &RunnerViewport,
    link: ArtFrame,
    bottom_centre: Vec2,
) {
    let top = viewport.origin.y / viewport.scale;
    for height in ((bottom_centre.y + CHAIN_OFFSET_PIXELS) as u32..top as u32 + 1)
        .step_by(link.size.y as usize)
    {
        picture.draw(link, viewport.compute_sprite_rect(link, bottom_centre.with_y(height as f32)));
    }
}

/// Draws a floor from `start` to `end`. `get_plank` maps an x offset from the hero to the plank's
/// frame and its downward displacement in pixels.
fn draw_planks<'a>(
    picture: &mut Picture,
    viewport: &RunnerViewport,
    start: Vec2,
    end: Vec2,
    get_plank: impl Fn(f32) -> (ArtFrame<'a>, f32),
) {
    let count = ((end.x - start.x) / get_plank(0.0).0.size.x as f32).round().max(1.0);
    for index in 0..count as u32 {
        let [near, far] = [index, index + 1].map(|edge| start.lerp(end, edge as f32 / count));
        let (frame, sag) = get_plank(far.x);
        let top = near.y.midpoint(far.y) + 1.0 - sag;
        picture.draw(
            frame,
            Rect::from_corners(
                viewport.project_point(near.with_y(top)),
                viewport.project_point(far.with_y(top - 6.0)),
            ),
        );
    }
}
