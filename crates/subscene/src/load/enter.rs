//! From checked content into the world.

use std::collections::btree_map::Entry::Occupied;

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{InitializeEntity, InitializeSubSceneEntity, internal::walk_down};

use super::{
    memory,
    read::{self, Fault},
    ready, resources, status, unload,
};
use crate::{
    content::{Entry, Place, Section},
    error::LoadError,
    membership::InSubScene,
    record::{HalfEntered, Record, Records},
    settings::SubSceneSettings,
    stage::{Stage, Transition},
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

/// Lets the waiting sections in, oldest request first, as far as the frame's budget goes.
pub(super) fn enter_waiting_sections(world: &mut World) {
    let mut budget = Budget {
        left: SubSceneSettings::of(world).entities_per_frame,
        is_untouched: true,
        is_spent: false,
    };
    // A turn is for one section that streams by distance, or with 0 for all the others.
    let turns = &mut Vec::from_iter(Records::of(world).busy.iter().map(|&entity| (entity, 0)));
    #[cfg(feature = "bevy_transform")]
    crate::streaming::nearest_first(world, turns);
    let mut served = bevy_ecs::entity::EntityIndexSet::new();
    for &(entity, turn) in &*turns {
        let had_turn = !budget.is_spent;
        let outcome = enter_sections(world, entity, turn, &mut budget);
        // After a failure too, since the sections that did enter must still be held back.
        #[cfg(feature = "bevy_world_serialization")]
        let outcome = outcome.and(super::models::advance(world, entity));
        if let Err(error) = outcome.map(|()| finish_if_entered(world, entity)) {
            let error = error.in_file(status::source_name(world, entity));
            read::fail(world, entity, Fault::OfSections, error);
            unload::advance(world, entity);
        }
        if had_turn && !budget.is_spent && Record::stage_of(world, entity).is_loaded() {
            served.insert(entity);
        }
        status::publish(world, entity);
    }
    if budget.is_spent {
        // One that is asked for more in each frame must not keep the others waiting.
        let busy = &mut Records::of(world).busy;
        busy.retain(|entity| !served.contains(entity));
        busy.extend(served);
    }
}

fn can_enter(world: &World, entity: Entity) -> bool {
    let stage = Record::stage_of(world, entity);
    (*stage == Stage::Entering || stage.is_loaded()) && status::is_wanted(world, entity)
}

fn turn_of(world: &World, subscene: Entity, section: u32) -> u32 {
    #[cfg(feature = "bevy_transform")]
    if crate::streaming::is_streamed_in(world, subscene, section) {
        return section;
    }
    let _ = (world, subscene, section);
    0
}

fn enter_sections(
    world: &mut World,
    entity: Entity,
    turn: u32,
    budget: &mut Budget,
) -> Result<(), LoadError> {
    for index in status::missing(world, entity).collect::<Vec<_>>() {
        // Asked again for each section, since the hooks of one can change what is wanted.
        if !can_enter(world, entity) {
            return Ok(());
        }
        let has_turn = index == 0 || turn_of(world, entity, index) == turn;
        if !has_turn || !status::is_section_wanted(world, entity, index) {
            continue;
        }
        let membership = InSubScene::new(entity).in_section(index);
        let joiners = memory::prepare(world, membership);
        let record = Record::get_mut(world, entity);
        let is_leaving = record.removal.sections.contains(&index);
        let Some(content) = record.load.content.as_mut().filter(|_| !is_leaving) else {
            return Ok(());
        };
        let section = match content.sections.entry(index) {
            Occupied(section) if budget.admits(section.get().entities + joiners) => {
                section.remove()
            }
            _ => return Ok(()),
        };
        let claims = match index {
            0 => core::mem::take(&mut content.resources),
            _ => Vec::new(),
        };
        resources::check(world, entity, &claims, &[])?;
        let mut added: Vec<_> = claims.iter().map(|claim| claim.type_path).collect();
        added.retain(|path| !resources::exists(world, path));
        enter_section(world, membership, section, added)?;
        #[cfg(feature = "bevy_transform")]
        crate::streaming::section_entered(world);
    }
    Ok(())
}

fn finish_if_entered(world: &mut World, entity: Entity) {
    let is_in = Record::get(world, entity).is_some_and(|Record { load, .. }| {
        load.sections.get(&0).is_some_and(|it| it.loaded) && load.model_waits.is_empty()
    });
    if is_in && can_enter(world, entity) && status::missing(world, entity).next().is_none() {
        Records::of(world).apply(entity, Transition::SectionsEntered);
        let content = &mut Record::get_mut(world, entity).load.content;
        content.take_if(|content| content.sections.is_empty());
    }
}

/// Puts a section into the world whole, or takes out again what had entered.
fn enter_section(
    world: &mut World,
    membership: InSubScene,
    section: Section,
    new_resources: Vec<&'static str>,
) -> Result<(), LoadError> {
    let subscene = membership.subscene;
    let place = Place {
        membership,
        #[cfg(feature = "bevy_transform")]
        placer: crate::placement::placer(world, subscene),
        #[cfg(not(feature = "bevy_transform"))]
        placer: None,
    };
    let mut anchors = Record::get_mut(world, subscene).load.anchors.clone();
    let mut intake = memory::intake(world, place);
    let mut entry = Entry {
        place,
        anchors: &mut anchors,
        spawned: Vec::with_capacity(section.entities),
        intake: &mut *intake,
    };
    let began_after = world.increment_change_tick();
    Records::of(world).half_entered = Some(HalfEntered {
        began_after,
        resources: new_resources.clone(),
    });
    let outcome = LoadError::catching(|| {
        section.spawner.spawn(world, &mut entry)?;
        adopt(world, place, &mut entry.spawned);
        let gone = entry.intake.finish(world, &entry.spawned);
        unload::discard(world, subscene, gone);
        Ok(())
    });
    let mut members = entry.spawned;
    members.extend(intake.joiners());
    let added = new_resources.into_iter().map(String::from);
    // An observer may have despawned the subscene, and some members with it. Those have not died.
    if outcome.is_err() || !world.entities().contains_spawned(subscene) {
        unload::discard(world, subscene, members);
        Record::get_mut(world, subscene).resources.extend(added);
        Records::of(world).half_entered = None;
        return outcome;
    }

    let dropped = intake.commit(world);
    memory::report_dropped(world, membership, dropped);
    let records = Records::of(world);
    records.half_entered = None;
    records.note_progress(subscene);
    let record = Record::get_mut(world, subscene);
    record.load.anchors = anchors;
    record.resources.extend(added);
    status::set_section_loaded(world, subscene, membership.section, true);
    ready::await_members(world, subscene, members);
    #[cfg(feature = "bevy_world_serialization")]
    super::models::await_section(world, membership);
    Ok(())
}

/// Makes members of what the new ones brought along, such as `children!`, and mends the flags that
/// their hooks have added.
fn adopt(world: &mut World, place: Place, members: &mut Vec<Entity>) {
    // A hook may have attached an entity that has a life of its own already.
    let section = world.resource::<Records>().half_entered.as_ref();
    let is_new = |member| {
        world.get::<InSubScene>(member).is_none()
            && section.is_some_and(|section| section.contains(world, member))
    };
    *members = Vec::from_iter(walk_down(world, members.iter().copied(), is_new));
    for &member in &*members {
        let Ok(mut entity) = world.get_entity_mut(member) else {
            continue;
        };
        let had_other_flag = (entity.get_mut::<InitializeEntity>())
            .map(|mut flag| flag.set_if_neq(InitializeEntity::DISABLED))
            .is_some();
        match entity.get_mut::<InitializeSubSceneEntity>() {
            Some(mut flag) => _ = flag.set_if_neq(InitializeSubSceneEntity::default()),
            None if had_other_flag => _ = entity.insert(InitializeSubSceneEntity::default()),
            None => {}
        }
        if entity.is_spawned() && !entity.contains::<InSubScene>() {
            entity.insert(place.membership);
            #[cfg(feature = "bevy_transform")]
            if entity.is_spawned() {
                crate::placement::place_inner_subscene(&mut entity, place.membership.subscene);
            }
        }
        let is_topmost = entity.is_spawned() && !entity.contains::<ChildOf>();
        if is_topmost && place.is_under_level(entity.world()) {
            entity.insert(ChildOf(place.membership.subscene));
        }
    }
}
