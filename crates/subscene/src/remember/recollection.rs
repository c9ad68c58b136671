//! A copy of one section's memory, which the entering section uses up. The memory itself stays as
//! it is until the section is in, so that a failed load loses nothing.

use std::collections::{BTreeMap, HashMap};

use bevy_ecs::prelude::*;

use super::matching::Matcher;
use crate::{
    file::{SaveRules, Value},
    memory::{Difference, Identity, Joiner, MemoryId, SectionId, SubSceneMemories},
    record::Record,
    stable_id::StableId,
};

#[derive(Default)]
pub(super) struct Recollection {
    pub matcher: Matcher,
    pub is_forgotten: bool,
    /// By slot. Those that are left at the end fit no member.
    pub differences: BTreeMap<u32, Difference>,
    pub joiners: Vec<Joiner>,
    pub values: HashMap<StableId, Vec<Value>>,
    /// Sections that the source no longer has. Their joiners come back with this one.
    pub vanished: Vec<SectionId>,
    /// The labels of what cannot come back.
    pub dropped: Vec<String>,
}

impl Recollection {
    pub fn new(world: &mut World, subscene: Entity, section: SectionId) -> Self {
        let vanished = vanished_sections(world, subscene, section);
        let sections = || [section].into_iter().chain(vanished.iter().copied());
        let mut memories = world.resource_mut::<SubSceneMemories>();
        sections().for_each(|section| memories.end_visit(section));

        let memories = world.resource::<SubSceneMemories>();
        let registry = world.resource::<AppTypeRegistry>().read();
        let mut new = Self::default();
        for (id, memory) in sections().filter_map(|id| Some((id, memories.sections.get(&id)?))) {
            let differences = memory.changes.as_ref().map(|all| all.members.clone());
            let differences = differences.unwrap_or_default();
            if id == section {
                let renamed =
                    world
                        .resource::<SaveRules>()
                        .renamed
                        .iter()
                        .filter_map(|(old, &ty)| {
                            let now = registry.get_type_info(ty)?.type_path();
                            Some((Identity::type_hash(old), Identity::type_hash(now)))
                        });
                new.matcher = Matcher::new(&memory.roster, &differences, &renamed.collect());
                (new.is_forgotten, new.differences) = (memory.is_forgotten, differences);
            } else {
                new.dropped
                    .extend(differences.values().map(|it| it.identity.label()));
            }
            new.joiners.extend_from_slice(memory.joiners());
            for (member, values) in memories.values(id) {
                let copies = values.iter().filter_map(|value| value.duplicate(&registry));
                new.values.insert(member, copies.collect());
            }
        }
        new.vanished = vanished;
        new
    }
}

fn vanished_sections(world: &World, subscene: Entity, entering: SectionId) -> Vec<SectionId> {
    let Some(record) = Record::get(world, subscene).filter(|_| entering.section == 0) else {
        return Vec::new();
    };
    let memory = MemoryId {
        subscene: entering.subscene,
        source: entering.source,
    };
    let all = world.resource::<SubSceneMemories>().sections_of(memory);
    let has_vanished = |id: &SectionId| !record.load.sections.contains_key(&id.section);
    all.map(|(&id, _)| id).filter(has_vanished).collect()
}
