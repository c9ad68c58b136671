//! What subscenes remember while they are unloaded.

mod identity;
mod saved;
mod section;

use core::{any::TypeId, ops::RangeInclusive};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use bevy_ecs::{entity::EntityHashSet, prelude::*};

pub(crate) use self::{
    identity::{Identity, Mark},
    saved::{Remembered, SavedMemories},
    section::{
        Baseline, Changes, Difference, Joiner, MemoryId, Order, SectionId, SectionMemory, Visit,
    },
};
use crate::{
    file::{ComponentFacts, Value},
    stable_id::StableId,
};

/// What the subscenes with [`SubScene::remember`](crate::SubScene::remember) have kept.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// let camp = SceneSource::code(|scene| {
///     scene.spawn((StableName::new("chief"), Lifecycle::default()));
///     Ok(())
/// });
/// let camp = game.world_mut().spawn(SubScene::new(camp).remember()).id();
/// game.load(camp).unwrap();
/// let chief = StableRef::named("chief").resolve(game.world()).unwrap();
/// game.world_mut().entity_mut(chief).destroy();
/// game.step().unload(camp);
///
/// let mut memories = game.world_mut().resource_mut::<SubSceneMemories>();
/// assert!(memories.size_in_bytes() > 0);
/// memories.clear(); // A new game.
/// game.load(camp).unwrap();
/// assert!(StableRef::named("chief").resolve(game.world()).is_some());
/// ```
#[derive(Resource, Default)]
pub struct SubSceneMemories {
    pub(crate) sections: BTreeMap<SectionId, SectionMemory>,
    /// Of changed members and of joiners. They hold tokens in place of entities.
    values: BTreeMap<(SectionId, StableId), Vec<Value>>,
    /// The entities that are still in the world, though their unload has been remembered.
    pub(crate) captured_early: EntityHashSet,
    /// One for all values of a type and a form.
    facts: HashMap<(TypeId, bool), Arc<ComponentFacts>>,
}

impl core::fmt::Debug for SubSceneMemories {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("SubSceneMemories")
            .field("sections", &self.sections.len())
            .finish_non_exhaustive()
    }
}

impl SubSceneMemories {
    /// About how much memory it takes, without what the remembered components own on the heap.
    ///
    /// It walks through all that is remembered, so do not ask in each frame.
    pub fn size_in_bytes(&self) -> usize {
        let sections = (self.sections.iter())
            .map(|(id, memory)| size_of_val(id) + size_of_val(memory) + memory.heap_bytes());
        let of_value = |value: &Value| size_of_val(value) + size_of_val(&*value.data);
        let values = self.values.iter().map(|(key, all)| {
            size_of_val(key) + size_of_val(all) + all.iter().map(of_value).sum::<usize>()
        });
        sections.chain(values).sum()
    }

    /// Forgets everything, as for a new game. What is loaded stays as it is, and is forgotten when
    /// it unloads. [`forget_subscene`](crate::SubSceneExt::forget_subscene) is for one subscene.
    pub fn clear(&mut self) {
        self.sections.retain(|_, memory| memory.visit().is_some());
        self.forget(Vec::from_iter(self.sections.keys().copied()));
        self.values.clear();
    }

    /// Keeps the rosters, so that a `StableRef` still finds the member that it named.
    pub(crate) fn forget(&mut self, sections: Vec<SectionId>) {
        for section in sections {
            self.drop_values(section);
            if let Some(memory) = self.sections.get_mut(&section) {
                let visit = memory.visit().map(|_| Visit::default());
                memory.is_forgotten = true;
                memory.changes = visit.is_some().then(|| {
                    Box::new(Changes {
                        visit,
                        ..Changes::default()
                    })
                });
            }
        }
    }

    pub(crate) fn remove(&mut self, sections: Vec<SectionId>) {
        for section in sections {
            self.drop_values(section);
            self.sections.remove(&section);
        }
    }

    pub(crate) fn sections_of(
        &self,
        memory: MemoryId,
    ) -> impl Iterator<Item = (&SectionId, &SectionMemory)> {
        (self.sections).range(memory.section(0)..=memory.section(u32::MAX))
    }

    /// The sections of these subscenes, and of those inside them at any depth.
    pub(crate) fn family(&self, subscenes: impl IntoIterator<Item = StableId>) -> Vec<SectionId> {
        let mut open = Vec::from_iter(subscenes);
        let mut found = BTreeSet::new();
        while let Some(subscene) = open.pop() {
            let [first, last] = [0, u32::MAX].map(|source| MemoryId { subscene, source });
            for (&id, memory) in self
                .sections
                .range(first.section(0)..=last.section(u32::MAX))
            {
                if found.insert(id) {
                    open.extend(memory.ids(id));
                }
            }
        }
        found.into_iter().collect()
    }

    pub(crate) fn end_visit(&mut self, section: SectionId) {
        if let Some(memory) = self.sections.get_mut(&section) {
            memory.end_visit();
        }
    }

    pub(crate) fn values(&self, section: SectionId) -> impl Iterator<Item = (StableId, &[Value])> {
        let all = self.values.range(all_members(section));
        all.map(|(&(_, member), values)| (member, values.as_slice()))
    }

    pub(crate) fn set_values(&mut self, section: SectionId, member: StableId, mut all: Vec<Value>) {
        for Value { facts, .. } in &mut all {
            let shared = self.facts.entry((facts.id, facts.is_stored()));
            *facts = shared.or_insert_with(|| facts.clone()).clone();
        }
        all.shrink_to_fit();
        match all.is_empty() {
            true => self.values.remove(&(section, member)),
            false => self.values.insert((section, member), all),
        };
    }

    pub(crate) fn drop_values(&mut self, section: SectionId) {
        (self.values.extract_if(all_members(section), |_, _| true)).for_each(drop);
    }
}

fn all_members(section: SectionId) -> RangeInclusive<(SectionId, StableId)> {
    (section, StableId(0))..=(section, StableId(u64::MAX))
}
