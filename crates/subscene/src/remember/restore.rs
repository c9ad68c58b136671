//! Takes the memories out of a save, and puts them in place of the game's.

use core::any::TypeId;
use std::collections::{BTreeSet, HashMap, HashSet};

use bevy_ecs::prelude::*;

use super::orphans;
use crate::{
    file::{FileEntity, FileSection, Value},
    memory::{Remembered, SavedMemories, SectionId, SubSceneMemories},
    record::Records,
    save::unsaved_memories,
    stable_id::{StableId, StableIds},
};

/// Deeper than subscenes can nest, so that no file can make the renaming recurse without end.
const DEEPEST: usize = 256;

pub(crate) struct RestoredMemories {
    saved: SavedMemories,
    values: Vec<(SectionId, StableId, Vec<Value>)>,
    /// The ids of the entities in the save.
    ids: HashSet<StableId>,
    /// The subscene that is restored, and its id from here on.
    target: Option<Option<StableId>>,
}

impl RestoredMemories {
    /// `target` is the subscene that is restored, with its key in the save.
    pub fn take(
        world: &mut World,
        save: &mut FileSection,
        target: Option<(Entity, Entity)>,
    ) -> Self {
        let is_memories = |value: &mut Value| value.facts.id == TypeId::of::<SavedMemories>();
        let saved = save.resources.extract_if(.., is_memories).last();
        let saved = saved.and_then(|value| value.data.try_take().ok());
        let with_values = |mut entity: FileEntity| {
            let &Remembered::Values(section, id) = entity.get()? else {
                return None;
            };
            (entity.values).retain(|value| value.facts.id != TypeId::of::<Remembered>());
            Some((section, id, entity.values))
        };
        let entities = save.take_entities(|entity| entity.get::<Remembered>().is_some());
        let mut restored = Self {
            saved: saved.unwrap_or_default(),
            values: entities.into_iter().filter_map(with_values).collect(),
            ids: HashSet::new(),
            target: None,
        };
        let serial = &mut world.resource_mut::<StableIds>().serial;
        *serial = restored.saved.serial.max(*serial);
        if let Some((target, key)) = target {
            let subject = save.entities.iter().find(|entity| entity.key == key);
            let saved = subject.and_then(FileEntity::get::<StableId>).copied();
            // A copy of a subscene that is still there must not share its ids.
            let id = StableId::of(world, target).or(saved.map(|id| match id.entity(world) {
                Some(_) => StableIds::next(world, None).single_use(),
                None => id,
            }));
            if let Some((old, new)) = saved.zip(id).filter(|(old, new)| old != new) {
                restored.rename(save, old, new);
            }
            restored.target = Some(id);
        }
        restored.ids = ids_in(save);
        restored
    }

    /// Gives the saved subscene the id `new`, and all in it the ids that follow from that.
    fn rename(&mut self, save: &mut FileSection, old: StableId, new: StableId) {
        let mut renaming = Renaming {
            old,
            new,
            slots: HashMap::new(),
            own: ids_in(save),
        };
        for (section, memory) in &self.saved.sections {
            let slots = (0..memory.roster.len() as u32)
                .map(|slot| (section.member(slot), (*section, slot)));
            renaming.slots.extend(slots);
            renaming
                .own
                .extend(memory.joiners().iter().map(|joiner| joiner.id));
        }
        let rename = |id: &mut StableId| *id = renaming.get(*id, DEEPEST);
        save.entities
            .iter_mut()
            .filter_map(FileEntity::get_mut)
            .for_each(rename);
        for (section, memory) in &mut self.saved.sections {
            rename(&mut section.subscene);
            if let Some(changes) = &mut memory.changes {
                changes
                    .joiners
                    .iter_mut()
                    .for_each(|joiner| rename(&mut joiner.id));
                let of_members = changes.members.values_mut().flat_map(|it| &mut it.orders);
                let orders =
                    of_members.chain(changes.joiners.iter_mut().flat_map(|it| &mut it.orders));
                orders.flat_map(|order| &mut order.members).for_each(rename);
            }
        }
        for (section, id, values) in &mut self.values {
            rename(&mut section.subscene);
            rename(id);
            for value in values {
                value.map_entities(|token| {
                    match renaming.get(StableId::of_token(token), DEEPEST) {
                        id if id == StableId::of_token(token) => token,
                        id => id.token(),
                    }
                });
            }
        }
    }

    /// Call it once the save is in the world, and before its subscenes are taken up.
    pub fn put_in_place(self, world: &mut World) {
        let staying = match self.target {
            Some(_) => Vec::new(),
            None => release_all_but_unsaved(world),
        };
        let mut memories = world.resource_mut::<SubSceneMemories>();
        let kept = BTreeSet::from_iter(memories.family(staying));
        let replaced = match self.target {
            Some(id) => {
                let saved = self
                    .saved
                    .sections
                    .iter()
                    .map(|(section, _)| section.subscene);
                memories.family(saved.chain(id))
            }
            None => (memories.sections.keys().copied())
                .filter(|it| !kept.contains(it))
                .collect(),
        };
        memories.remove(replaced);
        let mut sections = self.saved.sections;
        sections.retain(|(section, _)| !kept.contains(section));
        let visited = sections.iter().filter(|(_, it)| it.visit().is_some());
        let visited = visited.map(|&(section, _)| section).collect();
        memories.sections.extend(sections);
        for (section, id, values) in self.values {
            if !kept.contains(&section) && memories.sections.contains_key(&section) {
                memories.set_values(section, id, values);
            }
        }
        orphans::reconnect(world, visited, &self.ids);
    }
}

fn ids_in(save: &FileSection) -> HashSet<StableId> {
    let ids = save.entities.iter().filter_map(FileEntity::get);
    ids.copied().collect()
}

/// Keeps what is left of the old game from writing into the restored memories. Returns the ids of
/// the subscenes that a restore leaves in place.
fn release_all_but_unsaved(world: &mut World) -> Vec<StableId> {
    let staying = unsaved_memories(world);
    for record in Records::of(world).all.values_mut() {
        (record.memory).take_if(|memory| !staying.contains(&memory.id.subscene));
    }
    staying.into_iter().collect()
}

struct Renaming {
    old: StableId,
    new: StableId,
    slots: HashMap<StableId, (SectionId, u32)>,
    /// The other ids in the save. The rest are of entities outside it.
    own: HashSet<StableId>,
}

impl Renaming {
    fn get(&self, id: StableId, depth: usize) -> StableId {
        match self.slots.get(&id) {
            _ if id == self.old => self.new,
            Some(&(section, slot)) if depth > 0 => {
                let subscene = self.get(section.subscene, depth - 1);
                SectionId {
                    subscene,
                    ..section
                }
                .member(slot)
            }
            _ if self.own.contains(&id) => StableId::derive([self.new.0, id.0]),
            _ => id,
        }
    }
}
