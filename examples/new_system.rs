//! A new rule for the runner: every tenth consecutive cleared hazard restores one health point.
//!
//! `cargo run --release --example new_system -- play runner`

use glyphdelve::{
    modes::runner::{Cleared, Health, RunnerSystems, Streak},
    prelude::*,
};

fn main() -> std::process::ExitCode {
    let mut app = glyphdelve::app();
    app.add_plugins(plugin);
    glyphdelve::run(app)
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(FixedUpdate, heal_on_streak.in_set(RunnerSystems::Settle));
}

const CLEARS_PER_HEAL: u32 = 10;

fn heal_on_streak(
    mut clears: MessageReader<Cleared>,
    streak: Res<Streak>,
    mut health: Single<&mut Health>,
    mut notices: MessageWriter<Notice>,
) {
    let has_cleared_hazard = clears.read().count() > 0;
    let is_heal_due = has_cleared_hazard && streak.in_a_row.is_multiple_of(CLEARS_PER_HEAL);
    if is_heal_due && health.0 < Health::FULL {
        health.0 += 1;
        notices.write(Notice::Info("Second wind!".to_owned()));
    }
}
