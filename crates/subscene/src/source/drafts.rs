//! Puts the entities of a code section into the world whole, each after those that it is linked to.

use core::ops::Range;
use std::collections::VecDeque;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_lifespan_core::internal::EntityDraft;

use crate::content::Place;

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

    pub fn insert(mut self, world: &mut World, place: Place) {
        let index: EntityHashMap<usize> = self.entities.iter().copied().zip(0..).collect();
        // For each parent, the highest rank among its children, and whether they came in order.
        let mut parents = EntityHashMap::<(usize, bool)>::new();
        for at in self.order(world, &index) {
            let draft = &mut self.drafts[at];
            // An owner in section 0 may have died before this section streamed in.
            draft.drop_broken_links(world);
            place.complete(world, draft);
            if let Some(&ChildOf(parent)) = draft.get() {
                let (highest, in_order) = parents.entry(parent).or_insert((0, true));
                *in_order &= *highest <= self.ranks[at];
                *highest = self.ranks[at].max(*highest);
            }
            core::mem::take(draft).insert(world, self.entities[at]);
        }
        for (&parent, _) in parents.iter().filter(|(_, (_, in_order))| !in_order) {
            if let Some(mut children) = world.get_mut::<Children>(parent) {
                children.sort_by_key(|child| index.get(child).map_or(0, |&at| self.ranks[at]));
            }
        }
    }

    /// The order of the source, in which an entity waits for those that its relationships name.
    fn order(&self, world: &World, index: &EntityHashMap<usize>) -> Vec<usize> {
        let count = self.entities.len();
        let mut order = Vec::with_capacity(count);
        let mut is_placed = vec![false; count];
        let mut waiting = EntityHashMap::<Vec<usize>>::new();
        let mut next = VecDeque::new();
        // What is left after the first sweep waits in a cycle.
        for breaks_cycles in [false, true] {
            for first in 0..count {
                next.push_back(first);
                while let Some(at) = next.pop_front() {
                    if is_placed[at] {
                        continue;
                    }
                    let is_awaited =
                        |it: &Entity| index.get(it).is_some_and(|&it| it != at && !is_placed[it]);
                    let awaited = self.drafts[at].related(world).find(is_awaited);
                    if let Some(awaited) = awaited.filter(|_| !(breaks_cycles && at == first)) {
                        waiting.entry(awaited).or_default().push(at);
                    } else {
                        is_placed[at] = true;
                        order.push(at);
                        next.extend(waiting.remove(&self.entities[at]).into_iter().flatten());
                    }
                }
            }
        }
        order
    }
}
