//! Walks over entities. Each ends even where `ChildOf` forms a cycle, and none recurses.

use bevy_ecs::{component::ComponentId, entity::EntityHashMap, prelude::*};
use bevy_lifespan_core::{
    Enableable, InitializeEntity, InitializeSubSceneEntity,
    internal::{Birth, is_hidden},
};
use bevy_lifespan_subscene::{InSubScene, SubScene};

use crate::flags::EntityEnabled;

pub(crate) fn parent_of(world: &World, entity: Entity) -> Option<Entity> {
    world.get::<ChildOf>(entity).map(ChildOf::parent)
}

pub(crate) fn children_of(world: &World, entity: Entity) -> &[Entity] {
    world
        .get::<Children>(entity)
        .map_or(&[], |children| children)
}

/// The subscene that the entity is a member of, or else the nearest that it hangs under.
pub(crate) fn scene_of(world: &World, entity: Entity) -> Option<Entity> {
    let membership = |entity| {
        world
            .get::<InSubScene>(entity)
            .map(|member| member.subscene)
    };
    membership(entity).or_else(|| {
        ancestors(world, entity).find_map(|above| {
            (world.get::<SubScene>(above).map(|_| above)).or_else(|| membership(above))
        })
    })
}

/// Nearest first. In a cycle an entity can come more than once.
pub(crate) fn ancestors(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    core::iter::successors(parent_of(world, entity), |&above| parent_of(world, above))
        .take_while(move |&above| above != entity)
        .take(world.entities().len() as usize)
}

/// Nearest first, and in the order of `Children`.
pub(crate) fn descendants(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    let mut queue = std::collections::VecDeque::from_iter(children_of(world, entity));
    core::iter::from_fn(move || {
        // Each entity has one parent, so a cycle below `entity` goes through it.
        let next = *core::iter::from_fn(|| queue.pop_front()).find(|&&below| below != entity)?;
        queue.extend(children_of(world, next));
        Some(next)
    })
}

/// Every entity that has `component`, hidden ones too.
pub(crate) fn entities_with(world: &World, component: ComponentId) -> impl Iterator<Item = Entity> {
    let archetypes = world.archetypes().iter();
    archetypes
        .filter(move |archetype| archetype.contains(component))
        .flat_map(|archetype| archetype.entities().iter().map(|row| row.id()))
}

/// Whether the entity has yet to be initialized for the first time.
pub(crate) fn is_unborn(entity: EntityRef) -> bool {
    (entity.get().map(InitializeEntity::birth)) == Some(Birth::Pending)
        || (entity.get().map(InitializeSubSceneEntity::birth)) == Some(Birth::Pending)
}

/// What an entity inherits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lineage {
    pub depth: u32,
    /// The nearest that is disabled or hidden, of the entity and its ancestors.
    pub disabled_by: Option<Entity>,
}

/// Works lineages out in linear time. It is stale once users' code has run.
#[derive(Default)]
pub(crate) struct Lineages {
    known: EntityHashMap<Lineage>,
    path: Vec<Entity>,
}

impl Lineages {
    pub fn of(&mut self, world: &World, entity: Entity) -> Lineage {
        let mut lineage = Lineage::default();
        self.path.push(entity);
        let mut next = parent_of(world, entity);
        while let Some(above) = next {
            if let Some(&known) = self.known.get(&above) {
                lineage = known;
                break;
            }
            // Also ends the walk when a cycle comes back here.
            self.known.insert(above, Lineage::default());
            self.path.push(above);
            next = parent_of(world, above);
        }
        while let Some(below) = self.path.pop() {
            lineage.depth += 1;
            if is_disabled(world, below) {
                lineage.disabled_by = Some(below);
            }
            if !self.path.is_empty() {
                self.known.insert(below, lineage);
            }
        }
        lineage
    }
}

fn is_disabled(world: &World, entity: Entity) -> bool {
    world.get_entity(entity).is_ok_and(|entity| {
        (entity.get::<EntityEnabled>()).is_some_and(|flag| !flag.is_enabled())
            || is_hidden(world, entity.archetype())
    })
}
