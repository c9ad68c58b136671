//! The order in which drafts enter, so that the hooks of each find those that it is linked to.

use std::collections::VecDeque;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_lifespan_core::internal::EntityDraft;

/// The order of `drafts`, in which each waits for those that its relationships name. `index` has
/// the place of each entity among them.
pub(crate) fn owners_first(
    world: &World,
    drafts: &[EntityDraft],
    index: &EntityHashMap<usize>,
) -> Vec<usize> {
    let count = drafts.len();
    let mut order = Vec::with_capacity(count);
    let mut is_placed = vec![false; count];
    let mut waiting = vec![Vec::new(); count];
    let mut next = VecDeque::new();
    // What is left after the first sweep waits in a cycle.
    for breaks_cycles in [false, true] {
        for first in 0..count {
            next.push_back(first);
            while let Some(at) = next.pop_front() {
                if is_placed[at] {
                    continue;
                }
                let mut related = (drafts[at].related(world)).filter_map(|it| index.get(&it));
                let awaited = related.find(|&&other| other != at && !is_placed[other]);
                if let Some(&awaited) = awaited.filter(|_| !(breaks_cycles && at == first)) {
                    waiting[awaited].push(at);
                } else {
                    is_placed[at] = true;
                    order.push(at);
                    next.extend(core::mem::take(&mut waiting[at]));
                }
            }
        }
    }
    order
}
