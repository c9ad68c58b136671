//! A parsed file, and how its values get into the world.

use core::any::TypeId;
use std::sync::Arc;

use bevy_ecs::{
    component::{ComponentCloneBehavior, ComponentId, ComponentInfo},
    entity::EntityHashMap,
    prelude::*,
    relationship::RelationshipAccessor,
};
use bevy_reflect::Reflect;

use crate::{
    content::{Anchors, Entry, Spawner},
    error::LoadError,
    format::{SaveHeader, SubSceneMemory},
    level::Level,
    membership::InSubScene,
    sections::SubSceneSections,
    subscene::SubSceneLoaded,
};

#[derive(Default)]
pub(crate) struct Document {
    pub header: Option<SaveHeader>,
    pub resources: Vec<Value>,
    pub entities: Vec<FileEntity>,
    /// Where each key is in `entities`.
    pub positions: EntityHashMap<usize>,
}

pub(crate) struct FileEntity {
    pub key: Entity,
    pub section: u32,
    pub values: Vec<Value>,
}

/// One component or resource, of its real type.
pub(crate) struct Value {
    pub data: Box<dyn Reflect>,
    pub facts: Arc<TypeFacts>,
}

pub(crate) struct TypeFacts {
    pub id: TypeId,
    pub path: &'static str,
    pub component: ReflectComponent,
    pub role: Role,
}

/// What a component is to a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    /// A relationship, such as `ChildOf`, with the id of its list.
    Link(ComponentId),
    /// Its other side, such as `Children`. It is rebuilt from the links, and gives their order.
    List(ComponentId),
    /// Bevy derives it at run time, and skips it when it loads a file.
    Derived,
}

impl Role {
    pub fn of(id: ComponentId, info: &ComponentInfo) -> Self {
        match info.relationship_accessor() {
            Some(link @ RelationshipAccessor::Relationship { .. }) => {
                Self::Link(link.counterpart_id())
            }
            Some(RelationshipAccessor::RelationshipTarget { .. }) => Self::List(id),
            None if matches!(info.clone_behavior(), ComponentCloneBehavior::Ignore) => {
                Self::Derived
            }
            None => Self::Plain,
        }
    }
}

/// A place in a file: one type, of an entity or among the resources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Spot {
    pub entity: Option<Entity>,
    pub ty: TypeId,
}

impl Spot {
    pub fn of<T: 'static>(key: Entity) -> Self {
        Self {
            entity: Some(key),
            ty: TypeId::of::<T>(),
        }
    }

    pub fn resource(value: &Value) -> Self {
        Self {
            entity: None,
            ty: value.facts.id,
        }
    }
}

impl Document {
    /// A scene that Bevy wrote from a running game also says what was loaded there.
    pub(super) fn drop_runtime_state(&mut self) {
        let runtime = [
            TypeId::of::<InSubScene>(),
            TypeId::of::<SubSceneLoaded>(),
            TypeId::of::<SubSceneMemory>(),
            TypeId::of::<Level>(),
        ];
        for entity in &mut self.entities {
            entity
                .values
                .retain(|value| !runtime.contains(&value.facts.id));
            for value in &mut entity.values {
                if let Some(sections) = value.data.downcast_mut::<SubSceneSections>() {
                    sections.known.clear();
                }
            }
        }
    }
}

impl FileEntity {
    pub fn get<T: Reflect>(&self) -> Option<&T> {
        self.values
            .iter()
            .find_map(|value| value.data.downcast_ref())
    }
}

struct MapWith<F>(F);

impl<F: FnMut(Entity) -> Entity> EntityMapper for MapWith<F> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        self.0(source)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

/// Replaces each entity that `value` names.
pub(crate) fn map_entities(
    component: &ReflectComponent,
    value: &mut dyn Reflect,
    map: impl FnMut(Entity) -> Entity,
) {
    component.map_entities(value, &mut MapWith(map));
}

impl Value {
    pub fn map_entities(&mut self, map: impl FnMut(Entity) -> Entity) {
        map_entities(&self.facts.component, &mut *self.data, map);
    }

    pub fn for_each_entity(&mut self, mut visit: impl FnMut(Entity)) {
        self.map_entities(|entity| {
            visit(entity);
            entity
        });
    }

    fn insert(&self, world: &mut World, entity: Entity, registry: &AppTypeRegistry) {
        // An observer may have despawned it already.
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            let data = self.data.as_partial_reflect();
            self.facts
                .component
                .insert(&mut entity, data, &registry.read());
        }
    }
}

/// One section of a file, checked.
#[derive(Default)]
pub(crate) struct FileSection {
    pub entities: Vec<FileEntity>,
    /// Each with its member's key, in the order of the owners' lists.
    pub links: Vec<(Entity, Value)>,
    pub resources: Vec<Value>,
    /// The keys that other sections name.
    pub anchors: Vec<Entity>,
}

impl FileSection {
    /// Writes the values onto `entities`, which stand for `self.entities` one by one.
    pub fn write(self, world: &mut World, entities: &[Entity], anchors: &mut Anchors) {
        let registry = world.resource::<AppTypeRegistry>().clone();
        let keys = self.entities.iter().map(|entity| entity.key);
        let own: EntityHashMap<Entity> = keys.zip(entities.iter().copied()).collect();
        anchors
            .0
            .extend(self.anchors.iter().map(|key| (key.to_bits(), own[key])));
        let map = |key: Entity| {
            own.get(&key)
                .copied()
                .unwrap_or_else(|| anchors.get(key.to_bits()))
        };

        // First, as the entities' hooks and observers may read them.
        for mut resource in self.resources {
            resource.map_entities(map);
            let id = resource.facts.component.register_component(world);
            let holder = world.resource_entities().get(id);
            let holder = holder.unwrap_or_else(|| world.spawn_empty().id());
            resource.insert(world, holder, &registry);
        }
        for (written, &entity) in self.entities.into_iter().zip(entities) {
            for mut value in written.values {
                value.map_entities(map);
                value.insert(world, entity, &registry);
            }
        }
        for (member, mut link) in self.links {
            link.map_entities(map);
            // An owner in section 0 may have died before this section streamed in.
            let mut owner_lives = true;
            link.for_each_entity(|owner| owner_lives &= world.entities().contains_spawned(owner));
            if owner_lives {
                link.insert(world, map(member), &registry);
            }
        }
    }
}

impl Spawner for FileSection {
    fn spawn(self: Box<Self>, world: &mut World, entry: &mut Entry) -> Result<(), LoadError> {
        let members = entry.reserve(world, self.entities.len());
        self.write(world, &members, entry.anchors);
        Ok(())
    }
}
