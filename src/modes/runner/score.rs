//! Scoring: points for hazards and coins, the score multiplier, and spawning of the finish line.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Bounced, Cleared, Course, MODE, Pace, Piece, PieceKind, PieceKinds, RunnerSystems, Taken,
    choices::RunKind,
};
use crate::{
    engine::{PlaySound, RegisterSaved, Run, Scored},
    packs::RegisterPackContent,
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        (update_score_and_streak, award_distance_points, announce_course_events)
            .chain()
            .in_set(RunnerSystems::React)
            .after(super::hero::power_ups::apply_power_ups),
    )
    .add_systems(
        FixedUpdate,
        spawn_finish_line.in_set(RunnerSystems::Settle).after(super::hero::control::apply_hits),
    )
    .register_behaviour::<PieceKind, CoinPickup>("coin")
    .register_saved(MODE)
    .resource::<Streak>("streak");
}

const HAZARD_POINTS: u32 = 50;
/// Awarded for a stomp in addition to `HAZARD_POINTS`.
const STOMP_POINTS: u32 = 50;
/// The number of consecutive cleared hazards that increments the multiplier. A near miss also
/// increments it.
const CLEARS_PER_MULTIPLIER_STEP: u32 = 4;
pub(super) const MAX_MULTIPLIER: u32 = 5;
/// The delay between the end of the last pattern and the finish line.
const FINISH_DELAY_TICKS: u32 = 70;

/// Behaviour of a prize that awards `points` and is attracted by the magnet.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CoinPickup {
    points: u32,
}

/// Scoring state of the current run: the multiplier and the hazard and coin counters.
#[derive(Resource, Serialize, Deserialize)]
pub struct Streak {
    /// The factor applied to points for hazards and coins. A hit resets it to 1.
    pub multiplier: u32,
    /// The number of hazards cleared since the last unshielded hit.
    pub in_a_row: u32,
    /// The total number of hazards cleared in this run.
    #[serde(rename = "cleared")]
    pub cleared_count: u32,
    /// The score at which the finish line spawns, or `None` if the level has no target score.
    #[serde(rename = "target")]
    pub target_score: Option<u32>,
    #[serde(rename = "coins")]
    pub(super) coin_count: u32,
    /// The arrival tick of the finish line, or `None` until it is spawned.
    #[serde(rename = "finish")]
    pub(super) finish_tick: Option<u32>,
    /// The most recent HUD banner text and the tick on which it was set.
    #[serde(rename = "news")]
    pub(super) announcement: Option<(String, u32)>,
}

impl Streak {
    pub(super) fn new(target_score: Option<u32>) -> Self {
        Self {
            multiplier: 1,
            in_a_row: 0,
            cleared_count: 0,
            target_score,
            coin_count: 0,
            finish_tick: None,
            announcement: None,
        }
    }

    pub(super) fn reset_streak(&mut self) {
        self.multiplier = 1;
        self.in_a_row = 0;
    }
}

fn update_score_and_streak(
    mut clears: MessageReader<Cleared>,
    mut bounces: MessageReader<Bounced>,
    coins: Query<&CoinPickup, With<Taken>>,
    run: Res<Run>,
    mut streak: ResMut<Streak>,
    mut points: MessageWriter<Scored>,
    mut sounds: MessageWriter<PlaySound>,
) {
    // Use one multiplier for the whole tick, so that the score is independent of message order.
    let multiplier = streak.multiplier;
    for coin in &coins {
        streak.coin_count += 1;
        points.write(Scored(coin.points.saturating_mul(multiplier)));
        sounds.write(PlaySound { volume: 0.6, ..PlaySound::new("coin") });
    }
    for _ in bounces.read().filter(|bounce| bounce.0.kind.is_hazard()) {
        points.write(Scored(STOMP_POINTS * multiplier));
        streak.announcement = Some(("Stomp!".to_owned(), run.tick));
    }
    for cleared in clears.read() {
        points.write(Scored(HAZARD_POINTS * multiplier));
        streak.cleared_count += 1;
        streak.in_a_row += 1;
        for (is_earned, text) in [
            (streak.in_a_row.is_multiple_of(CLEARS_PER_MULTIPLIER_STEP), "Clean streak!"),
            (cleared.is_near_miss, "Near miss!"),
        ] {
            if is_earned && streak.multiplier < MAX_MULTIPLIER {
                streak.multiplier += 1;
                streak.announcement = Some((text.to_owned(), run.tick));
            }
        }
    }
}

/// Awards one point per metre in an endless run.
fn award_distance_points(run: Res<Run>, pace: Res<Pace>, mut points: MessageWriter<Scored>) {
    let metres_advanced = pace.compute_distance_metres(run.tick + 1) as u32
        - pace.compute_distance_metres(run.tick) as u32;
    points.write_batch(
        (metres_advanced > 0 && RunKind::from_launch(&run.launch).is_endless())
            .then_some(Scored(metres_advanced)),
    );
}

/// Sets the HUD banner and plays a sound 50 ticks before a chaser arrives, and on the last tick
/// before a speed increase.
fn announce_course_events(
    run: Res<Run>,
    pace: Res<Pace>,
    pieces: Query<&Piece>,
    mut streak: ResMut<Streak>,
    mut sounds: MessageWriter<PlaySound>,
) {
    /// The interval between the warning and the start of a chase.
    const CHASE_WARNING_TICKS: u32 = 50;
    let is_chase_imminent = pieces
        .iter()
        .any(|piece| piece.kind.is_chaser && piece.arrival == run.tick + CHASE_WARNING_TICKS);
    let (text, sound) = if is_chase_imminent {
        ("Run! Each hit costs two", "rumble")
    } else if pace.get_stage_at(run.tick + 1) > pace.get_stage_at(run.tick) {
        ("Faster!", "faster")
    } else {
        return;
    };
    streak.announcement = Some((text.to_owned(), run.tick));
    sounds.write(PlaySound::new(sound));
}

/// Stops pattern generation, sets `finish_tick` and spawns the finish line, once per run, when the
/// target score is reached or the course is already closed.
pub(super) fn spawn_finish_line(
    run: Res<Run>,
    pace: Res<Pace>,
    kinds: Res<PieceKinds>,
    mut streak: ResMut<Streak>,
    mut course: ResMut<Course>,
    mut commands: Commands,
) {
    let is_target_reached =
        streak.target_score.is_some_and(|target_score| run.score >= target_score);
    if streak.finish_tick.is_some() || !(is_target_reached || course.is_closed()) {
        return;
    }
    let arrival = course.stop_generation() + FINISH_DELAY_TICKS;
    streak.finish_tick = Some(arrival);
    if is_target_reached {
        streak.announcement = Some(("The finish is near!".to_owned(), run.tick));
    }
    if let Some(kind) = kinds.find_by_name("finish").cloned() {
        commands.spawn((MODE, Piece { kind, arrival, pace: *pace, ..default() }));
    }
}
