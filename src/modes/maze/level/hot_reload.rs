//! Hot-reloads the current level when its file or its pack changes on disk.

use std::collections::VecDeque;

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    doors::OpeningDoor,
    loading::{LevelSpawner, LoadedLevel},
    validation::start_level_validation,
};
use crate::{
    content::Id,
    engine::{
        GameSystems, LastPosition, LongWork, ModeId, PacksReloaded, Redraw, RegisterRunResource,
        Run, create_file_poll_condition,
    },
    formats::{Gallery, LevelReader},
    modes::maze::{Banner, MODE, Player, Signal, campaign::level_registry::LevelRegistry},
    storage::{FileError, PollingFileWatcher, Source},
    world::{Body, ThingKinds},
};

pub(super) fn plugin(app: &mut App) {
    app.register_run_resource::<LevelWatchState>()
        .add_observer(reload_level_from_pack)
        .add_systems(FixedPostUpdate, record_signals.run_if(resource_exists::<LevelWatchState>))
        .add_systems(
            Update,
            poll_level_file
                .run_if(create_file_poll_condition())
                .in_set(MODE.set(GameSystems::Watch)),
        );
}

/// The length to which the signal history is truncated before each append.
const SIGNAL_HISTORY_LIMIT: usize = 1000;

/// Hot-reload state of the current level's file.
#[derive(Resource, Default)]
pub(crate) struct LevelWatchState {
    watcher: PollingFileWatcher,
    /// The error from the last reload, if it failed. The last valid version stays loaded.
    pub error_message: Option<String>,
    /// Recent signals, oldest first. They are reapplied to a reloaded level so that its mechanisms,
    /// such as a bridge under the player, keep their state.
    signal_history: VecDeque<Id>,
}

impl LevelWatchState {
    /// Starts watching `file`. This blocks to compare `file` with its contents on disk, so call it
    /// on a worker thread.
    pub fn new(file: &Source) -> Self {
        let watcher = PollingFileWatcher::new(vec![file.path.clone()]);
        let is_unchanged = file.is_on_disk
            && Source::read(&file.path).is_ok_and(|on_disk| on_disk.bytes == file.bytes);
        Self { watcher: if is_unchanged { watcher } else { default() }, ..default() }
    }
}

fn record_signals(mut signals: MessageReader<Signal>, mut watch_state: ResMut<LevelWatchState>) {
    for signal in signals.read() {
        let excess_count = watch_state.signal_history.len().saturating_sub(SIGNAL_HISTORY_LIMIT);
        watch_state.signal_history.drain(..excess_count);
        watch_state.signal_history.push_back(signal.0);
    }
}

fn poll_level_file(mut reloader: LevelReloader) {
    let Some(file) = reloader.run.launch.file.as_ref().filter(|file| file.is_on_disk) else {
        return;
    };
    let path = file.path.clone();
    if !reloader.run.is_over() && reloader.watch_state.watcher.poll_file(&path) {
        reloader.begin_reload(move || Source::read(path));
    }
}

fn reload_level_from_pack(_: On<PacksReloaded>, run: Res<Run>, mut commands: Commands) {
    if run.mode == MODE && !run.is_over() {
        commands.run_system_cached(|levels: Res<LevelRegistry>, mut reloader: LevelReloader| {
            if let Some(file) = levels.find_source(&reloader.run.launch.level) {
                reloader.begin_reload(|| Ok(file));
            }
        });
    }
}

/// System parameter that starts a background reload of the current level.
#[derive(SystemParam)]
struct LevelReloader<'w> {
    run: Res<'w, Run>,
    watch_state: ResMut<'w, LevelWatchState>,
    things: Res<'w, ThingKinds>,
    gallery: Res<'w, Gallery>,
    long_work: LongWork<'w>,
}

/// The result of a reload. `Ok(None)` means that the file's contents are unchanged.
type ReloadResult = Result<Option<LoadedLevel>, FileError>;

impl LevelReloader<'_> {
    /// Parses the file that `read_file` returns, reapplies the signal history, then runs
    /// [`replace_level`]. Parsing runs as [`LongWork`], since a large level takes seconds.
    fn begin_reload(
        &mut self,
        read_file: impl FnOnce() -> Result<Source, FileError> + Send + Sync + 'static,
    ) {
        let launch = self.run.launch.clone();
        let signals = self.watch_state.signal_history.clone();
        let things = self.things.clone();
        let gallery = self.gallery.clone();
        let load_level = move || -> ReloadResult {
            let file = read_file()?;
            if launch.file.as_ref().is_some_and(|current| current.bytes == file.bytes) {
                return Ok(None);
            }
            let reader = LevelReader { things: &things, gallery: &gallery };
            let mut loaded = LoadedLevel::from_source(file, &launch, reader)?;
            signals.into_iter().for_each(|signal| loaded.level.apply_signal_immediately(signal));
            Ok(Some(loaded))
        };
        self.long_work.enqueue_work("Reloading", || {
            let result = load_level();
            |world: &mut World| _ = world.run_system_cached_with(replace_level, result)
        });
    }
}

/// Replaces the current level and its entities with those in `result`, disables recording and
/// starts validation. If `result` is an error, only stores it for display. The player moves to the
/// start cell if the new tile at their position is a barrier or has too low a ceiling.
fn replace_level(
    In(result): In<ReloadResult>,
    mut run: ResMut<Run>,
    mut watch_state: ResMut<LevelWatchState>,
    mut redraw: ResMut<Redraw>,
    player: Single<(&mut Body, &mut LastPosition), With<Player>>,
    level_entities: Query<
        Entity,
        (With<ModeId>, Or<(With<Body>, With<OpeningDoor>)>, Without<Player>),
    >,
    mut spawner: LevelSpawner,
) {
    let format_error = |error: &FileError| {
        let file_name = error.path.file_name().unwrap_or_default();
        error.diagnostic.clone().into_file_error(file_name).to_string()
    };
    watch_state.error_message = result.as_ref().err().map(format_error);
    redraw.request();
    let Ok(Some(loaded)) = result else { return };
    let (mut body, mut last_position) = player.into_inner();
    let tile = loaded.level.tile_at(body.position);
    if tile.is_barrier() || tile.ceiling - tile.floor < Body::HEIGHT {
        body.position = loaded.level.centre_of(loaded.level.start);
    }
    last_position.0 = body.position;
    run.launch.file = Some(loaded.file.clone());
    run.disable_recording();
    level_entities.iter().for_each(|entity| spawner.commands.entity(entity).despawn());
    spawner.commands.insert_resource(Banner::new("Reloaded", run.tick));
    spawner.spawn_level(loaded);
    spawner.commands.run_system_cached(start_level_validation);
}
