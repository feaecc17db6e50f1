//! The runner's HUD: score, health, distance to the finish and score lead over the ghost.

use bevy::prelude::*;

use crate::{
    canvas::GlyphSet,
    engine::{DebugOverlayLines, Run, Settings, TICKS_PER_SECOND},
    modes::runner::{
        Health, Hero, Pace, ShortCourses, Streak, UNITS_PER_PIXEL,
        choices::RunKind,
        hero::power_ups::{MagnetPowerUp, ShieldPowerUp},
        progression::{
            ghost::{ActiveGhost, ScoreSplits},
            run_stats::RunStats,
        },
    },
    ui::{
        StatusBar, draw_large_number, format_meter,
        theme::{BLUE, GOLD, GREEN, PANEL_BACKGROUND, RED, TEXT},
    },
};

const ANNOUNCEMENT_TICKS: u32 = 70;
const HINT_TICKS: u32 = 4 * TICKS_PER_SECOND;

pub(super) fn draw_hud(
    run: Res<Run>,
    pace: Res<Pace>,
    courses: Res<ShortCourses>,
    stats: Res<RunStats>,
    ghost: Res<ActiveGhost>,
    splits: Res<ScoreSplits>,
    streak: Res<Streak>,
    hero: Single<(&Hero, &Health, Has<ShieldPowerUp>, Option<&MagnetPowerUp>)>,
    settings: Res<Settings>,
    glyph_set: Res<GlyphSet>,
    mut status_bar: StatusBar,
    mut debug_lines: ResMut<DebugOverlayLines>,
) {
    let (hero, health, has_shield, magnet) = *hero;
    let size = status_bar.screen.size();
    draw_large_number(
        &mut status_bar.screen,
        size.with_y(0),
        run.score,
        GOLD,
        settings.resolve_glyph_set(*glyph_set),
    );
    if streak.multiplier > 1 {
        status_bar.screen.print(
            IVec2::new(size.x - 5, 3),
            &format!(" x{}  ", streak.multiplier),
            GREEN,
            PANEL_BACKGROUND,
        );
    }
    match &streak.announcement {
        Some((text, tick)) if run.tick < tick + ANNOUNCEMENT_TICKS => {
            status_bar.draw_banner(2, text)
        }
        _ if run.tick < HINT_TICKS => {
            let course_hint = courses.find_by_name(&run.launch.level).map(|course| &*course.hint);
            status_bar.draw_banner(
                size.y / 4,
                course_hint.unwrap_or("{jump} jumps, and again in the air. {crouch} crouches."),
            )
        }
        _ => {}
    }

    let health_text = format!(
        "♥ {}",
        format_meter(health.0 as f32 / Health::FULL as f32, 2 * Health::FULL as usize)
    );
    let progress_text = match (streak.finish_tick, streak.target_score) {
        (Some(arrival), _) => {
            format!(
                "{:.0} m to go",
                (pace.compute_distance_metres(arrival) - pace.compute_distance_metres(run.tick))
                    .max(0.0)
                    .ceil()
            )
        }
        (None, Some(target)) => {
            format!("{} pts to go", target.saturating_sub(run.score).max(1))
        }
        (None, None) => format!("{:.0} m", pace.compute_distance_metres(run.tick).floor()),
    };
    let coin_text = match RunKind::from_launch(&run.launch) {
        RunKind::Short => format!("o {}/{}", streak.coin_count, stats.course_coin_count),
        _ => String::new(),
    };
    let (lead_text, lead_colour) = match ghost.compute_score_lead(&splits) {
        Some(lead @ 1..) => (format!("{lead} pts ahead"), GREEN),
        Some(lead @ ..=-1) => (format!("{} pts behind", -lead), RED),
        Some(_) => ("tied".to_owned(), BLUE),
        None => (String::new(), TEXT),
    };
    let magnet = magnet.map_or_default(|magnet| {
        format!("magnet {}", magnet.0.saturating_sub(run.tick).div_ceil(TICKS_PER_SECOND))
    });
    let status_fields = [
        (&*health_text, RED),
        (&progress_text, TEXT),
        (&coin_text, GOLD),
        (&lead_text, lead_colour),
        (if has_shield { "shield" } else { "" }, BLUE),
        (&magnet, GOLD),
    ];
    status_bar.draw(&status_fields, &["{jump} jump", "{crouch} crouch"]);
    debug_lines.0.extend([
        format!(
            "distance {:.1} m  height {} px",
            pace.compute_distance_metres(run.tick),
            hero.height() / UNITS_PER_PIXEL
        ),
        format!("stage {}  seed {}", pace.get_stage_at(run.tick) + 1, run.launch.seed),
    ]);
}
