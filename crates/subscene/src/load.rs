//! Moves each subscene toward what its flags ask for.

mod enter;
mod fetch;
mod job;
mod ready;
mod rescue;
mod resources;
#[cfg(feature = "bevy_world_serialization")]
mod restoring;
mod unload;

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet, EntityIndexSet},
    prelude::*,
    system::SystemState,
    world::CommandQueue,
};
use bevy_lifespan_core::{
    DestroyEntity, Enableable, PauseGame, PauseMode, WorldRole,
    internal::{ShuttingDown, including_hidden},
};

pub use ready::is_ready;
#[cfg(feature = "bevy_world_serialization")]
pub(crate) use {job::Job, resources::remove as remove_resource, unload::sentence};

use crate::{
    content::Content,
    error::LoadError,
    events::SubSceneChanged,
    format::SubSceneMemory,
    level::Persistent,
    membership::Memberships,
    sections::SubSceneSections,
    set::Sets,
    settings::SubSceneSettings,
    source::SceneSource,
    subscene::{LoadSubScene, SubScene, SubSceneState},
};

type Switched = (
    With<SubScene>,
    Or<(
        Changed<LoadSubScene>,
        Changed<SubSceneSections>,
        Changed<DestroyEntity>,
    )>,
);

/// What the loader keeps for one subscene. It outlasts the entity until the members are gone.
#[derive(Default)]
pub(crate) struct Record {
    pub memory: SubSceneMemory,
    fetch: Option<fetch::Fetch>,
    /// Where what is loaded came from.
    source: Option<SceneSource>,
    /// The sections that have been read and have not entered.
    content: Option<Content>,
    assets: fetch::HeldAssets,
    error: Option<LoadError>,
    /// Whether a restore has claimed it, so that it must not load its own source.
    is_claimed: bool,
    wants_reload: bool,
    holds_pause: bool,
    awaited: ready::Awaited,
}

/// The loader's state. It is out of the world while it works, and tells observers afterwards.
pub(crate) struct Loader {
    pub records: EntityHashMap<Record>,
    /// The subscenes that are on their way somewhere, oldest request first.
    busy: EntityIndexSet,
    switched: SystemState<Query<'static, 'static, Entity, Switched>>,
    sets: SystemState<Sets<'static, 'static>>,
    persistent: QueryState<Entity, With<Persistent>>,
    role: WorldRole,
    /// Whether `SceneSystemGroup` is still to come in this frame. Only then may a swap or a reload
    /// take the old entities away, or a frame would show neither.
    pub entry_follows: bool,
    events: CommandQueue,
}

#[derive(Resource)]
pub(crate) struct IdleLoader(pub Option<Box<Loader>>);

/// Lets a test decide when, and how, a load ends.
#[derive(Resource, Default)]
pub struct LoadGate {
    /// These wait, however ready they are.
    pub held: EntityHashSet,
    /// These fail with this cause, once.
    pub failing: EntityHashMap<String>,
}

/// How many entries the loader and the membership index hold, for finding leaks.
pub fn open_records(world: &World) -> usize {
    let records = Loader::get(world).map_or(0, |loader| loader.records.len());
    records
        + world
            .get_resource::<Memberships>()
            .map_or(0, Memberships::len)
}

impl Loader {
    pub fn install(world: &mut World) {
        let loader = including_hidden(world, |world| Self {
            records: EntityHashMap::new(),
            busy: EntityIndexSet::new(),
            switched: SystemState::new(world),
            sets: SystemState::new(world),
            persistent: QueryState::new(world),
            role: WorldRole::default(),
            entry_follows: false,
            events: CommandQueue::silent(),
        });
        world.insert_resource(IdleLoader(Some(Box::new(loader))));
    }

    pub fn get(world: &World) -> Option<&Self> {
        world.get_resource::<IdleLoader>()?.0.as_deref()
    }

    /// Returns whether observers were told anything, and so may have asked for more.
    pub fn with(world: &mut World, work: impl FnOnce(&mut Self, &mut World)) -> bool {
        let loader = world
            .get_resource_mut::<IdleLoader>()
            .and_then(|mut idle| idle.0.take());
        let Some(mut loader) = loader else {
            return false;
        };
        bevy_lifespan_core::internal::catch_and_report(world, "the subscene loader", |world| {
            work(&mut loader, world);
        });
        let events = (!loader.events.is_empty())
            .then(|| core::mem::replace(&mut loader.events, CommandQueue::silent()));
        if let Some(mut idle) = world.get_resource_mut::<IdleLoader>() {
            idle.0 = Some(loader);
        }
        events.map(|mut events| events.apply(world)).is_some()
    }

    pub fn is_busy(&self) -> bool {
        !self.busy.is_empty()
    }

    /// Runs `tell` once the loader is back in the world.
    pub fn later(&mut self, tell: impl FnOnce(&mut World) + Send + 'static) {
        self.events.push(tell);
    }

    /// Takes the next step for each subscene that has one.
    pub fn update(&mut self, world: &mut World) {
        self.find_busy(world);
        let mut next = 0;
        // A swap makes the old level busy, which this same loop then reaches.
        while let Some(&entity) = self.busy.get_index(next) {
            next += 1;
            self.on_record(world, entity, Self::step);
        }
        self.busy.retain(|entity| {
            self.records
                .get(entity)
                .is_some_and(|r| r.is_busy(world, *entity))
        });
    }

