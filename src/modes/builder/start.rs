//! Loads or generates the document of a run, then spawns the pilot and inserts the run's resources.

use bevy::prelude::*;

use super::{
    MODE,
    camera::{
        cursor::BlockCursor,
        pilot::Pilot,
        reset::{DefaultCameraView, is_world_out_of_range},
        slice_plane::SlicePlane,
        target::Target,
    },
    document::{
        appearance::WorldAppearance,
        edited_level::{EditedLevel, LevelOrigin},
        history::EditHistory,
        listing::{CANVAS_TEMPLATE, TERRAIN_TEMPLATE},
        state::EditedDocument,
    },
    keyframes::InitialWorld,
    level_editor::{
        open::{init_level_editor, open_level},
        voxelisation::voxelise_level,
    },
    tools::{
        appearance::{build_level_palette, build_world_palette},
        hotbar::Hotbar,
        selection::BlockSelection,
    },
};
use crate::{
    engine::{Choice, Facing, Launch, Run, RunDocument, RunSaveState},
    formats::{Gallery, LevelReader, SavedPose, SavedWorld},
    storage::{HomeDirectory, Source},
    world::{
        BlockKinds, Region, ThingKinds, VoxelLimitError, Voxels, generate_platform,
        generate_terrain,
    },
};

const PITCH_LIMIT_DEGREES: f32 = 89.0;
const TURN_DEGREES_PER_SECOND: f32 = 120.0;
/// The default and minimum view distance, in blocks. A large model gets a longer one.
const DEFAULT_VIEW_DISTANCE: f32 = 110.0;
/// The maximum view distance, in blocks.
const MAX_VIEW_DISTANCE: f32 = 12_000.0;
/// The symbols on the first hotbar page of a new or imported level.
const INITIAL_HOTBAR_SYMBOLS: [char; 9] = ['#', '.', '@', '>', 'D', 'R', 'r', 'g', '+'];
const CANVAS_EYE_POSITION: Vec3 = Vec3::new(506.5, 34.0, 512.5);

/// The result of the load task: a block world, or a level and its voxelised form.
pub(super) struct LoadedDocument {
    world: SavedWorld,
    level: Option<(EditedLevel, LevelOrigin)>,
    pose: SavedPose,
    view_distance: f32,
    /// The checksum of the opened file, or 0 if there is no file.
    checksum: u32,
}

/// Returns the background task that loads or generates the document for `launch`.
pub(super) fn create_load_task(
    world: &World,
    launch: Launch,
) -> impl FnOnce() -> Result<LoadedDocument> + use<> {
    let thing_kinds = world.resource::<ThingKinds>().clone();
    let gallery = world.resource::<Gallery>().clone();
    let home = world.get_resource::<HomeDirectory>().cloned();
    // Seeking restarts a replay. Reuse its world, so that a seek does not regenerate the terrain.
    let is_same_launch =
        |run: &Run| run.launch.level == launch.level && run.launch.seed == launch.seed;
    let cached_world = world
        .get_resource::<InitialWorld>()
        .cloned()
        .filter(|_| world.get_resource().is_some_and(is_same_launch));
    move || {
        let level = open_level(&launch, LevelReader { things: &thing_kinds, gallery: &gallery })?;
        let world = match (&level, &launch.file) {
            (Some((edited_level, _)), _) => voxelise_level(edited_level)?,
            (None, Some(file)) => SavedWorld::from_source(file)?,
            (None, None) => generate_world(&launch, cached_world, home.as_ref())?,
        };
        let (pose, view_distance) = compute_initial_view(&world);
        let checksum = launch.file.as_ref().map_or(0, Source::compute_checksum);
        Ok(LoadedDocument { world, level, pose, view_distance, checksum })
    }
}

/// Returns the initial camera pose for `world`, and the view distance in blocks.
fn compute_initial_view(world: &SavedWorld) -> (SavedPose, f32) {
    let mut pose = world.pose.unwrap_or_else(|| {
        DefaultCameraView::fit_to_voxels(
            &world.voxels,
            world.view_distance.unwrap_or(f32::MAX),
            None,
        )
        .pose
    });
    let view_distance = world.view_distance.unwrap_or_else(|| {
        let compute_max_distance = |bounds: Region| {
            Vec3::from(pose.eye_position).distance(compute_centre(bounds))
                + bounds.size().as_vec3().length() / 2.0
        };
        world.voxels.compute_bounds().map_or(0.0, compute_max_distance) * 2.2
    });
    let view_distance = view_distance.clamp(DEFAULT_VIEW_DISTANCE, MAX_VIEW_DISTANCE);
    if is_world_out_of_range(&world.voxels, pose.eye_position.into(), view_distance) {
        pose = DefaultCameraView::fit_to_voxels(&world.voxels, view_distance, None).pose;
    }
    (pose, view_distance)
}

