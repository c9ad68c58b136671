//! The ready event: after the members are initialized, inner subscenes first.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{Enableable, InitializeSubSceneEntity, internal::is_hidden};

use super::Loader;
use crate::{events::SubSceneReady, subscene::SubScene};

/// What a subscene waits for before it is ready.
#[derive(Default)]
pub(super) struct Awaited {
    members: Vec<Entity>,
    inner: Vec<Entity>,
}

impl Awaited {
    pub fn add(&mut self, world: &World, members: impl Iterator<Item = Entity>) {
        for member in members {
            self.members
                .extend(awaits_initializing(world, member).then_some(member));
            self.inner
                .extend(world.get::<SubScene>(member).map(|_| member));
        }
    }
}

/// A hidden member may wait for ever, so it does not count.
fn awaits_initializing(world: &World, member: Entity) -> bool {
    world.get_entity(member).is_ok_and(|member| {
        member
            .get::<InitializeSubSceneEntity>()
            .is_some_and(Enableable::is_enabled)
            && !is_hidden(world, member.archetype())
    })
}

/// Whether the subscene's present load has had its ready event.
pub fn is_ready(world: &World, subscene: Entity) -> bool {
    let record = Loader::get(world).and_then(|loader| loader.records.get(&subscene));
    record.is_some_and(|record| record.memory.ready)
}

impl Loader {
    pub fn announce_ready(&mut self, world: &World) {
        for entity in &self.busy {
            if let Some(record) = self.records.get_mut(entity) {
                // From the end, so that each member is looked at about once in all.
                let members = &mut record.awaited.members;
                while members
                    .pop_if(|&mut last| !awaits_initializing(world, last))
                    .is_some()
                {}
            }
        }
        // Each sweep frees the subscenes one level further out.
        loop {
            let newly: Vec<_> = self
                .busy
                .iter()
                .copied()
                .filter(|&e| self.has_become_ready(world, e))
                .collect();
            if newly.is_empty() {
                return;
            }
            for entity in newly {
                if let Some(record) = self.records.get_mut(&entity) {
                    record.memory.ready = true;
                    record.awaited = Awaited::default();
                }
                self.later(move |world| world.trigger(SubSceneReady { entity }));
            }
        }
    }

    fn has_become_ready(&self, world: &World, entity: Entity) -> bool {
        let is_settled = |inner: &Entity| {
            !self.is_wanted(world, *inner)
                || self.records.get(inner).is_some_and(|r| r.memory.ready)
        };
        self.records.get(&entity).is_some_and(|record| {
            record.memory.loaded
                && !record.memory.ready
                && record.awaited.members.is_empty()
                && record.awaited.inner.iter().all(is_settled)
                && self.is_wanted(world, entity)
        })
    }
}
