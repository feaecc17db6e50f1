//! Spawns [`Thing`] entities, both from the level file and on request during a run.

use std::sync::Arc;

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{completion::finish_run_at_exit, mechanisms::MechanismScenery, stats::LevelStats};
use crate::{
    engine::{Notice, PacksReloaded, RegisterSaved, Restored, Run},
    formats::Gallery,
    modes::maze::{
        Chase, Enemy, Figure, Health, Lamp, MODE, MazeSystems, Sends,
        combat::effects::create_teleport_effect, enemies::BossPhaseProgress,
    },
    world::{Body, Level, Thing, ThingKind, ThingKinds, Tile},
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<SpawnThing>()
        .add_systems(
            FixedUpdate,
            spawn_requested_things.in_set(MazeSystems::Settle).after(finish_run_at_exit),
        )
        .add_observer(insert_behaviours)
        .add_observer(apply_reloaded_kinds)
        .add_observer(clear_spawn_requests)
        .register_saved(MODE)
        .component_as("thing", |thing: &Thing| thing.name.clone(), restore_thing);
}

/// Collision radius of every thing except enemies, in cells.
pub(crate) const THING_RADIUS: f32 = 0.35;
/// Height above the floor of a key dropped by an enemy, in cells.
pub(crate) const KEY_DROP_HEIGHT: f32 = 0.4;
/// The first spawn index for enemies spawned during a run. It exceeds every index assigned when a
/// level loads.
const FIRST_RUNTIME_SPAWN_INDEX: u32 = 1 << 24;

/// Message that spawns a thing at the end of the current tick, with the same components as one
/// defined in the level file.
#[derive(Message, Clone, Debug)]
pub struct SpawnThing {
    /// The name of the [`ThingKind`] to spawn, such as `gnasher` or `health`.
    pub name: String,
    /// The world position of the base of the thing's [`Body`]. It must not be in a blocked cell.
    pub position: Vec3,
}

/// Spawns a thing of `kind` at `position`. `spawn_index` must be unique among enemies.
pub(crate) fn spawn_thing<'a>(
    commands: &'a mut Commands,
    gallery: &Gallery,
    kind: &Arc<ThingKind>,
    position: Vec3,
    spawn_index: u32,
) -> EntityCommands<'a> {
    let mut entity = commands.spawn((MODE, Body::new(position, get_collision_radius(kind))));
    insert_kind_components(&mut entity, gallery, kind);
    if let Some(enemy) = &kind.enemy {
        entity.insert((Enemy::new(spawn_index), Health(enemy.health)));
    }
    entity
}

/// Inserts the components that `tile` defines for the `entity` in `cell`: [`Lamp`], and [`Sends`]
/// or [`MechanismScenery`].
pub(crate) fn insert_tile_components(
    entity: &mut EntityCommands,
    level: &Level,
    cell: IVec2,
    tile: &Tile,
) {
    if let Some(light) = tile.light {
        entity.insert(Lamp::new(light));
    }
    if tile.thing.as_ref().is_some_and(|kind| kind.can_send_signal()) {
        if let Some(signal) = tile.triggers.output_signal {
            entity.insert(Sends(signal));
        }
    } else if level
        .mechanisms()
        .iter()
        .any(|mechanism| mechanism.tile_index == level.tile_index(cell))
    {
        entity.insert(MechanismScenery);
    }
}

/// System parameter that spawns things during a run and updates the level's enemy total.
#[derive(SystemParam)]
pub(crate) struct ThingSpawner<'w, 's> {
    pub commands: Commands<'w, 's>,
    kinds: Res<'w, ThingKinds>,
    gallery: Res<'w, Gallery>,
    stats: ResMut<'w, LevelStats>,
}

impl ThingSpawner<'_, '_> {
    pub fn find_kind(&self, name: &str) -> Option<Arc<ThingKind>> {
        self.kinds.find_by_name(name).cloned()
    }

    fn spawn_thing(&mut self, kind: &Arc<ThingKind>, position: Vec3) -> EntityCommands<'_> {
        let spawn_index = FIRST_RUNTIME_SPAWN_INDEX + self.stats.kills.total as u32;
        self.stats.kills.total += usize::from(kind.enemy.is_some());
        spawn_thing(&mut self.commands, &self.gallery, kind, position, spawn_index)
    }

    /// Spawns a thing of `kind` at `position`, with a teleport effect unless it is scenery. An
    /// enemy is woken on `current_tick`.
    pub fn spawn_thing_with_effect(
        &mut self,
        kind: &Arc<ThingKind>,
        position: Vec3,
        current_tick: u32,
    ) -> EntityCommands<'_> {
        if kind.can_send_signal() {
            self.commands.spawn(create_teleport_effect(&self.gallery, position, current_tick));
        }
        let mut entity = self.spawn_thing(kind, position);
        entity.entry::<Enemy>().and_modify(move |mut enemy| enemy.wake_at_tick(current_tick));
        entity
    }

    /// Spawns the thing and the light of a `cell` whose tile has changed. If `is_already_spawned`,
    /// an enemy or pickup is not spawned again.
    pub fn spawn_changed_cell_entity(
        &mut self,
        level: &Level,
        cell: IVec2,
        is_already_spawned: bool,
        current_tick: u32,
    ) {
        let tile = level.tile(cell);
        let position = level.centre_of(cell);
        let mut entity = match &tile.thing {
            Some(kind) if is_already_spawned && kind.can_send_signal() => return,
            Some(kind) => {
                // The level's copy of the kind is stale if its pack has been hot-reloaded.
                let kind = self.find_kind(&kind.name).unwrap_or(kind.clone());
                self.spawn_thing_with_effect(&kind, position, current_tick)
            }
            None => self.commands.spawn((MODE, Body::new(position, THING_RADIUS))),
        };
        insert_tile_components(&mut entity, level, cell, tile);
    }
}

