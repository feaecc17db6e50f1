//! Selects the music track: the boss track while a boss is awake, otherwise the track of the
//! descent or the current episode.

use bevy::prelude::*;

use super::{descent, level_registry::LevelRegistry};
use crate::{
    engine::{GameSystems, Run, RunMusic},
    modes::maze::{Enemy, MODE},
    world::Thing,
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, select_music.in_set(MODE.set(GameSystems::Watch)));
}

pub(crate) const DEFAULT_MUSIC: &str = "music_maze";
const BOSS_MUSIC: &str = "music_boss";

fn select_music(
    run: Res<Run>,
    mut music: ResMut<RunMusic>,
    levels: Res<LevelRegistry>,
    enemies: Query<(&Enemy, &Thing)>,
) {
    let is_boss_awake = enemies.iter().any(|(enemy, thing)| thing.is_boss() && enemy.is_awake());
    music.0 = Some(match levels.find_episode(&run.launch.level) {
        _ if is_boss_awake => BOSS_MUSIC,
        _ if descent::is_descent(&run.launch) => descent::DESCENT_MUSIC,
        episode => episode.and_then(|episode| episode.music).map_or(DEFAULT_MUSIC, |name| name.0),
    });
}
