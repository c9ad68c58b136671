//! Tells which entity of the restored game stands for which of the original.

use core::any::TypeId;
use std::collections::HashMap;

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use bevy_lifespan_subscene::{NotSaved, internal::saved_entities};

use super::{components::Components, values::Values};

/// The entities of a game that are compared: what a save would hold, and the nodes of its models.
pub(super) struct Scope {
    /// Parents come before their children.
    pub all: Vec<Entity>,
    pub members: EntityHashSet,
    pub saved: EntityHashSet,
}

impl Scope {
    pub fn of(world: &World) -> Self {
        let in_save = saved_entities(world);
        let saved: EntityHashSet = in_save.iter().copied().collect();
        let mut scope = Self {
            all: Vec::new(),
            members: EntityHashSet::new(),
            saved,
        };
        let parent = |&child: &Entity| world.get::<ChildOf>(child).map(ChildOf::parent);
        let is_top = |entity: &Entity| {
            let above = core::iter::successors(parent(entity), parent);
            !above
                .take(world.entities().len() as usize)
                .any(|e| scope.saved.contains(&e))
        };
        let (tops, others): (Vec<_>, Vec<_>) = in_save.into_iter().partition(is_top);
        for top in tops.into_iter().chain(others) {
            scope.add_tree(world, top);
        }
        scope
    }

    fn add_tree(&mut self, world: &World, top: Entity) {
        let mut waiting = vec![top];
        while let Some(entity) = waiting.pop() {
            if world.get::<NotSaved>(entity).is_none() && self.members.insert(entity) {
                self.all.push(entity);
                let children = world.get::<Children>(entity);
                waiting.extend(children.into_iter().flat_map(|all| all.iter().rev()));
            }
        }
    }
}

/// Adds to `values.pairs` the entities that came after the restore, whose ids say nothing.
///
/// Each gets one with the same name and parent: an equal one if there is any, so that the order of
/// storage makes no difference.
pub(super) fn pair_up(
    values: Values,
    ignored: &[TypeId],
    original: &Scope,
    restored: &Scope,
) -> EntityHashMap<Entity> {
    let place = |world: &World, scope: &Scope, entity| {
        let name = world.get::<Name>(entity).map(Name::to_string);
        let parent = world.get::<ChildOf>(entity).map(ChildOf::parent);
        (name, parent.filter(|parent| scope.members.contains(parent)))
    };
    let mut pairs = values.pairs.clone();
    let taken: EntityHashSet = pairs.values().copied().collect();
    let mut free = HashMap::<_, Vec<_>>::new();
    for &entity in restored.all.iter().filter(|&e| !taken.contains(e)) {
        (free
            .entry(place(values.restored, restored, entity))
            .or_default())
        .push(entity);
    }

    // Equal ones go first, so that one that differs takes no other's partner.
    for must_be_equal in [true, false] {
        for &entity in &original.all {
            let (name, parent) = place(values.original, original, entity);
            let parent = parent.map(|parent| pairs.get(&parent).copied());
            if pairs.contains_key(&entity) || parent == Some(None) {
                continue;
            }
            let Some(candidates) = free.get_mut(&(name, parent.flatten())) else {
                continue;
            };
            let values = Values {
                pairs: &pairs,
                ..values
            };
            let components = Components { values, ignored };
            let is_alike = |&other: &Entity| components.missing(entity, other).is_none();
            let is_equal =
                |other: &Entity| is_alike(other) && components.unequal(entity, *other).is_none();
            let mut found = candidates.iter().position(is_equal);
            if found.is_none() && !must_be_equal && !candidates.is_empty() {
                found = candidates.iter().position(is_alike).or(Some(0));
            }
            if let Some(at) = found {
                pairs.insert(entity, candidates.remove(at));
            }
        }
    }
    pairs
}
