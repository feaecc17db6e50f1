//! Loads the level for a run, and spawns the player and the level's entities.

use std::sync::Arc;

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    hot_reload::LevelWatchState,
    spawn::{THING_RADIUS, insert_tile_components, spawn_thing},
    stats::LevelStats,
};
use crate::{
    engine::{Launch, Ranking, Run, RunSaveState},
    formats::{EndpointOverrides, Gallery, LevelReader},
    modes::maze::{
        Armour, Arsenal, Banner, FlowField, Health, Keys, MODE, Player, Weapon,
        campaign::{descent, level_registry::LevelRegistry, loadout::LOADOUT},
        difficulty,
        launch_options::{CARRIED_SCORE, EXIT_CELL, START_CELL},
        player::{exploration::ExplorationState, guide::GuideTrail, movement},
    },
    storage::{FileError, Source},
    world::{AmmoKinds, Body, Level, ThingKinds, Tile, WeaponKind, WeaponKinds},
};

/// Returns a closure, for a worker thread, that parses the level file of `launch`. If `launch` has
/// no file, the closure generates a descent floor.
pub(crate) fn create_level_loader(
    world: &World,
    launch: Launch,
) -> impl FnOnce() -> Result<(LoadedLevel, LevelWatchState), FileError> + use<> {
    let things = world.resource::<ThingKinds>().clone();
    let gallery = world.resource::<Gallery>().clone();
    let levels = world.resource::<LevelRegistry>().clone();
    move || {
        let file = launch
            .file
            .clone()
            .unwrap_or_else(|| descent::generate_floor(&levels, &things, &launch));
        let watch_state = LevelWatchState::new(&file);
        let reader = LevelReader { things: &things, gallery: &gallery };
        Ok((LoadedLevel::from_source(file, &launch, reader)?, watch_state))
    }
}

/// A parsed level with the derived data that requires a full grid scan, which is too slow for the
/// main thread.
pub(crate) struct LoadedLevel {
    pub file: Source,
    pub level: Level,
    /// The cells that contain a thing or a light.
    spawn_cells: Vec<IVec2>,
    stats: LevelStats,
}

impl LoadedLevel {
    /// Parses `file`, applying the difficulty and the start and exit overrides of `launch`.
    pub fn from_source(
        file: Source,
        launch: &Launch,
        reader: LevelReader,
    ) -> Result<Self, FileError> {
        let start = launch.parse_option(START_CELL).map(|cell| cell.0);
        let exit = launch.parse_option(EXIT_CELL).map(|cell| cell.0);
        let level = reader
            .read(&file, EndpointOverrides { start, exit })?
            .with_difficulty(difficulty::read_difficulty(launch));
        let spawn_cells =
            level.cells_with(Tile::has_thing_or_light).map(|(cell, _)| cell).collect();
        Ok(Self { file, spawn_cells, stats: LevelStats::new(&level), level })
    }
}

/// Configures the [`Run`], then spawns the player and the level from the output of
/// [`create_level_loader`]. Returns the loader's error if it failed.
pub(crate) fn start_run(
    In(load_result): In<Result<(LoadedLevel, LevelWatchState), FileError>>,
    mut run: ResMut<Run>,
    mut save_state: ResMut<RunSaveState>,
    weapon_kinds: Res<WeaponKinds>,
    ammo_kinds: Res<AmmoKinds>,
    mut spawner: LevelSpawner,
) -> Result {
    let loadout = run.launch.parse_option(LOADOUT).map(|option| option.0);
    if descent::is_descent(&run.launch) {
        run.launch.title = descent::format_floor_title(&run.launch);
        run.ranking = Ranking::Score;
        run.score = run.launch.parse_option(CARRIED_SCORE).unwrap_or(0);
        run.restart_launch = loadout
            .as_ref()
            .map(|_| descent::create_first_floor_launch(&run.launch.level, run.launch.seed));
    } else {
        save_state.allows_save_points = true;
        run.is_record_eligible = loadout.is_none();
        run.restart_launch = loadout.as_ref().map(|_| run.launch.clone().without_option(LOADOUT));
    }
    let (loaded, watch_state) = load_result?;
    let level = &loaded.level;
    run.launch.file = Some(loaded.file.clone());

    let is_owned = |kind: &&Arc<WeaponKind>| {
        kind.is_starting_weapon
            || loadout.as_ref().is_some_and(|loadout| loadout.weapons.contains(&kind.name))
    };
    let owned_weapons: Vec<_> = weapon_kinds.iter().filter(is_owned).collect();
    let body = Body::new(level.centre_of(level.start), movement::PLAYER_RADIUS);
    let mut player = spawner.commands.spawn((
        MODE,
        Player::default(),
        body,
        movement::create_facing(level.heading),
        Keys::default(),
    ));
    match loadout {
        Some(loadout) => player.insert((
            Health(loadout.health),
            Armour(loadout.armour),
            Arsenal::from_ammo_counts(loadout.equipped_weapon, loadout.ammo_counts, &ammo_kinds),
            loadout.upgrades,
        )),
        None => player.insert((
            Health(Health::PLAYER),
            Arsenal::from_starting_weapons(owned_weapons.iter().copied(), &ammo_kinds),
        )),
    };
    for kind in owned_weapons {
        spawner.commands.spawn((MODE, Weapon(kind.clone())));
    }
    spawner.commands.insert_resource(watch_state);
    spawner.commands.insert_resource(Banner::new(&level.name, 0));
    spawner.spawn_level(loaded);
    Ok(())
}

/// System parameter that adds a [`LoadedLevel`] to the world.
#[derive(SystemParam)]
pub(crate) struct LevelSpawner<'w, 's> {
    pub commands: Commands<'w, 's>,
    things: Res<'w, ThingKinds>,
    gallery: Res<'w, Gallery>,
}

impl LevelSpawner<'_, '_> {
    /// Inserts the [`Level`] and the per-level resources, and spawns every entity except the
    /// player.
    pub fn spawn_level(&mut self, LoadedLevel { level, spawn_cells, stats, .. }: LoadedLevel) {
        let spawns = spawn_cells.into_iter().map(|cell| (cell, level.tile(cell).thing.as_ref()));
        // An exit set on the command line has no exit tile, so its portal is spawned explicitly.
        let exit_overrides = level.exits.iter().filter(|&&exit| !level.tile(exit).is_exit);
        let portals = exit_overrides.map(|&exit| (exit, self.things.find_by_name("exit")));
        for (spawn_index, (cell, kind)) in (0..).zip(spawns.chain(portals)) {
            let position = level.centre_of(cell);
            let mut entity = match kind {
                Some(kind) => {
                    spawn_thing(&mut self.commands, &self.gallery, kind, position, spawn_index)
                }
                None => self.commands.spawn((MODE, Body::new(position, THING_RADIUS))),
            };
            insert_tile_components(&mut entity, &level, cell, level.tile(cell));
        }
        self.commands.insert_resource(ExplorationState::new(&level));
        self.commands.insert_resource(stats);
        self.commands.insert_resource(GuideTrail::default());
        self.commands.insert_resource(FlowField::default());
        // Remove the old resource first, so that change detection reports the new one as added.
        self.commands.remove_resource::<Level>();
        self.commands.insert_resource(level);
    }
}
