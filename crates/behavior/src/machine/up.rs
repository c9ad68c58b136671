//! Loaded, attached, enabled and start.

use bevy_ecs::prelude::*;
use bevy_platform::collections::{HashMap, HashSet};

use super::{
    Machine, PASSES,
    rules::{Rules, bound_behaviors, rivalry, unmet_slot},
    step::is_due,
};
use crate::{
    agenda::{Agenda, sort_and_dedup},
    behavior::{Step, Tier},
    binding::Resolver,
    element::{BehaviorState, BehaviorStatus, Element},
    hold::HoldReason,
    registry::Registry,
};

impl Machine {
    pub(super) fn go_up(&mut self, world: &mut World) {
        sort_and_dedup(&mut self.rising);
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
                sort_and_dedup(&mut self.rising);
            }
            self.activate(world, tier);
        }
        self.publish(world);
    }

    fn rising<'w>(&self, world: &'w World) -> impl Iterator<Item = (Element, &'w BehaviorStatus)> {
        (self.rising.iter()).flat_map(|&entity| Element::all_of(world, entity))
    }

    fn run_where(
        &mut self,
        world: &mut World,
        tier: Tier,
        step: Step,
        may: impl Fn(&mut Rules, Entity, &BehaviorStatus) -> bool,
    ) {
        let mut rules = Rules::new(world);
        let elements = (self.rising(world))
            .filter(|(_, status)| status.ty.tier() == tier && is_due(step, status))
            .filter(|(element, status)| may(&mut rules, element.entity, status))
            .map(|(element, _)| element)
            .collect();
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
        let is_next =
            |status: &BehaviorStatus| status.ty.tier() == tier && is_due(Step::Attached, status);
        let next: Vec<_> = (self.rising(world))
            .filter_map(|(element, status)| is_next(status).then_some(element))
            .collect();
        if next.is_empty() {
            return;
        }
        refuse_rivals(world, &next);

        // Later tiers count, or a cycle of bindings across tiers could never begin.
        let rules = Rules::new(world);
        let mut resolver = Resolver::new(world, &self.dying);
        let candidates: Vec<_> = (self.rising(world))
            .filter(|(_, s)| s.state == BehaviorState::Detached && s.is_willing())
            .filter(|(element, status)| {
                status.is_loaded
                    || (status.ty.tier() > tier
                        && rules.before_load(element.entity, status).is_none())
            })
            .filter(|(_, status)| status.ty.tier() >= tier)
            .map(|(element, status)| (element, resolver.links(element.entity, status)))
            .collect();
        let mut elements = Vec::with_capacity(candidates.len());
        for (element, links) in candidates {
            if let Some(status) = element.status_mut(world) {
                status.links = links;
                elements.push(element);
            }
        }
        let ready = without_unmet_bindings(world, &elements);
        self.run(
            world,
            Step::Attached,
            next.into_iter().filter(|e| ready.contains(e)).collect(),
        );
    }

    /// Writes down what each element waits for, and which per-frame callbacks it gets.
    fn publish(&mut self, world: &mut World) {
        let mut rules = Rules::new(world);
        let findings: Vec<_> = (self.rising(world))
            .map(|(element, status)| {
                let is_enabled = (status.ty.is_enabled)(world.entity(element.entity));
                let hold = rules.hold(element.entity, status);
                (element, is_enabled, hold, rules.duty(status))
            })
            .collect();
        for (element, is_enabled, hold, duty) in findings {
            if hold == Some(HoldReason::NotInitialized) {
                self.parked.push(element.entity);
            }
            if let Some(status) = element.status_mut(world) {
                status.is_enabled = is_enabled;
                status.hold = hold;
                (status.ty.set_duty)(&mut world.entity_mut(element.entity), duty);
            }
        }
        sort_and_dedup(&mut self.parked);
        // What a set-up disturbed has yet to be checked for a lost binding.
        self.rising = self.falling.clone();
    }
}

fn refuse_rivals(world: &mut World, elements: &[Element]) {
    for &element in elements {
        if let Some(reason) = element
            .status(world)
            .and_then(|s| rivalry(world, element, s))
            && let Some(status) = element.status_mut(world)
        {
            status.refusal = Some(reason.into());
            Agenda::disturb_all(world, [(element.entity, element.component)]);
        }
    }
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
            .is_none_or(|status| unmet_slot(world, status, &status.links, serves).is_some());
        if is_unmet && ready.remove(&element) {
            unchecked.extend(dependants.get(&element).into_iter().flatten());
        }
    }
    ready
}
