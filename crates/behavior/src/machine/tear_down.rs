//! Stop, disabled, detached and destroyed.

use bevy_ecs::prelude::*;
use bevy_platform::collections::{HashMap, HashSet};

use super::{
    resolve::{Resolver, Search},
    rules::{Rules, bound_behaviors, is_unmet},
    state::Machine,
};
use crate::{
    behavior::{Step, Tier},
    binding::{Link, Slot},
    element::Element,
    hierarchy::sort_and_dedup,
    interests::Interests,
};

/// What is torn down in one pass.
#[derive(Default)]
struct TeardownPlan {
    /// They detach because a required binding goes.
    lost: Vec<Element>,
    /// They were asked to detach, or are destroyed.
    leaving: Vec<Element>,
    switched_off: Vec<Element>,
    known: HashSet<Element>,
}

impl Machine {
    pub(super) fn tear_down(&mut self, world: &mut World, search: Search) {
        let mut plan = TeardownPlan::default();
        while self.gather(world) || !self.to_tear_down.is_empty() {
            self.extend_plan(world, search, &mut plan);
        }
        for layer in dependants_first(world, &plan.lost) {
            self.run_teardown(world, &layer, &[]);
        }
        self.run_teardown(world, &plan.leaving, &plan.switched_off);
    }

    fn extend_plan(&mut self, world: &mut World, search: Search, plan: &mut TeardownPlan) {
        let mut entities = core::mem::take(&mut self.to_tear_down);
        sort_and_dedup(&mut entities);
        let mut resolver = Resolver::new(world, &mut self.caches);
        let (mut relinked, mut active) = (Vec::new(), Vec::new());
        let first_lost = plan.lost.len();
        'elements: for (element, status) in entities.iter().flat_map(|&e| Element::all_of(world, e))
        {
            if status.is_leaving() {
                if plan.known.insert(element) {
                    plan.leaving.push(element);
                }
            } else if status.has_attachment() || !status.wants_attachment() {
                // One that stays detached follows its targets too, for the sake of `destroyed`.
                let first_link = relinked.len();
                for (index, (slot, old)) in status.ty.slots.iter().zip(&status.links).enumerate() {
                    match resolver.relink(element.entity, slot, old, search) {
                        Some(new) if status.has_attachment() && is_lost(world, slot, old, &new) => {
                            // It keeps its links, so that its teardown can still read what goes.
                            relinked.truncate(first_link);
                            plan.known.insert(element);
                            plan.lost.push(element);
                            continue 'elements;
                        }
                        Some(new) => relinked.push((element, index, new)),
                        None => self.to_relink.push(element.entity),
                    }
                }
                if status.is_activated() {
                    active.push((element, status));
                }
            }
        }
        let mut rules = Rules::new(world, &mut self.caches.inherited);
        active.retain(|(element, status)| rules.switched_off(element.entity, status).is_some());
        (plan.switched_off).extend(active.into_iter().map(|(element, _)| element));
        for (element, index, link) in relinked {
            if let Some(status) = element.status_mut(world) {
                status.links[index] = link;
            }
        }
        let lost = &plan.lost[first_lost..];
        for element in lost {
            if let Some(status) = element.status_mut(world) {
                status.must_detach = true;
            }
        }
        Interests::invalidate(world, lost);
    }

    fn run_teardown(&mut self, world: &mut World, leaving: &[Element], switched_off: &[Element]) {
        for tier in Tier::ALL.into_iter().rev() {
            let of_tier = |all: &[Element]| -> Vec<Element> {
                let is_of_tier =
                    |e: &&Element| e.status(world).is_some_and(|s| s.ty.tier() == tier);
                all.iter().filter(is_of_tier).copied().collect()
            };
            let leaving = of_tier(leaving);
            let mut inactive = of_tier(switched_off);
            inactive.extend(&leaving);
            inactive.sort_unstable_by_key(|element| (element.entity, element.component));
            inactive.dedup();
            self.run(world, Step::Stop, leaving.clone());
            self.run(world, Step::Disabled, inactive);
            self.run(world, Step::Detached, leaving.clone());
            self.run(world, Step::Destroyed, leaving);
        }
    }
}

/// Whether a required binding finds nothing now, or something else than it was attached with.
fn is_lost(world: &World, slot: &Slot, old: &Link, new: &Link) -> bool {
    is_unmet(world, slot, new, |_, other| other.has_attachment())
        || (slot.is_required && !slot.is_many && !new.iter().eq(old.iter()))
}

/// Layers in which nothing is bound to by a later layer. The members of cycles come last.
fn dependants_first(world: &World, elements: &[Element]) -> Vec<Vec<Element>> {
    let targets = |element: Element| {
        let status = element.status(world).into_iter();
        let slots = status.flat_map(|status| status.ty.slots.iter().zip(&status.links));
        slots.flat_map(|(slot, link)| bound_behaviors(world, slot, link).map(|(other, _)| other))
    };
    let mut dependants: HashMap<Element, usize> = elements.iter().map(|&e| (e, 0)).collect();
    for target in elements.iter().flat_map(|&element| targets(element)) {
        dependants.entry(target).and_modify(|count| *count += 1);
    }
    let mut layers = Vec::new();
    let mut layer: Vec<_> = elements
        .iter()
        .copied()
        .filter(|e| dependants[e] == 0)
        .collect();
    while !layer.is_empty() {
        let mut next = Vec::new();
        for target in layer.iter().flat_map(|&element| targets(element)) {
            if let Some(count) = dependants.get_mut(&target) {
                *count -= 1;
                next.extend((*count == 0).then_some(target));
            }
        }
        layers.push(core::mem::replace(&mut layer, next));
    }
    let in_cycles: Vec<_> = elements
        .iter()
        .copied()
        .filter(|e| dependants[e] > 0)
        .collect();
    layers.extend((!in_cycles.is_empty()).then_some(in_cycles));
    layers
}
