//! Which entities a binding can find, and who must hear when that changes.

use std::collections::BTreeMap;

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_platform::collections::HashMap;

use crate::{binding::Target, element::Behaviors};

/// A subscene. `None` is all that is outside them, or the world for a target that ignores scenes.
pub(super) type Scene = Option<Entity>;

/// Entities by their index.
pub(super) type MatchList = BTreeMap<u32, Entity>;

/// The usable matches of each target that does not depend on the hierarchy.
#[derive(Default)]
pub(super) struct MatchIndex {
    /// No list is empty.
    lists: HashMap<(Target, Scene), MatchList>,
    scenes: HashMap<(Target, Entity), Scene>,
}

impl MatchIndex {
    pub fn list(&self, target: Target, scene: Scene) -> Option<&MatchList> {
        self.lists.get(&(target, scene))
    }

    /// The scene in which the entity is listed, if it is.
    pub fn scene_of(&self, target: Target, entity: Entity) -> Option<Scene> {
        self.scenes.get(&(target, entity)).copied()
    }

    /// Lists the entity in `scene`, or nowhere. Returns where it was.
    pub fn place(&mut self, target: Target, entity: Entity, scene: Option<Scene>) -> Option<Scene> {
        let old = match scene {
            Some(scene) => self.scenes.insert((target, entity), scene),
            None => self.scenes.remove(&(target, entity)),
        };
        if old == scene {
            return old;
        }
        let index = entity.index_u32();
        if let Some(old) = old
            && let Some(list) = self.lists.get_mut(&(target, old))
            // A newer entity may have taken its index already.
            && list.get(&index) == Some(&entity)
        {
            list.remove(&index);
            if list.is_empty() {
                self.lists.remove(&(target, old));
            }
        }
        if let Some(scene) = scene {
            (self.lists.entry((target, scene)).or_default()).insert(index, entity);
        }
        old
    }
}

/// Something that the answer to a binding depended on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Dependency {
    /// That this entity matches, and its state.
    Entity(Target, Entity),
    /// Which entities match in this scene, and their states.
    Scene(Target, Scene),
}

/// The entities whose bindings depend on each thing. Resolving a binding lists its entity again.
#[derive(Default)]
pub(super) struct Dependants {
    by_dependency: HashMap<Dependency, EntityHashSet>,
    len: usize,
    len_after_pruning: usize,
}

impl Dependants {
    pub fn add(&mut self, dependency: Dependency, entity: Entity) {
        let entities = self.by_dependency.entry(dependency).or_default();
        self.len += usize::from(entities.insert(entity));
    }

    pub fn of(&self, dependency: Dependency) -> impl Iterator<Item = Entity> {
        (self.by_dependency.get(&dependency).into_iter().flatten()).copied()
    }

    /// Moves the dependants to `dirty`.
    pub fn invalidate(&mut self, dependency: Dependency, dirty: &mut Vec<Entity>) {
        if let Some(entities) = self.by_dependency.remove(&dependency) {
            self.len -= entities.len();
            dirty.extend(entities);
        }
    }

    /// Drops the entities that are gone, each time that it has doubled in size.
    pub fn prune(&mut self, world: &World) {
        if self.len <= 2 * self.len_after_pruning + 256 {
            return;
        }
        self.by_dependency.retain(|_, entities| {
            entities.retain(|&entity| world.get::<Behaviors>(entity).is_some());
            !entities.is_empty()
        });
        self.len = self.by_dependency.values().map(|set| set.len()).sum();
        self.len_after_pruning = self.len;
    }
}
