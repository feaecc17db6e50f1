//! Draws the hero and the ghost.

use bevy::prelude::*;

use super::{RunnerViewport, camera::RunnerCamera};
use crate::{
    canvas::{ArtFrame, PackedSample, Picture, Surface},
    engine::{Blend, LastPosition, Settings, standard::REDUCE_FLASHING},
    formats::Gallery,
    modes::runner::{
        Hero, Pace, UNITS_PER_PIXEL,
        hero::{
            control::{self, LastHitTick},
            pose::HeroPose,
            power_ups::ShieldPowerUp,
        },
        progression::{colours::HeroColourRegistry, ghost::ActiveGhost, progress::RunnerProgress},
    },
    ui::theme::{BLUE, RED},
};

const FLASH_TICKS: u32 = 10;

impl HeroPose {
    fn select_frame<'a>(self, gallery: &'a Gallery, viewport: &RunnerViewport) -> ArtFrame<'a> {
        let (name, index) = match self {
            // Select the frame by distance, so that the stride matches the scroll speed.
            Self::Run => ("hero_run", (viewport.compute_scroll_distance() / 5.0 % 1200.0) as u32),
            Self::Duck => ("hero_crouch", 0),
            Self::Slide => ("hero_crouch", 1 + viewport.tick / 5 % 2),
            airborne => ("hero_jump", airborne as u32 - Self::Rise as u32),
        };
        gallery.get(name).frame(index)
    }
}

pub(super) fn draw_hero_and_ghost(
    viewport: Res<RunnerViewport>,
    gallery: Res<Gallery>,
    blend: Res<Blend>,
    ghost: Res<ActiveGhost>,
    settings: Res<Settings>,
    colours: Res<HeroColourRegistry>,
    progress: Res<RunnerProgress>,
    camera: Single<&RunnerCamera>,
    hero: Single<(&Hero, &LastPosition, Option<&LastHitTick>, Has<ShieldPowerUp>)>,
    mut picture: ResMut<Picture>,
) {
    if let Some((height, pose)) =
        ghost.get_frame(viewport.tick.saturating_add_signed(camera.ghost_lead_ticks.round() as i32))
    {
        let ghost_x = camera.ghost_lead_ticks
            * Pace::STAGE_SPEEDS[viewport.pace.get_stage_at(viewport.tick)] as f32
            / UNITS_PER_PIXEL as f32;
        let frame = pose.select_frame(&gallery, &viewport);
        let blend_ghost = |pixel: PackedSample, background: PackedSample| {
            background
                .colour()
                .mix(BLUE, 0.2 + pixel.colour().luma() as f32 / 500.0)
                .on(Surface::Wall)
        };
        picture.draw_blended_frame(
            frame,
            viewport.compute_sprite_rect(frame, Vec2::new(ghost_x, height)),
            blend_ghost,
        );
    }

    let (hero, last_position, last_hit, has_shield) = *hero;
    let ticks_since_hit = last_hit
        .filter(|last_hit| last_hit.is_invulnerable(viewport.tick))
        .map(|last_hit| viewport.tick - last_hit.0);
    let reduce_flashing = settings.is_on(REDUCE_FLASHING);
    let frame = match ticks_since_hit {
        Some(..FLASH_TICKS) => gallery.get("hero_hurt").frame(0),
        _ => HeroPose::from_hero(hero).select_frame(&gallery, &viewport),
    };
    let area = viewport.compute_sprite_rect(
        frame,
        last_position.towards(control::get_hero_position(hero), &blend).xy(),
    );
    let outline_offsets: &[Vec2] =
        if has_shield { &[Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] } else { &[] };
    for offset in outline_offsets {
        picture.draw_blended_frame(
            frame,
            area.translate(offset * (2.0 * viewport.scale).round()),
            |_, _| BLUE.on(Surface::Figure),
        );
    }
    let tint_strength = if ticks_since_hit.is_some_and(|ticks| reduce_flashing || ticks % 20 < 10) {
        0.55
    } else {
        0.0
    };
    let selected_colour = colours.find_by_name(&progress.colour);
    // Leave the dark outline untinted, so that the hero stays distinct from an overlapping hazard.
    let recolour_pixel = |pixel: PackedSample, _| {
        let amount = if pixel.colour().luma() > 40 { tint_strength } else { 0.0 };
        let colour = selected_colour
            .map_or(pixel.colour(), |selected_colour| selected_colour.remap_colour(pixel.colour()));
        pixel.with_colour(colour.mix(RED, amount))
    };
    picture.draw_blended_frame(frame, area, recolour_pixel);
    if let Some(ticks @ ..FLASH_TICKS) = ticks_since_hit.filter(|_| !reduce_flashing) {
        let picture_area = picture.area();
        picture.tint(picture_area, RED, 0.35 * (1.0 - ticks as f32 / FLASH_TICKS as f32));
    }
}