    pub fn request_reload(world: &mut World, subscene: Entity) {
        world
            .get_resource_or_init::<Memberships>()
            .noticed
            .push(subscene);
        world
            .get_resource_or_init::<fetch::Reloads>()
            .0
            .push(subscene);
    }

    fn find_busy(&mut self, world: &mut World) {
        if let Ok(mut sets) = self.sets.get_mut(world) {
            sets.switch();
        }
        if let Ok(switched) = self.switched.get(world) {
            self.busy.extend(switched.iter());
        }
        if let Some(mut memberships) = world.get_resource_mut::<Memberships>() {
            self.busy.extend(memberships.noticed.drain(..));
        }
        if let Some(mut reloads) = world.get_resource_mut::<fetch::Reloads>() {
            for subscene in reloads.0.drain(..) {
                self.records.entry(subscene).or_default().wants_reload = true;
            }
        }
        let role = world
            .get_resource::<WorldRole>()
            .copied()
            .unwrap_or_default();
        let role_changed = core::mem::replace(&mut self.role, role) != role;
        if role_changed || world.contains_resource::<ShuttingDown>() {
            let mut all: Vec<_> = self.records.keys().copied().collect();
            all.sort_unstable_by_key(|entity| entity.index_u32());
            self.busy.extend(all);
        }
    }

    /// Runs `work` on one record, and then shows the result on the subscene's entity.
    pub fn on_record(
        &mut self,
        world: &mut World,
        entity: Entity,
        work: impl FnOnce(&mut Self, &mut World, Entity, &mut Record),
    ) {
        let mut record = self.records.remove(&entity).unwrap_or_default();
        work(self, world, entity, &mut record);
        self.publish(world, entity, &mut record);
        if record.memory.emptying || record.is_claimed || world.get::<SubScene>(entity).is_some() {
            self.records.insert(entity, record);
        }
    }

    fn step(&mut self, world: &mut World, entity: Entity, record: &mut Record) {
        if world.contains_resource::<ShuttingDown>()
            && let Some(mut load) = world.get_mut::<LoadSubScene>(entity)
        {
            load.set_if_neq(LoadSubScene::default());
        }
        if self.is_wanted(world, entity) && !record.is_claimed {
            record.error = None;
            self.advance_fetch(world, entity, record);
        } else {
            record.drop_content();
            record.wants_reload = false;
            record.begin_emptying(world, entity);
        }
        self.unload(world, entity, record);
    }

    fn is_wanted(&self, world: &World, entity: Entity) -> bool {
        world
            .get::<SubScene>(entity)
            .is_some_and(|scene| scene.is_for_role(self.role))
            && world
                .get::<LoadSubScene>(entity)
                .is_some_and(Enableable::is_enabled)
            && !unload::is_dying(world, entity)
    }

    fn publish(&mut self, world: &mut World, entity: Entity, record: &mut Record) {
        let scene = world.get::<SubScene>(entity);
        let is_wanted = self.is_wanted(world, entity) && !record.is_claimed;
        let state = if record.memory.emptying {
            SubSceneState::Unloading
        } else if let Some(error) = &record.error {
            SubSceneState::Failed(error.clone())
        } else if record.memory.loaded {
            SubSceneState::Loaded
        } else if let Some(scene) = scene.filter(|_| is_wanted) {
            let sections = world.get::<SubSceneSections>(entity);
            let progress = sections.map_or(0.0, |all| all.progress(scene.sections_on_request));
            SubSceneState::Loading { progress }
        } else {
            SubSceneState::Unloaded
        };

        let is_required = |scene: &SubScene| {
            scene.required || (scene.wait_for_load && !record.memory.ever_loaded)
        };
        let pauses = is_wanted
            && !record.memory.loaded
            && scene.is_some_and(is_required)
            && SubSceneSettings::of(world).pause_for_required;
        if core::mem::replace(&mut record.holds_pause, pauses) != pauses {
            let mut pause = world.get_resource_or_init::<PauseGame>();
            if pauses {
                pause.hold(entity, PauseMode::Full);
            } else {
                pause.release(entity);
            }
        }

        if state.publish(world, entity) {
            self.later(move |world| world.trigger(SubSceneChanged { entity, state }));
        }
    }
}

impl Record {
    fn is_busy(&self, world: &World, entity: Entity) -> bool {
        self.fetch.is_some()
            || self.memory.emptying
            || !self.memory.emptying_sections.is_empty()
            || (self.memory.loaded && !self.memory.ready)
            || (self.content.is_some() && missing(world, entity).next().is_some())
    }

    /// Forgets what was read. A large scene takes long to drop, so a task does that.
    fn drop_content(&mut self) {
        self.fetch = None;
        if let Some(content) = self.content.take() {
            job::drop_in_background(content);
        }
    }
}

/// The sections that are wanted and are not in the world, in order.
fn missing(world: &World, subscene: Entity) -> impl Iterator<Item = u32> {
    let parts = world
        .get::<SubScene>(subscene)
        .zip(world.get::<SubSceneSections>(subscene));
    parts
        .into_iter()
        .flat_map(|(scene, sections)| sections.missing(scene.sections_on_request))
}
