//! Walks over entities. Each ends even where `ChildOf` forms a cycle, and none recurses.

use std::collections::VecDeque;

use bevy_ecs::{component::ComponentId, prelude::*};
use bevy_lifespan_core::{InitializeEntity, InitializeSubSceneEntity, internal::Birth};

pub(crate) fn parent_of(world: &World, entity: Entity) -> Option<Entity> {
    world.get::<ChildOf>(entity).map(ChildOf::parent)
}

pub(crate) fn children_of(world: &World, entity: Entity) -> &[Entity] {
    world
        .get::<Children>(entity)
        .map_or(&[], |children| children)
}

/// Nearest first, and in the order of `Children`. It reads no further than it is asked to.
pub(crate) fn descendants(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    let mut siblings = children_of(world, entity).iter();
    let mut parents = VecDeque::new();
    core::iter::from_fn(move || {
        loop {
            match siblings.next() {
                // Each entity has one parent, so a cycle below `entity` goes through it.
                Some(&next) if next == entity => {}
                Some(&next) => {
                    parents.push_back(next);
                    return Some(next);
                }
                None => siblings = children_of(world, parents.pop_front()?).iter(),
            }
        }
    })
}

/// Visits each of `roots`, and the children of every entity for which `visit` returns `true`.
///
/// In a cycle, it is up to `visit` to refuse an entity that it has seen.
pub(crate) fn visit_down(
    world: &World,
    roots: impl IntoIterator<Item = Entity>,
    mut visit: impl FnMut(Entity) -> bool,
) {
    let mut pending = Vec::new();
    for root in roots {
        let mut next = Some(root);
        while let Some(entity) = next {
            if visit(entity) {
                pending.extend(children_of(world, entity));
            }
            next = pending.pop();
        }
    }
}

/// Every entity that has `component`, hidden ones too.
pub(crate) fn entities_with(world: &World, component: ComponentId) -> impl Iterator<Item = Entity> {
    let archetypes = world.archetypes().iter();
    archetypes
        .filter(move |archetype| archetype.contains(component))
        .flat_map(|archetype| archetype.entities().iter().map(|row| row.id()))
}

/// Whether the entity has yet to be initialized for the first time.
pub(crate) fn awaits_initialization(entity: EntityRef) -> bool {
    (entity.get().map(InitializeEntity::birth)) == Some(Birth::Pending)
        || (entity.get().map(InitializeSubSceneEntity::birth)) == Some(Birth::Pending)
}

pub(crate) fn sort_and_dedup(entities: &mut Vec<Entity>) {
    entities.sort_by_key(|entity| (entity.index_u32(), entity.to_bits()));
    entities.dedup();
}
