//! Copies the memories of subscenes into a save.

use std::collections::BTreeSet;

use bevy_ecs::{entity::EntityIndexSet, prelude::*};
use bevy_lifespan_core::internal::walk_up;
use bevy_reflect::TypeRegistry;

use super::columns::Columns;
use crate::{
    file::{FileEntity, Value},
    format::NotSaved,
    membership::outer_subscenes,
    memory::{Remembered, SavedMemories, SectionId, SubSceneMemories},
    record::{Record, Records},
    stable_id::{Serial, StableId, StableIds},
};

/// Appends the remembered values to `entities`, and returns the resource with all the rest.
/// `within` has the entities of a save of one subscene.
pub(super) fn extract(
    world: &World,
    registry: &TypeRegistry,
    within: Option<&[Entity]>,
    columns: &mut Columns,
    entities: &mut Vec<FileEntity>,
) -> Option<Value> {
    let memories = world.get_resource::<SubSceneMemories>()?;
    let serial = world.get_resource::<StableIds>()?.serial;
    let sections = match within {
        Some(all) => memories.family(all.iter().filter_map(|&it| StableId::of(world, it))),
        None => {
            let unsaved = BTreeSet::from_iter(memories.family(unsaved_memories(world)));
            let all = memories.sections.keys().copied();
            all.filter(|it| !unsaved.contains(it)).collect()
        }
    };
    if sections.is_empty() && (within.is_some() || serial == Serial::default()) {
        return None;
    }
    let mut owners = EntityIndexSet::new();
    for &section in &sections {
        for (member, remembered) in memories.values(section) {
            let mut values = Vec::from_iter(columns.own_value(Remembered::Values(section, member)));
            for mut value in remembered.iter().filter_map(|it| it.written(registry)) {
                owners.extend(value.owner());
                value.facts = columns.list_type(&value.facts);
                values.push(value);
            }
            entities.push(FileEntity::new(key_of(section, member), values));
        }
    }
    for owner in owners {
        let marker = columns.own_value(Remembered::Owner(StableId::of_token(owner)));
        entities.push(FileEntity::new(owner, Vec::from_iter(marker)));
    }
    let with_memory = |section| (section, memories.sections[&section].clone());
    let sections = sections.into_iter().map(with_memory).collect();
    columns.own_value(SavedMemories { serial, sections })
}

/// The ids of the subscenes that remember, and that `NotSaved` keeps out of saves and restores.
pub(crate) fn unsaved_memories(world: &World) -> BTreeSet<StableId> {
    let records = &world.resource::<Records>().all;
    let is_unsaved = |subscene: Entity| {
        let around = outer_subscenes(world, subscene).take(records.len());
        let above = walk_up(world, [subscene].into_iter().chain(around), |_| true);
        above.iter().any(|&it| world.get::<NotSaved>(it).is_some())
    };
    let id = |(&subscene, record): (&Entity, &Record)| {
        let memory = record.memory.as_ref().filter(|_| is_unsaved(subscene))?;
        Some(memory.id.subscene)
    };
    records.iter().filter_map(id).collect()
}

/// Not the member's token, so that the links of different sections cannot form a cycle.
fn key_of(section: SectionId, member: StableId) -> Entity {
    StableId::derive([section.member(0).0, member.0]).token()
}
