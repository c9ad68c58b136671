//! Loaded, attached, enabled and start.

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_platform::collections::{HashMap, HashSet};

use super::{
    duplicates::refuse_duplicates,
    resolve::Resolver,
    rules::{Rules, bound_behaviors, unmet_slot},
    state::{Machine, PASSES},
    step::is_due,
};
use crate::{
    behavior::{Step, Tier},
    element::{BehaviorState, BehaviorStatus, Element},
    hierarchy::{awaits_initialization, sort_and_dedup},
    hold::HoldReason,
    interests::Interests,
    registry::Registry,
};

impl Machine {
    pub(super) fn start_up(&mut self, world: &mut World) {
        sort_and_dedup(&mut self.to_start);
        for tier in Tier::ALL {
            // What a set-up attaches is attached too before anything is enabled.
            for _ in 0..PASSES {
                self.run_where(world, tier, Step::Loaded, |rules, entity, status| {
                    rules.before_load(entity, status).is_none()
                });
                self.attach(world, tier);
                if !self.gather(world) {
                    break;
                }
                sort_and_dedup(&mut self.to_start);
            }
            self.activate(world, tier);
        }
        self.publish(world);
    }

    fn due(&self, world: &World, tier: Tier, step: Step) -> Vec<Element> {
        elements_of(world, &self.to_start)
            .filter(|(_, status)| status.ty.tier() == tier && is_due(step, status))
            .map(|(element, _)| element)
            .collect()
    }

    fn run_where(
        &mut self,
        world: &mut World,
        tier: Tier,
        step: Step,
        may: impl Fn(&mut Rules, Entity, &BehaviorStatus) -> bool,
    ) {
        let mut elements = self.due(world, tier, step);
        if elements.is_empty() {
            return;
        }
        self.read_entity_flags(world);
        self.caches.refresh(world);
        let mut rules = Rules::new(world, &mut self.caches.inherited);
        elements.retain(|e| (e.status(world)).is_some_and(|s| may(&mut rules, e.entity, s)));
        self.run(world, step, elements);
    }

    fn activate(&mut self, world: &mut World, tier: Tier) {
        let starts_early = |status: &BehaviorStatus| status.ty.options.start_before_enabled;
        let may_enable = |rules: &mut Rules, entity, status: &BehaviorStatus| {
            (!starts_early(status) || status.is_started || rules.skips_play(status))
                && rules.before_enable(entity, status).is_none()
        };
        self.run_where(world, tier, Step::Enabled, may_enable);
        let types = &world.resource::<Registry>().types;
        if types.iter().any(|ty| ty.options.start_before_enabled) {
            self.run_where(world, tier, Step::Start, |rules, entity, status| {
                starts_early(status) && rules.before_start(entity, status).is_none()
            });
            self.run_where(world, tier, Step::Enabled, may_enable);
        }
        self.run_where(world, tier, Step::Start, |rules, entity, status| {
            status.is_activated() && rules.before_start(entity, status).is_none()
        });
    }

    fn attach(&mut self, world: &mut World, tier: Tier) {
        if self.due(world, tier, Step::Attached).is_empty() {
            return;
        }
        self.caches.refresh(world);
        self.add_waiting_dependants(world);
        let mut next = self.due(world, tier, Step::Attached);
        refuse_duplicates(world, &self.caches.matches, &next);
        self.caches.refresh(world);

        // Later tiers count, or a cycle of bindings across tiers could never begin.
        let rules = Rules::new(world, &mut self.caches.inherited);
        let candidates: Vec<_> = elements_of(world, &self.to_start)
            .filter(|(_, status)| waits_to_attach(status) && status.ty.tier() >= tier)
            .filter(|(element, status)| {
                status.is_loaded
                    || (status.ty.tier() > tier
                        && rules.before_load(element.entity, status).is_none())
            })
            .collect();
        let mut resolver = Resolver::new(world, &mut self.caches);
        let (candidates, links): (Vec<_>, Vec<_>) = (candidates.into_iter())
            .map(|(element, status)| (element, resolver.links(element.entity, status)))
            .unzip();
        for (element, links) in candidates.iter().zip(links) {
            if let Some(status) = element.status_mut(world) {
                status.links = links;
            }
        }

        let ready = without_unmet_bindings(world, &candidates);
        let mut resolver = Resolver::new(world, &mut self.caches);
        for element in candidates.iter().filter(|&e| !ready.contains(e)) {
            if let Some(status) = element.status(world) {
                resolver.await_other_matches(element.entity, status);
            }
        }
        next.retain(|element| ready.contains(element));
        self.run(world, Step::Attached, next);
    }