fn get_collision_radius(kind: &ThingKind) -> f32 {
    kind.enemy.as_ref().map_or(THING_RADIUS, |enemy| enemy.radius)
}

/// Inserts the components of `entity` that derive from `kind` and hold no gameplay state.
pub(crate) fn insert_kind_components(
    entity: &mut EntityCommands,
    gallery: &Gallery,
    kind: &Arc<ThingKind>,
) {
    if let Some(light) = kind.light {
        entity.try_insert(Lamp::new(light));
    }
    if let Some(enemy) = &kind.enemy {
        entity.try_insert(enemy.clone());
    }
    // An enemy's state selects its frame, so its sprite must not loop.
    let frame = kind.enemy.as_ref().map(|_| 0);
    let figure = Figure { frame, ..Figure::new(gallery.get(&kind.sprite), kind.height) };
    entity.try_insert((Thing(kind.clone()), figure));
}

fn insert_behaviours(added: On<Add, Thing>, things: Query<&Thing>, mut commands: Commands) {
    if let Ok(thing) = things.get(added.entity) {
        let mut entity = commands.entity(added.entity);
        entity.insert_if(Chase, || thing.enemy.is_some());
        entity.queue_silenced(thing.behaviour.create_insert_command::<ThingKind>());
    }
}

/// Removes the behaviour components listed by the kind of `entity`. Queue it as an entity command.
pub(crate) fn remove_behaviours(entity: EntityWorldMut) {
    if let Some(thing) = entity.get::<Thing>().cloned() {
        thing.behaviour.create_remove_command::<ThingKind>().apply(entity);
    }
}

fn restore_thing(name: String, world: &World) -> Result<Thing> {
    let kind = world.resource::<ThingKinds>().find_by_name(&name);
    Ok(Thing(kind.ok_or(format!("unknown thing kind {name:?}"))?.clone()))
}

/// Updates spawned things to their hot-reloaded kinds, preserving position and health.
fn apply_reloaded_kinds(
    _: On<PacksReloaded>,
    kinds: Res<ThingKinds>,
    gallery: Res<Gallery>,
    mut things: Query<(Entity, &Thing, &mut Body, Option<&BossPhaseProgress>)>,
    mut commands: Commands,
) {
    for (entity, thing, mut body, phase_progress) in &mut things {
        let kind = kinds.find_by_name(&thing.name);
        let Some(kind) = kind.filter(|kind| kind.enemy.is_some() == thing.enemy.is_some()) else {
            continue;
        };
        body.radius = get_collision_radius(kind);
        let mut entity = commands.entity(entity);
        // Ignore command errors: the same edit may also reload the level and despawn the entity.
        entity.queue_silenced(thing.behaviour.create_update_command::<ThingKind>(&kind.behaviour));
        entity.try_insert_if(Chase, || {
            !kind.behaviour.is_disabled("chase") && thing.behaviour.is_disabled("chase")
        });
        insert_kind_components(&mut entity, &gallery, kind);
        if let Some((&phase_progress, mut enemy)) = phase_progress.zip(kind.enemy.clone()) {
            kind.phases.iter().take(phase_progress.0).for_each(|phase| enemy.apply_phase(phase));
            // Reinserting `BossPhaseProgress` restores the behaviours of the entered phases.
            entity.try_insert((enemy, phase_progress));
        }
    }
}

/// Discards the [`SpawnThing`] messages written on `Started` if the run is restored after tick 0,
/// since its saved state already contains their entities.
fn clear_spawn_requests(
    _: On<Restored>,
    run: Res<Run>,
    mut requests: ResMut<Messages<SpawnThing>>,
) {
    if run.tick > 0 {
        requests.clear();
    }
}

/// Handles [`SpawnThing`] messages. An unknown kind or a blocked position produces an error notice.
pub(crate) fn spawn_requested_things(
    mut requests: MessageReader<SpawnThing>,
    level: Res<Level>,
    mut spawner: ThingSpawner,
    mut notices: MessageWriter<Notice>,
) {
    for SpawnThing { name, position } in requests.read() {
        let is_valid_position =
            position.is_finite() && !level.is_blocked(Level::cell_at(*position));
        let error_message = match spawner.find_kind(name) {
            Some(kind) if is_valid_position => {
                spawner.spawn_thing(&kind, *position);
                continue;
            }
            Some(_) => format!("cannot spawn {name:?}: position {position} is inside a wall"),
            None => format!("cannot spawn {name:?}: unknown thing kind"),
        };
        notices.write(Notice::Error(error_message));
    }
}
