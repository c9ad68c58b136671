//! Where a load meets the memory of its subscene.

use bevy_ecs::prelude::*;

use super::outbox;
pub(super) use crate::remember::{
    before_leftovers_go, forget_despawned, has_pending_kill, sections_emptied, subscene_ended,
};
use crate::{
    content::{Intake, Place},
    events::ChangesDropped,
    membership::InSubScene,
    record::Record,
    remember,
    subscene::SubScene,
};

/// Call it before a section enters. Returns how many entities come with it beside its source's.
pub(super) fn prepare(world: &mut World, of: InSubScene) -> usize {
    if of.section == 0 {
        remember::choose_memory(world, of.subscene);
    }
    remember::joiners(world, of)
}

/// A subscene that has never entered can have members too, which it remembers as joiners.
pub(super) fn prepare_unload(world: &mut World, subscene: Entity) {
    if Record::get(world, subscene).is_some_and(|it| it.memory.is_none() && !it.ever_loaded) {
        remember::choose_memory(world, subscene);
    }
}

pub(super) fn intake(world: &World, place: Place) -> Box<dyn Intake> {
    remember::intake(world, place).unwrap_or_else(|| Box::new(place))
}

pub(super) fn report_dropped(world: &mut World, of: InSubScene, members: Vec<String>) {
    if members.is_empty() {
        return;
    }
    let (entity, section) = (of.subscene, of.section);
    let source = world
        .get::<SubScene>(entity)
        .map(|it| it.source.to_string());
    log::warn!(
        "section {section} of {} no longer has these members, so what was remembered of them is \
         dropped: {members:?}",
        source.unwrap_or_default()
    );
    if let Some(memory) = &mut Record::get_mut(world, entity).memory {
        memory.dropped.extend_from_slice(&members);
    }
    outbox::post(world, move |world| {
        world.trigger(ChangesDropped {
            entity,
            section,
            members,
        });
    });
}
