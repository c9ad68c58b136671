//! Stop, disabled, detached and destroyed.

use bevy_ecs::prelude::*;
use bevy_platform::collections::{HashMap, HashSet};

use super::{
    Machine,
    rules::{Rules, bound_behaviors, unmet_slot},
};
use crate::{
    agenda::{Agenda, sort_and_dedup},
    behavior::{Step, Tier},
    binding::{Link, Resolver},
    element::{BehaviorStatus, Element},
};

/// What goes down in one pass.
#[derive(Default)]
struct Fall {
    /// They detach because a required binding goes.
    lost: Vec<Element>,
    /// They were asked to detach, or are destroyed.
    leaving: Vec<Element>,
    switched_off: Vec<Element>,
    known: HashSet<Element>,
}

impl Machine {
    pub(super) fn go_down(&mut self, world: &mut World) {
        let mut fall = Fall::default();
        while self.gather(world) || !self.falling.is_empty() {
            self.survey(world, &mut fall);
        }
        for layer in dependants_first(world, &fall.lost) {
            self.tear_down(world, &layer, &[]);
        }
        self.tear_down(world, &fall.leaving, &fall.switched_off);
    }

    fn survey(&mut self, world: &mut World, fall: &mut Fall) {
        let mut entities = core::mem::take(&mut self.falling);
        sort_and_dedup(&mut entities);
        let mut resolver = Resolver::new(world, &self.dying);
        let mut rules = Rules::new(world);
        let mut relinked = Vec::new();
        let first_lost = fall.lost.len();
        for (element, status) in entities.iter().flat_map(|&e| Element::all_of(world, e)) {
            if status.is_leaving() {
                if fall.known.insert(element) {
                    fall.leaving.push(element);
                }
            } else if status.has_attachment() {
                let links = resolver.links(element.entity, status);
                if has_lost_a_binding(world, status, &links) {
                    // It keeps its links, so that its teardown can still read what goes.
                    fall.known.insert(element);
                    fall.lost.push(element);
                    continue;
                }
                if !links.is_empty() {
                    relinked.push((element, links));
                }
                if status.is_activated() && rules.switched_off(element.entity, status).is_some() {
                    fall.switched_off.push(element);
                }
            }
        }
        for (element, links) in relinked {
            if let Some(status) = element.status_mut(world) {
                status.links = links;
            }
        }
        let lost = &fall.lost[first_lost..];
        for element in lost {
            if let Some(status) = element.status_mut(world) {
                status.must_detach = true;
            }
        }
        Agenda::disturb_all(world, lost.iter().map(|e| (e.entity, e.component)));
    }

    fn tear_down(&mut self, world: &mut World, leaving: &[Element], switched_off: &[Element]) {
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
fn has_lost_a_binding(world: &World, status: &BehaviorStatus, links: &[Link]) -> bool {
    let mut slots = status.ty.slots.iter().zip(links).zip(&status.links);
    unmet_slot(world, status, links, |_, other| other.has_attachment()).is_some()
        || slots.any(|((slot, now), before)| {
            slot.is_required && !slot.is_many && !now.iter().eq(before.iter())
        })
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
