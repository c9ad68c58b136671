//! Takes persistent entities out of harm's way.

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_lifespan_core::{LinkedTo, internal::owned_with_links};

use super::Loader;
use crate::{
    level::{self, Persistent},
    membership::InSubScene,
};

impl Loader {
    /// Frees the persistent entities, with their subtrees, from the entities that are `going`.
    /// Returns whether any of those stays after all.
    pub(super) fn rescue_persistent(&mut self, world: &mut World, going: &[Entity]) -> bool {
        if self.persistent.iter(world).next().is_none() {
            return false;
        }
        let mut exposed = Exposed::default();
        let (mut open, staying): (Vec<_>, Vec<_>) = going
            .iter()
            .partition(|&&member| exposed.contains(world, member));
        let mut doomed: EntityHashSet = open.iter().copied().collect();
        let mut cuts = Vec::new();
        while let Some(owner) = open.pop() {
            for (member, link) in owned_with_links(world, owner) {
                if !exposed.contains(world, member) {
                    cuts.push((member, link));
                } else if doomed.insert(member) {
                    open.push(member);
                }
            }
        }

        for (member, link) in cuts {
            if Some(link) == world.component_id::<ChildOf>() {
                level::move_under_root(world, member);
            } else if let Ok(mut member) = world.get_entity_mut(member) {
                member.remove_by_id(link);
            }
        }
        for &member in &staying {
            if let Ok(mut member) = world.get_entity_mut(member) {
                member.remove::<InSubScene>();
            }
        }
        !staying.is_empty()
    }
}

/// The entities that have nothing persistent above them, as far as they have been asked about.
#[derive(Default)]
struct Exposed {
    known: EntityHashSet,
    climb: Vec<Entity>,
}

impl Exposed {
    fn contains(&mut self, world: &World, entity: Entity) -> bool {
        self.climb.clear();
        self.climb
            .extend(self.known.insert(entity).then_some(entity));
        let mut next = 0;
        while let Some(&entity) = self.climb.get(next) {
            next += 1;
            if world.get::<Persistent>(entity).is_some() {
                for entity in &self.climb {
                    self.known.remove(entity);
                }
                return false;
            }
            let owners = [
                world.get(entity).map(ChildOf::parent),
                world.get::<LinkedTo>(entity).map(|link| link.0),
            ];
            self.climb.extend(
                owners
                    .into_iter()
                    .flatten()
                    .filter(|&e| self.known.insert(e)),
            );
        }
        true
    }
}
