//! Restored members whose subscene is gone: it had died before them, or an observer despawned it
//! while the save entered. Unless they are captured, they would be remembered as dead.

use std::collections::HashSet;

use bevy_ecs::prelude::*;

use crate::{
    membership::InSubScene,
    memory::{MemoryId, SectionId, SubSceneMemories},
    record::{Record, Remembering},
    stable_id::StableId,
};

/// Has the unload of such members capture them. `saved` has the ids of the save's entities.
pub(super) fn reconnect(world: &mut World, sections: Vec<SectionId>, saved: &HashSet<StableId>) {
    for section in sections {
        if section.subscene.entity(world).is_none() {
            reconnect_section(world, section, saved);
        }
    }
}

fn reconnect_section(world: &mut World, section: SectionId, saved: &HashSet<StableId>) {
    world.resource_scope(|world, mut memories: Mut<SubSceneMemories>| {
        let memory = memories.sections.get_mut(&section);
        let visit = memory.and_then(|it| it.changes.as_mut()?.visit.as_mut());
        for (&slot, baseline) in visit.into_iter().flat_map(|it| &mut it.members) {
            let id = section.member(slot);
            if baseline.has_unloaded || !saved.contains(&id) {
                continue;
            }
            let Some(member) = id.entity(world) else {
                // It went with its subscene, and comes back as the source has it.
                baseline.has_unloaded = true;
                continue;
            };
            if let Some(&InSubScene { subscene, .. }) = world.get(member)
                && !world.entities().contains_spawned(subscene)
            {
                Record::get_mut(world, subscene).memory = Some(Remembering::new(MemoryId {
                    subscene: section.subscene,
                    source: section.source,
                }));
            }
        }
    });
}
