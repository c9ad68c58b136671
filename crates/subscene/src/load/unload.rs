//! Out of the world, through the destroy group.

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_lifespan_core::{
    DestroyEntity, DestroyReason, Enableable, Ghost, WorldRole,
    internal::{DestroyRequests, ForcedDestroy, ShuttingDown},
};

use super::{Loader, Record, resources};
use crate::{
    format::SubSceneMemory,
    level::Level,
    membership::{InSubScene, Memberships, outer_subscenes},
    sections::SubSceneSections,
    subscene::LoadSubScene,
};

pub(super) fn is_dying(world: &World, entity: Entity) -> bool {
    world
        .get::<DestroyEntity>(entity)
        .is_some_and(Enableable::is_enabled)
        && !is_ghost(world, entity)
}

fn is_ghost(world: &World, entity: Entity) -> bool {
    world.get_resource() == Some(&WorldRole::Client) && world.get::<Ghost>(entity).is_some()
}

impl Record {
    /// Counts the subscene as not loaded from here on. Its members go in the next destroy step.
    pub(super) fn begin_emptying(&mut self, world: &mut World, entity: Entity) {
        let emptying = self.memory.emptying
            || self.memory.loaded
            || !self.memory.resources.is_empty()
            || world
                .resource::<Memberships>()
                .sections(entity)
                .next()
                .is_some();
        self.memory = SubSceneMemory {
            emptying,
            ever_loaded: self.memory.ever_loaded,
            resources: core::mem::take(&mut self.memory.resources),
            ..SubSceneMemory::default()
        };
        self.awaited = Default::default();
        self.source = None;
        if let Some(mut sections) = world.get_mut::<SubSceneSections>(entity)
            && !sections.known.is_empty()
        {
            sections.known.clear();
        }
    }
}

impl Loader {
    /// DestroyRequests the members that must go, and finishes an unload whose members are gone.
    pub(super) fn unload(&mut self, world: &mut World, entity: Entity, record: &mut Record) {
        let released = release_sections(world, entity);
        let sections = world.resource::<Memberships>().sections(entity);
        let goes = |section: &u32| {
            record.memory.emptying
                || record.memory.emptying_sections.contains(section)
                || released.contains(section)
        };
        // Section 0 is last in the pass.
        let mut going: Vec<_> = sections.rev().filter(goes).collect();
        if is_dying(world, entity) {
            self.rescue_persistent(world, &[entity]);
        }
        let mut members = Vec::new();
        going.retain(|&section| {
            let before = members.len();
            let of = InSubScene::new(entity).in_section(section);
            Memberships::call_roll(world, of, &mut members);
            members.len() > before
        });
        if !going.is_empty() {
            self.sentence_members(world, entity, members);
        } else if core::mem::take(&mut record.memory.emptying) {
            for type_path in record.memory.resources.drain(..) {
                resources::remove(world, &type_path);
            }
        }
        if !record.memory.emptying && record.content.is_none() && !record.memory.loaded {
            record.assets = Default::default();
        }
        record.memory.emptying_sections = going;
        if world.contains_resource::<ShuttingDown>() && world.get::<Level>(entity).is_some() {
            sentence(world, entity, [entity]);
        }
    }

    /// Unloads a level that has been replaced, and removes its entity.
    pub(super) fn end_level(&mut self, world: &mut World, level: Entity) {
        if let Some(mut load) = world.get_mut::<LoadSubScene>(level) {
            load.disable();
        }
        self.busy.insert(level);
        self.on_record(world, level, Self::step);
        self.rescue_persistent(world, &[level]);
        sentence(world, level, [level]);
    }

    fn sentence_members(&mut self, world: &mut World, subscene: Entity, mut going: Vec<Entity>) {
        // The subscenes among them go in the same pass, their members first.
        let mut outer = EntityHashSet::from([subscene]);
        let mut groups = vec![going.len()];
        let mut next = 0;
        while let Some(&member) = going.get(next) {
            next += 1;
            if self.records.contains_key(&member) && outer.insert(member) {
                let before = going.len();
                going.extend(Memberships::all_members(world, member));
                groups.push(going.len() - before);
            }
        }
        let some_left = !world.contains_resource::<ShuttingDown>()
            && (self.rescue_persistent(world, &going) | release_ghosts(world, &going));

        // The members of a rescued subscene have left with it.
        let is_still_in = |world: &World, member| {
            outer_subscenes(world, member)
                .take(outer.len())
                .any(|outer| outer == subscene)
        };
        for len in groups.into_iter().rev() {
            let mut group = going.split_off(going.len() - len);
            if some_left {
                group.retain(|&member| is_still_in(world, member));
            }
            sentence(world, subscene, group);
        }
    }
}

/// A ghost is the server's to end, so it only leaves the subscene. Returns whether any did.
fn release_ghosts(world: &mut World, going: &[Entity]) -> bool {
    let mut any = false;
    if world.get_resource() == Some(&WorldRole::Client) {
        for &member in going {
            if is_ghost(world, member) {
                world.entity_mut(member).remove::<InSubScene>();
                any = true;
            }
        }
    }
    any
}

/// Counts the released sections as unloaded, and returns them.
fn release_sections(world: &mut World, subscene: Entity) -> Vec<u32> {
    let Some(mut sections) = world.get_mut::<SubSceneSections>(subscene) else {
        return Vec::new();
    };
    let requests = sections.requests.keys().copied();
    let released: Vec<_> = requests
        .filter(|&section| sections.is_released(section))
        .collect();
    for &section in &released {
        if sections.is_loaded(section) {
            sections.set_loaded(section, false);
        }
    }
    released
}

pub(crate) fn sentence(world: &mut World, origin: Entity, all: impl IntoIterator<Item = Entity>) {
    let reason = if world.contains_resource::<ShuttingDown>() {
        DestroyReason::Shutdown
    } else {
        DestroyReason::SceneUnload
    };
    let sentences = all
        .into_iter()
        .map(|entity| ForcedDestroy::new(entity, reason, origin));
    world
        .get_resource_or_init::<DestroyRequests>()
        .extend(sentences);
}
