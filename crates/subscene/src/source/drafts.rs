//! Puts the entities of a code section into the world whole, each after those that it is linked to.

use core::ops::Range;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_lifespan_core::internal::EntityDraft;

use crate::{content::Entry, draft_order::owners_first};

pub(super) struct SectionDrafts<'a> {
    entities: &'a [Entity],
    drafts: Vec<EntityDraft>,
    /// For each entity, the edit that gave it its parent. Siblings are listed in that order.
    ranks: Vec<usize>,
    edits: usize,
}

impl<'a> SectionDrafts<'a> {
    pub fn new(entities: &'a [Entity]) -> Self {
        Self {
            entities,
            drafts: entities.iter().map(|_| EntityDraft::default()).collect(),
            ranks: vec![0; entities.len()],
            edits: 0,
        }
    }

    /// Has `edit` add to the drafts in `range`.
    pub fn edit(&mut self, range: Range<usize>, edit: impl FnOnce(&[Entity], &mut [EntityDraft])) {
        self.edits += 1;
        let parent = |drafts: &[EntityDraft]| drafts[range.start].get::<ChildOf>().cloned();
        let before = parent(&self.drafts);
        let (entities, drafts) = (
            &self.entities[range.clone()],
            &mut self.drafts[range.clone()],
        );
        edit(entities, drafts);
        if self.ranks[range.start] == 0 {
            self.ranks[range].fill(self.edits);
        } else if parent(&self.drafts) != before {
            self.ranks[range.start] = self.edits;
        }
    }

    pub fn insert(mut self, world: &mut World, entry: &mut Entry, keys: &[u64]) {
        let index: EntityHashMap<usize> = self.entities.iter().copied().zip(0..).collect();
        let order = owners_first(world, &self.drafts, &index);
        for &at in &order {
            let mut draft = core::mem::take(&mut self.drafts[at]);
            // An owner in section 0 may have died before this section streamed in.
            draft.drop_broken_links(world);
            entry.add(world, keys[at], self.entities[at], &mut draft);
        }
        entry.flush(world);

        // For each parent, the highest rank among its children, and whether they came in order.
        let mut parents = EntityHashMap::<(usize, bool)>::new();
        for at in order {
            if let Some(&ChildOf(parent)) = world.get(self.entities[at]) {
                let (highest, in_order) = parents.entry(parent).or_insert((0, true));
                *in_order &= *highest <= self.ranks[at];
                *highest = self.ranks[at].max(*highest);
            }
        }
        for (&parent, _) in parents.iter().filter(|(_, (_, in_order))| !in_order) {
            if let Some(mut children) = world.get_mut::<Children>(parent) {
                children.sort_by_key(|child| index.get(child).map_or(0, |&at| self.ranks[at]));
            }
        }
    }
}
