//! From checked content into the world.

use std::collections::btree_map::Entry::Occupied;

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{InitializeEntity, InitializeSubSceneEntity, internal::owned_by};

use super::{Loader, Record, missing, resources};
use crate::{
    content::{Entry, Section},
    error::LoadError,
    level::Level,
    membership::InSubScene,
    sections::SubSceneSections,
    settings::SubSceneSettings,
    subscene::SubScene,
};

/// How many entities may still enter in this frame.
struct Budget {
    left: usize,
    is_untouched: bool,
    is_spent: bool,
}

impl Budget {
    /// Once one section has had to wait, so do all behind it, or it might wait for ever.
    fn admits(&mut self, entities: usize) -> bool {
        self.is_spent |= !self.is_untouched && entities > self.left;
        if !self.is_spent {
            self.left = self.left.saturating_sub(entities);
            self.is_untouched &= entities == 0;
        }
        !self.is_spent
    }
}

impl Loader {
    /// Lets the waiting sections in, oldest request first, as far as the frame's budget goes.
    pub fn enter(&mut self, world: &mut World) {
        let mut budget = Budget {
            left: SubSceneSettings::of(world).entities_per_frame,
            is_untouched: true,
            is_spent: false,
        };
        for index in 0..self.busy.len() {
            self.on_record(world, self.busy[index], |loader, world, entity, record| {
                if let Err(error) = loader.enter_sections(world, entity, record, &mut budget) {
                    let source = world.get::<SubScene>(entity).map(|s| s.source.to_string());
                    loader.fail(
                        world,
                        entity,
                        record,
                        error.in_file(source.unwrap_or_default()),
                    );
                }
            });
        }
    }

    fn enter_sections(
        &self,
        world: &mut World,
        entity: Entity,
        record: &mut Record,
        budget: &mut Budget,
    ) -> Result<(), LoadError> {
        let can_enter = |world: &World, record: &Record| {
            !record.memory.emptying && self.is_wanted(world, entity)
        };
        for index in missing(world, entity).collect::<Vec<_>>() {
            let is_blocked =
                !can_enter(world, record) || record.memory.emptying_sections.contains(&index);
            let Some(content) = record.content.as_mut().filter(|_| !is_blocked) else {
                return Ok(());
            };
            let section = match content.sections.entry(index) {
                Occupied(section) if budget.admits(section.get().entities) => section.remove(),
                _ => return Ok(()),
            };
            // Section 0 is first, and brings them.
            let claims = core::mem::take(&mut content.resources);
            resources::check(world, entity, &claims, &[])?;
            let added = claims
                .iter()
                .filter(|claim| !resources::exists(world, claim.type_path));
            record
                .memory
                .resources
                .extend(added.map(|claim| claim.type_path.to_owned()));

            spawn_section(
                world,
                InSubScene::new(entity).in_section(index),
                section,
                record,
            )?;
            if let Some(mut sections) = world.get_mut::<SubSceneSections>(entity) {
                sections.set_loaded(index, true);
            }
        }
        let is_read = world
            .get::<SubSceneSections>(entity)
            .is_some_and(|all| all.is_loaded(0));
        if is_read && can_enter(world, record) {
            record.memory.loaded = true;
            record.memory.ever_loaded = true;
            record
                .content
                .take_if(|content| content.sections.is_empty());
        }
        Ok(())
    }
}

fn spawn_section(
    world: &mut World,
    membership: InSubScene,
    section: Section,
    record: &mut Record,
) -> Result<(), LoadError> {
    let mut entry = Entry {
        membership,
        anchors: &mut record.memory.anchors,
        spawned: Vec::with_capacity(section.entities),
    };
    let outcome = LoadError::catching(|| section.spawner.spawn(world, &mut entry));
    let mut members = entry.spawned;
    if let Err(error) = outcome {
        for &member in members.iter().rev() {
            let _ = world.try_despawn(member);
        }
        return Err(error);
    }
    adopt(world, membership, &mut members);
    if !record.memory.ready {
        record.awaited.add(world, members.into_iter());
    }
    Ok(())
}

/// Finishes the new members, and makes members of what they brought along, such as `children!`.
fn adopt(world: &mut World, membership: InSubScene, members: &mut Vec<Entity>) {
    let is_level = world.get::<Level>(membership.subscene).is_some();
    let mut owned = Vec::new();
    let mut next = 0;
    while let Some(&member) = members.get(next) {
        next += 1;
        let Ok(mut entity) = world.get_entity_mut(member) else {
            continue;
        };
        if !entity.contains::<InSubScene>() {
            entity.insert(membership);
        }
        let spawned = entity
            .get_mut()
            .map(|mut flag| *flag = InitializeEntity::DISABLED);
        let is_flagged = spawned.is_some() || entity.contains::<InitializeSubSceneEntity>();
        let flag = InitializeSubSceneEntity::default();
        let parent = ChildOf(membership.subscene);
        match (is_flagged, is_level && !entity.contains::<ChildOf>()) {
            (true, true) => _ = entity.insert((flag, parent)),
            (true, false) => _ = entity.insert(flag),
            (false, true) => _ = entity.insert(parent),
            (false, false) => {}
        }

        owned.extend(owned_by(world, member));
        owned.retain(|&entity| world.get::<InSubScene>(entity).is_none());
        for entity in owned.drain(..) {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                members.push(entity.insert(membership).id());
            }
        }
    }
}
