//! Win and loss conditions: ends the run at an exit or at zero health, and builds its result.

use bevy::prelude::*;

use super::stats::LevelStats;
use crate::{
    engine::{Finished, Launch, Outcome, Run, Scored, TICKS_PER_SECOND, clock},
    modes::maze::{
        Health, MazeSystems, Player, Upgrades,
        campaign::{
            descent,
            loadout::{CUMULATIVE_STATS, CumulativeStats, JsonOption, LOADOUT, LoadoutParams},
            progression::CampaignParams,
        },
        player::health::{LastAttacker, LastHit, apply_player_hits},
    },
    world::{Body, Level},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        (finish_run_on_death, finish_run_at_exit)
            .chain()
            .in_set(MazeSystems::Settle)
            .after(apply_player_hits),
    );
}

const EXIT_POINTS: u32 = 1000;
const POINTS_PER_SECOND_UNDER_PAR: u32 = 20;

fn finish_run_on_death(
    run: Res<Run>,
    level: Res<Level>,
    stats: Res<LevelStats>,
    player: Single<(&Health, &Body, &LastAttacker, Option<&LastHit>, &Upgrades)>,
    mut results: MessageWriter<Finished>,
) {
    let (Health(0), body, attacker, last_hit, upgrades) = *player else { return };
    let tile = level.tile_at(body.position);
    let cause_of_death = match (last_hit.and_then(|hit| hit.source_position), &attacker.0) {
        (Some(_), Some(name)) => format!("the {name}"),
        (Some(_), None) => "an explosion".to_owned(),
        (None, _) if tile.damage_per_second > 0 => format!("the {}", tile.floor_texture),
        (None, _) if !tile.is_walkable() => "a crusher".to_owned(),
        (None, _) => "something unseen".to_owned(),
    };
    let mut result = match descent::is_descent(&run.launch) {
        true => descent::build_loss_result(&run, &stats, upgrades),
        false => Finished { details: stats.format_details(), ..Outcome::Lost.into() },
    };
    result.details.insert(0, ("Killed by", cause_of_death.replace('_', " ")));
    results.write(result);
}

/// Ends the run with a win when the player is in an exit cell. Awards the time bonus, and adds the
/// loadout and cumulative statistics to the next level's launch.
pub(crate) fn finish_run_at_exit(
    run: Res<Run>,
    level: Res<Level>,
    stats: Res<LevelStats>,
    campaign: CampaignParams,
    loadout: LoadoutParams,
    player: Single<&Body, With<Player>>,
    mut points: MessageWriter<Scored>,
    mut results: MessageWriter<Finished>,
) {
    let cell = Level::cell_at(player.position);
    // Test the tile's flag instead of searching `level.exits`, whose length is unbounded.
    if !level.tile(cell).is_exit && level.exits.first() != Some(&cell) {
        return;
    }
    let seconds_under_par =
        level.par_seconds.unwrap_or(0).saturating_sub(run.tick / TICKS_PER_SECOND);
    let bonus =
        seconds_under_par.saturating_mul(POINTS_PER_SECOND_UNDER_PAR).saturating_add(EXIT_POINTS);
    let par_row =
        level.par_seconds.map(|seconds| ("Par", clock(seconds.saturating_mul(TICKS_PER_SECOND))));
    points.write(Scored(bonus));
    let score = run.score.saturating_add(bonus);
    let totals = CumulativeStats::from_finished_run(&run, &stats, score);
    let heading = match descent::is_descent(&run.launch) {
        true => Some(format!("Depth {} cleared!", descent::read_depth(&run.launch))),
        false => campaign.format_episode_heading(&run.launch.level),
    };
    let (next_launch, story) = match descent::is_descent(&run.launch) {
        true => (Some(descent::create_next_floor_launch(&run.launch, score)), None),
        false => {
            campaign.find_next_level(&run.launch, level.tile(cell).next_level.as_deref(), &totals)
        }
    };
    let add_player_state = |launch: Launch| {
        launch
            .with(LOADOUT, JsonOption(loadout.to_loadout()))
            .with(CUMULATIVE_STATS, JsonOption(totals))
    };
    results.write(Finished {
        outcome: Outcome::Won,
        heading,
        details: par_row.into_iter().chain(stats.format_details()).collect(),
        next_launch: next_launch.map(|(label, launch)| (label, add_player_state(launch))),
        story,
    });
}