/// Spawns the pilot and inserts the resources of a run, or returns the error in `load_result`.
pub(super) fn start_run(
    In(load_result): In<Result<LoadedDocument>>,
    mut run: ResMut<Run>,
    mut save_state: ResMut<RunSaveState>,
    block_kinds: Res<BlockKinds>,
    gallery: Res<Gallery>,
    home: Option<Res<HomeDirectory>>,
    mut commands: Commands,
) -> Result {
    let LoadedDocument { mut world, level, pose, view_distance, checksum } = load_result?;
    let file = run.launch.file.clone();
    let (edited_level, origin) = level.unzip();
    if let Some(origin) = origin {
        init_level_editor(origin, file.as_ref(), &mut commands);
    }
    run.launch.title.clone_from(&world.name);
    if run.is_replay() && file.is_none() && edited_level.is_none() {
        commands.insert_resource(InitialWorld {
            voxels: world.voxels.clone(),
            eye_position: pose.eye_position.into(),
        });
    }
    // Only generated worlds are recorded. Any other replay would have to embed the whole world.
    if file.is_some() || edited_level.is_some() {
        run.disable_recording();
        let disk_file =
            file.filter(|file| file.is_on_disk && origin != Some(LevelOrigin::MissingFile));
        save_state.document = disk_file.map(|file| RunDocument { path: file.path, checksum });
    }
    // With a home directory, the first edit triggers an autosave, which sets `save_state.document`.
    save_state.is_disposable = save_state.document.is_none() && home.is_some();

    let (slots, block_appearances) = match &edited_level {
        Some(edited_level) => build_level_palette(edited_level, &gallery),
        None => build_world_palette(&mut world.voxels, &block_kinds, &gallery),
    };
    let pilot = Pilot::new(pose.eye_position.into(), pose.is_walking);
    let mut facing =
        Facing::new(pose.yaw, pose.pitch, PITCH_LIMIT_DEGREES, TURN_DEGREES_PER_SECOND);
    facing.has_fine_aim = true;
    commands.insert_resource(Target::cast_crosshair_ray(
        world.voxels.slice_at_height(i32::MAX),
        pilot.eye_position,
        &facing,
        view_distance,
    ));
    // A new or imported level opens in the grid view, which is active while there is a cursor.
    let new_level = edited_level.as_ref().filter(|_| origin != Some(LevelOrigin::ExistingFile));
    let cursor = new_level.map(|new_level| {
        BlockCursor::new(new_level.level.start.extend(0).xzy(), pilot.eye_position)
    });
    let mut pilot_entity = commands.spawn((MODE, pilot, facing));
    if let Some(cursor) = cursor {
        pilot_entity.insert(cursor);
    }
    let checksum = save_state.document.as_ref().map_or(0, |document| document.checksum);
    commands.insert_resource(EditedDocument::new(
        &world.name,
        origin,
        &run,
        checksum,
        home.as_deref(),
    ));
    commands.insert_resource(WorldAppearance { block_appearances, view_distance });
    let mut hotbar = Hotbar::new(slots);
    if let Some(new_level) = new_level {
        hotbar.reorder_slots(
            &INITIAL_HOTBAR_SYMBOLS.map(|symbol| new_level.get_block_for_symbol(symbol)),
        );
    }
    commands.insert_resource(hotbar);
    commands.insert_resource(EditHistory::default());
    commands.insert_resource(BlockSelection::default());
    commands.insert_resource(SlicePlane::default());
    commands.insert_resource(world.voxels);
    if let Some(edited_level) = edited_level {
        commands.insert_resource(edited_level);
    }
    Ok(())
}

/// Generates the template that `launch.level` names, unless there is a `cached_world` to reuse.
fn generate_world(
    launch: &Launch,
    cached_world: Option<InitialWorld>,
    home: Option<&HomeDirectory>,
) -> Result<SavedWorld, VoxelLimitError> {
    let (voxels, eye_position) = match &*launch.level {
        _ if let Some(cached) = cached_world => (cached.voxels, cached.eye_position),
        TERRAIN_TEMPLATE => generate_terrain(launch.seed)?,
        CANVAS_TEMPLATE => (Voxels::default(), CANVAS_EYE_POSITION),
        _ => generate_platform()?,
    };
    let is_unused = |name: &String| {
        home.is_none_or(|home| !EditedDocument::build_world_path(name, home).exists())
    };
    let name = launch
        .parse_option(Choice::NAME_OPTION)
        .filter(|name| !name.is_empty())
        .or_else(|| (1_u32..).map(|number| format!("World {number}")).find(is_unused))
        .unwrap_or_default();
    let pose =
        SavedPose { eye_position: eye_position.into(), yaw: 0.0, pitch: -11.0, is_walking: false };
    Ok(SavedWorld { name, pose: Some(pose), view_distance: Some(DEFAULT_VIEW_DISTANCE), voxels })
}

fn compute_centre(region: Region) -> Vec3 {
    region.min.as_vec3() + region.size().as_vec3() / 2.0
}
