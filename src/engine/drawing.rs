//! The engine's part of drawing a frame: redraw requests, glyph conversion and idle detection.

use std::time::Duration;

use bevy::prelude::*;

use crate::{
    canvas::{
        GlyphSet, Picture, Screen, Style, draw_glyphs, replace_non_ascii_glyphs, strip_colour,
    },
    engine::{
        app::{EngineSystems, GameSystems, IsIdle, Phase, Redraw},
        input::{Cues, InputBuffer},
        mode::ModeRegistry,
        run::Run,
        settings::Settings,
    },
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<GlyphSet>().init_resource::<DebugOverlayLines>().add_systems(
        Update,
        (
            (clear_debug_lines, request_redraws).before(GameSystems::Watch),
            convert_picture_to_glyphs.in_set(GameSystems::Glyphs),
            restrict_screen_to_style.in_set(EngineSystems::FinishDrawing),
            update_idle_state.after(EngineSystems::FinishDrawing).before(GameSystems::Present),
        ),
    );
}

/// The time after the last drawn frame at which the app counts as idle.
const IDLE_DELAY: Duration = Duration::from_millis(300);

/// The lines of the F3 overlay, cleared on every frame. Append to it in [`GameSystems::DrawHud`].
#[derive(Resource, Default)]
pub struct DebugOverlayLines(pub Vec<String>);

fn clear_debug_lines(mut lines: ResMut<DebugOverlayLines>) {
    lines.0.clear();
}

fn request_redraws(
    run: Option<Res<Run>>,
    modes: Res<ModeRegistry>,
    phase: Res<State<Phase>>,
    settings: Res<Settings>,
    glyph_set: Res<GlyphSet>,
    mut redraw: ResMut<Redraw>,
) {
    let draws_every_frame =
        *phase == Phase::Playing && run.is_some_and(|run| !modes[run.mode].redraws_on_demand);
    if draws_every_frame || settings.is_changed() || glyph_set.is_changed() {
        redraw.request();
    }
}

fn convert_picture_to_glyphs(
    picture: Res<Picture>,
    settings: Res<Settings>,
    glyph_set: Res<GlyphSet>,
    mut screen: ResMut<Screen>,
) {
    draw_glyphs(&picture, settings.style(), settings.resolve_glyph_set(*glyph_set), &mut screen);
}

/// Replaces non-ASCII glyphs for the ASCII glyph set, and strips colour for [`Style::Mono`], on the
/// whole screen, including the HUD and the overlays.
fn restrict_screen_to_style(
    settings: Res<Settings>,
    glyph_set: Res<GlyphSet>,
    mut screen: ResMut<Screen>,
) {
    if settings.resolve_glyph_set(*glyph_set) == GlyphSet::Ascii {
        replace_non_ascii_glyphs(&mut screen);
    }
    if settings.style() == Style::Mono {
        strip_colour(&mut screen);
    }
}

fn update_idle_state(
    run: Option<Res<Run>>,
    modes: Res<ModeRegistry>,
    phase: Res<State<Phase>>,
    time: Res<Time<Real>>,
    input: Res<InputBuffer>,
    cues: Res<Cues>,
    redraw: Res<Redraw>,
    mut is_idle: ResMut<IsIdle>,
) {
    let is_waiting_for_input = run.is_none_or(|run| {
        *phase != Phase::Playing
            || (modes[run.mode].sleeps_when_idle && !run.is_replay() && cues.0.is_empty())
    });
    is_idle.0 = is_waiting_for_input
        && !input.is_any_held()
        && time.elapsed() > redraw.last_drawn_at + IDLE_DELAY;
}
