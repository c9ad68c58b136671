//! What entities inherit from their ancestors, kept so that a deep tree is climbed once.

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_lifespan_core::{Enableable, internal::is_hidden};
use bevy_lifespan_subscene::{InSubScene, SubScene};
use bevy_platform::collections::{HashMap, hash_map::Entry};

use crate::{
    binding::Target,
    flags::EntityEnabled,
    hierarchy::{parent_of, visit_down},
};

/// What parents hand down. With an entity, it holds every ancestor that the value came through.
#[derive(Default)]
struct HandedDown<V> {
    known: EntityHashMap<V>,
    path: Vec<Entity>,
}

impl<V: Copy + Default> HandedDown<V> {
    /// The value of the nearest ancestor that has its `own`, with `step` applied at each between.
    fn to(
        &mut self,
        world: &World,
        entity: Entity,
        own: impl Fn(Entity) -> Option<V>,
        step: impl Fn(V) -> V,
    ) -> V {
        // Nothing reports the despawn of a root.
        if self.known.len() > 2 * world.entities().len() as usize {
            self.known.clear();
        }
        let mut value = V::default();
        let mut next = parent_of(world, entity);
        while let Some(above) = next.take() {
            match self.known.entry(above) {
                Entry::Occupied(known) => value = *known.get(),
                Entry::Vacant(unknown) => match own(above) {
                    Some(own) => value = *unknown.insert(own),
                    None => {
                        // This also ends the climb when a cycle comes back here.
                        unknown.insert(V::default());
                        self.path.push(above);
                        next = parent_of(world, above);
                    }
                },
            }
        }
        while let Some(below) = self.path.pop() {
            value = step(value);
            self.known.insert(below, value);
        }
        value
    }

    /// Forgets what came through `roots`, but not what `is_own` says that an entity set itself.
    fn forget(&mut self, world: &World, roots: &[Entity], is_own: impl Fn(Entity, V) -> bool) {
        for &root in roots {
            if self.known.is_empty() {
                return;
            }
            visit_down(world, [root], |entity| {
                let known = self.known.get(&entity);
                known.is_some_and(|&value| entity == root || !is_own(entity, value))
                    && self.known.remove(&entity).is_some()
            });
        }
    }
}

/// An entity that is found by climbing.
type Nearest = HandedDown<Option<Entity>>;

impl Nearest {
    fn find(
        &mut self,
        world: &World,
        entity: Entity,
        own: impl Fn(Entity) -> Option<Entity>,
    ) -> Option<Entity> {
        let found = self.to(world, entity, |above| own(above).map(Some), |value| value);
        // A cycle can lead back to it.
        found.filter(|&found| found != entity)
    }

    fn forget_below(&mut self, world: &World, roots: &[Entity]) {
        self.forget(world, roots, |entity, value| value == Some(entity));
    }
}

/// Whoever changes what it depends on must call the matching `forget_` method.
#[derive(Default)]
pub(super) struct Inherited {
    depths: HandedDown<u32>,
    disabled_by: Nearest,
    scenes: Nearest,
    matches: HashMap<Target, Nearest>,
}

impl Inherited {
    /// How many ancestors the entity has.
    pub fn depth(&mut self, world: &World, entity: Entity) -> u32 {
        self.depths.to(world, entity, |_| None, |depth| depth + 1)
    }

    /// The nearest that is disabled or hidden, of the entity and its ancestors.
    pub fn disabled_by(&mut self, world: &World, entity: Entity) -> Option<Entity> {
        let own = |entity| is_disabled(world, entity).then_some(entity);
        own(entity).or_else(|| self.disabled_by.find(world, entity, own))
    }

    /// The subscene that the entity is a member of, or else the nearest that it hangs under.
    pub fn scene(&mut self, world: &World, entity: Entity) -> Option<Entity> {
        let membership = |entity| Some(world.get::<InSubScene>(entity)?.subscene);
        let own =
            |above| (world.get::<SubScene>(above).map(|_| above)).or_else(|| membership(above));
        membership(entity).or_else(|| self.scenes.find(world, entity, own))
    }

    /// The nearest ancestor that matches.
    pub fn ancestor(&mut self, world: &World, entity: Entity, target: &Target) -> Option<Entity> {
        let own = |above| target.is_on(world, above).then_some(above);
        (self.matches.entry(*target).or_default()).find(world, entity, own)
    }

    pub fn forget_moves(&mut self, world: &World, moved: &[Entity]) {
        self.depths.forget(world, moved, |_, _| false);
        let all = [&mut self.disabled_by, &mut self.scenes].into_iter();
        for nearest in all.chain(self.matches.values_mut()) {
            nearest.forget_below(world, moved);
        }
    }

    pub fn forget_switches(&mut self, world: &World, switched: &[Entity]) {
        self.disabled_by.forget_below(world, switched);
    }

    /// The entity has begun or ceased to match.
    pub fn forget_match(&mut self, world: &World, entity: Entity, target: &Target) {
        if let Some(nearest) = self.matches.get_mut(target) {
            nearest.forget_below(world, &[entity]);
        }
    }
}

fn is_disabled(world: &World, entity: Entity) -> bool {
    world.get_entity(entity).is_ok_and(|entity| {
        (entity.get::<EntityEnabled>()).is_some_and(|flag| !flag.is_enabled())
            || is_hidden(world, entity.archetype())
    })
}