    /// Adds all that waits, at any remove, for an element that may attach now. So a chain attaches
    /// in one batch, and a cycle is seen whole.
    fn add_waiting_dependants(&mut self, world: &World) {
        let interests = world.resource::<Interests>();
        let waiting = |entity| {
            let all = Element::all_of(world, entity).filter(|(_, status)| waits_to_attach(status));
            all.map(|(element, _)| element)
        };
        let mut pending: Vec<_> = self.to_start.iter().flat_map(|&e| waiting(e)).collect();
        let (mut followed, mut added) = (HashSet::new(), EntityHashSet::new());
        while let Some(element) = pending.pop() {
            let dependencies = self.caches.dependencies_on(interests, element);
            for dependency in dependencies.filter(|&dependency| followed.insert(dependency)) {
                for entity in self.caches.dependants.of(dependency) {
                    if waiting(entity).next().is_some() && added.insert(entity) {
                        pending.extend(waiting(entity));
                    }
                }
            }
        }
        if !added.is_empty() {
            self.to_start.extend(added);
            sort_and_dedup(&mut self.to_start);
        }
    }

    /// Writes down what each element waits for, and which per-frame callbacks it gets.
    fn publish(&mut self, world: &mut World) {
        self.read_entity_flags(world);
        self.caches.refresh(world);
        let mut rules = Rules::new(world, &mut self.caches.inherited);
        let findings: Vec<_> = elements_of(world, &self.to_start)
            .map(|(element, status)| {
                let is_enabled = (status.ty.is_enabled)(world.entity(element.entity));
                let hold = rules.hold(element.entity, status);
                (element, is_enabled, hold, rules.tick_level(status))
            })
            .collect();
        let postponed_before = self.postponed.len();
        for (element, is_enabled, hold, tick_level) in findings {
            if hold == Some(HoldReason::NotInitialized) {
                if awaits_initialization(world.entity(element.entity)) {
                    self.caches.usability.uninitialized.insert(element.entity);
                } else {
                    self.postponed.push(element.entity);
                }
            }
            if let Some(status) = element.status_mut(world) {
                status.is_enabled = is_enabled;
                status.hold = hold;
                (status.ty.set_tick_level)(&mut world.entity_mut(element.entity), tick_level);
            }
        }
        if self.postponed.len() > postponed_before {
            sort_and_dedup(&mut self.postponed);
        }
        // What a set-up invalidated has yet to be checked for a lost binding.
        self.to_start = self.to_tear_down.clone();
    }
}

fn elements_of<'w>(
    world: &'w World,
    entities: &[Entity],
) -> impl Iterator<Item = (Element, &'w BehaviorStatus)> {
    (entities.iter()).flat_map(|&entity| Element::all_of(world, entity))
}

fn waits_to_attach(status: &BehaviorStatus) -> bool {
    status.state == BehaviorState::Detached && status.wants_attachment()
}

/// The largest set of `candidates` whose required bindings are met by plain components, by what
/// is attached, and by each other. So a cycle is served whole.
fn without_unmet_bindings(world: &World, candidates: &[Element]) -> HashSet<Element> {
    let mut ready: HashSet<Element> = candidates.iter().copied().collect();
    let mut dependants: HashMap<Element, Vec<Element>> = HashMap::new();
    let statuses = candidates
        .iter()
        .filter_map(|&e| Some((e, e.status(world)?)));
    for (element, status) in statuses {
        for (slot, link) in status.ty.slots.iter().zip(&status.links) {
            for (target, _) in bound_behaviors(world, slot, link).filter(|_| slot.is_required) {
                dependants.entry(target).or_default().push(element);
            }
        }
    }
    let mut unchecked = candidates.to_vec();
    while let Some(element) = unchecked.pop() {
        let serves =
            |other, status: &BehaviorStatus| status.has_attachment() || ready.contains(&other);
        let is_unmet = (element.status(world))
            .is_none_or(|status| unmet_slot(world, status, serves).is_some());
        if is_unmet && ready.remove(&element) {
            unchecked.extend(dependants.get(&element).into_iter().flatten());
        }
    }
    ready
}
