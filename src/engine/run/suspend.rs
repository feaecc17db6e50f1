//! Suspends a run in memory: disables its entities, and moves its resources out of the world.
//!
//! Suspension is independent of saving. It allows a rollback after a failed start, and also works
//! for modes that register no saved types.

use std::any::{Any, TypeId};

use bevy::{
    ecs::{
        component::{ComponentId, ComponentInfo},
        entity_disabling::Disabled,
    },
    platform::collections::{HashMap, HashSet},
    prelude::*,
};

use super::Run;
use crate::engine::app::ModeId;

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<RunResourceTypes>()
        .init_resource::<InactiveSpawns>()
        .add_observer(disable_inactive_spawn);
}

/// Declares resources that belong to a run.
pub trait RegisterRunResource {
    /// Registers `R` as per-run state: it is removed from the world when its run is suspended, and
    /// reinserted when that run is restored. Insert `R` when the run starts.
    fn register_run_resource<R: Resource>(&mut self) -> &mut Self;
}

impl RegisterRunResource for App {
    fn register_run_resource<R: Resource>(&mut self) -> &mut Self {
        let remove: RemoveResource = |world| Some(Box::new(world.remove_resource::<R>()?));
        self.world_mut().resource_mut::<RunResourceTypes>().0.insert(TypeId::of::<R>(), remove);
        self
    }
}

/// A type-erased resource that has been removed from the world.
trait SuspendedResource: Any + Send + Sync {
    fn insert_into_world(self: Box<Self>, world: &mut World);
}

impl<R: Resource> SuspendedResource for R {
    fn insert_into_world(self: Box<Self>, world: &mut World) {
        world.insert_resource(*self);
    }
}

type RemoveResource = fn(&mut World) -> Option<Box<dyn SuspendedResource>>;

#[derive(Resource, Default)]
struct RunResourceTypes(HashMap<TypeId, RemoveResource>);

/// Returns the resources in `world` that are not registered as run resources.
pub fn collect_non_run_resources(world: &World) -> HashSet<ComponentId> {
    let registered = &world.resource::<RunResourceTypes>().0;
    world
        .iter_resources()
        .filter(|(info, _)| {
            ComponentInfo::type_id(info).is_some_and(|id| !registered.contains_key(&id))
        })
        .map(|(info, _)| info.id())
        .collect()
}

/// Marks an entity that does not belong to the current run.
#[derive(Component)]
struct SuspendedEntity {
    /// Whether the mode had disabled the entity itself, in which case it stays disabled.
    was_disabled: bool,
}

/// The entities that were spawned for each mode while it was not the current one.
#[derive(Resource, Default)]
struct InactiveSpawns(HashMap<ModeId, Vec<Entity>>);

/// A run that is not current, with its entities and resources.
pub struct SuspendedRun {
    pub run: Run,
    /// The run's entities, in query order. A relationship would not preserve that order, on which
    /// replays depend.
    entities: Vec<Entity>,
    resources: Vec<Box<dyn SuspendedResource>>,
}

impl SuspendedRun {
    /// Disables the entities of the current run, removes its resources from `world`, and returns
    /// them. Returns `None` if there is no run.
    pub fn suspend_current_run(world: &mut World) -> Option<Self> {
        let run = world.remove_resource::<Run>()?;
        let entities = collect_run_entities(world, run.mode);
        for &entity in &entities {
            let mut entity = world.entity_mut(entity);
            let was_disabled = entity.contains::<Disabled>();
            entity.insert((SuspendedEntity { was_disabled }, Disabled));
        }
        let removers = world.resource::<RunResourceTypes>().0.clone();
        let resources = removers.into_values().filter_map(|remove| remove(world)).collect();
        Some(Self { run, entities, resources })
    }

    /// Returns the run's resource `R`, if it has one.
    pub fn get_resource<R: Resource>(&self) -> Option<&R> {
        self.resources.iter().find_map(|resource| (&**resource as &dyn Any).downcast_ref())
    }

    /// Makes this the current run: reinserts its resources, and enables its entities and any that
    /// were spawned for its mode while it was suspended.
    pub fn restore_run(self, world: &mut World) {
        for entity in self.entities.into_iter().chain(take_inactive_entities(world, self.run.mode))
        {
            if let Ok(mut entity) = world.get_entity_mut(entity)
                && entity.take::<SuspendedEntity>().is_some_and(|marker| !marker.was_disabled)
            {
                entity.remove::<Disabled>();
            }
        }
        self.resources.into_iter().for_each(|resource| resource.insert_into_world(world));
        world.insert_resource(self.run);
    }

    /// Despawns the run's entities, and drops its resources.
    pub fn discard_run(self, world: &mut World) {
        self.entities.into_iter().for_each(|entity| _ = world.try_despawn(entity));
    }
}

fn disable_inactive_spawn(
    added: On<Add, ModeId>,
    owners: Query<&ModeId>,
    run: Option<Res<Run>>,
    mut spawns: ResMut<InactiveSpawns>,
    mut commands: Commands,
) {
    if let Ok(&mode) = owners.get(added.entity)
        && run.is_none_or(|run| run.mode != mode)
    {
        spawns.0.entry(mode).or_default().push(added.entity);
        commands
            .entity(added.entity)
            .try_insert((SuspendedEntity { was_disabled: false }, Disabled));
    }
}

fn take_inactive_entities(world: &mut World, mode: ModeId) -> Vec<Entity> {
    world.resource_mut::<InactiveSpawns>().0.remove(&mode).unwrap_or_default()
}

/// Despawns the entities that were spawned for `mode` before its new run started.
pub fn despawn_inactive_entities(world: &mut World, mode: ModeId) {
    for entity in take_inactive_entities(world, mode) {
        _ = world.try_despawn(entity);
    }
}

/// Returns the entities of the current run: those that have the id `mode`, and their descendants.
pub fn collect_run_entities(world: &mut World, mode: ModeId) -> Vec<Entity> {
    let mut query =
        world.query_filtered::<(Entity, &ModeId), (Allow<Disabled>, Without<SuspendedEntity>)>();
    let roots = query.iter(world).filter(|&(_, owner)| *owner == mode);
    let mut entities: Vec<Entity> = roots.map(|(entity, _)| entity).collect();
    let mut index = 0;
    while let Some(&parent) = entities.get(index) {
        let children = world.get::<Children>(parent).into_iter().flatten();
        entities.extend(children.filter(|&&child| world.get::<ModeId>(child).is_none()));
        index += 1;
    }
    entities
}

/// Calls `function` while the current run, if any, is suspended.
pub fn call_with_run_suspended(world: &mut World, function: impl FnOnce(&mut World)) {
    let suspended = SuspendedRun::suspend_current_run(world);
    function(world);
    if let Some(suspended) = suspended {
        suspended.restore_run(world);
    }
}
