//! Takes persistent entities out of harm's way.

use bevy_ecs::{
    entity::{EntityHashSet, EntityIndexSet},
    prelude::*,
};
use bevy_lifespan_core::{LinkedTo, internal::owned_by};

use super::Loader;
use crate::{level, membership::InSubScene};

impl Loader {
    /// Frees the persistent entities, and all that they own, from the entities that are `going`.
    pub(super) fn rescue_persistent(&mut self, world: &mut World, going: &[Entity]) {
        let mut kept: EntityIndexSet = self.persistent.iter(world).collect();
        if kept.is_empty() {
            return;
        }
        let mut next = 0;
        while let Some(&owner) = kept.get_index(next) {
            next += 1;
            kept.extend(owned_by(world, owner));
        }

        let going: EntityHashSet = going.iter().copied().collect();
        let would_die = |world: &World, owner: Entity| {
            let mut seen = EntityHashSet::new();
            let mut open = vec![owner];
            while let Some(entity) = open.pop() {
                if !kept.contains(&entity) && seen.insert(entity) {
                    if going.contains(&entity) {
                        return true;
                    }
                    open.extend(owners(world, entity).into_iter().flatten());
                }
            }
            false
        };
        for &entity in &kept {
            let [parent_dies, owner_dies] =
                owners(world, entity).map(|owner| owner.is_some_and(|e| would_die(world, e)));
            if parent_dies {
                level::move_under_root(world, entity);
            }
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                if owner_dies {
                    entity.remove::<LinkedTo>();
                }
                if going.contains(&entity.id()) {
                    entity.remove::<InSubScene>();
                }
            }
        }
    }
}

fn owners(world: &World, entity: Entity) -> [Option<Entity>; 2] {
    [
        world.get(entity).map(ChildOf::parent),
        world.get::<LinkedTo>(entity).map(|link| link.0),
    ]
}
