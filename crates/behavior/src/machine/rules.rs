//! What an element waits for.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{IgnorePause, internal::is_fully_paused};

use crate::{
    behavior::Kind,
    binding::{Link, Slot},
    element::{BehaviorState, BehaviorStatus, Element},
    flags::{Duty, EditorMode},
    hierarchy::{Lineages, entities_with, is_unborn, scene_of},
    hold::HoldReason,
};

/// Judges elements by the world as it is. It is stale once users' code has run.
pub(super) struct Rules<'w> {
    world: &'w World,
    lineages: Lineages,
    is_in_editor: bool,
    is_fully_paused: bool,
}

impl<'w> Rules<'w> {
    pub fn new(world: &'w World) -> Self {
        Self {
            world,
            lineages: Lineages::default(),
            is_in_editor: EditorMode::is_on(world),
            is_fully_paused: is_fully_paused(world),
        }
    }

    /// What keeps it from `loaded`.
    pub fn before_load(&self, entity: Entity, status: &BehaviorStatus) -> Option<HoldReason> {
        let entity = self.world.entity(entity);
        if is_unborn(entity) || (self.is_fully_paused && !entity.contains::<IgnorePause>()) {
            return Some(HoldReason::NotInitialized);
        }
        let mut slots = status.ty.slots.iter();
        let missing = slots.find(|slot| slot.is_needed_to_load && !slot.target.matches(entity))?;
        Some(HoldReason::MissingBinding(missing.target.info()))
    }

    /// The flag that keeps it from being active.
    pub fn switched_off(&mut self, entity: Entity, status: &BehaviorStatus) -> Option<HoldReason> {
        if !(status.ty.is_enabled)(self.world.entity(entity)) {
            return Some(HoldReason::Disabled);
        }
        Some(match self.lineages.of(self.world, entity).disabled_by? {
            itself if itself == entity => HoldReason::DisabledEntity,
            ancestor => HoldReason::DisabledAncestor(ancestor),
        })
    }

    /// What keeps an attached element from `enabled`, its own `start` aside.
    pub fn before_enable(&mut self, entity: Entity, status: &BehaviorStatus) -> Option<HoldReason> {
        (self.switched_off(entity, status))
            .or_else(|| self.awaited(status, BehaviorStatus::is_attached))
    }

    /// What keeps an attached element from `start`, its own `enabled` aside.
    pub fn before_start(&mut self, entity: Entity, status: &BehaviorStatus) -> Option<HoldReason> {
        // Two types that both start before they are enabled could otherwise wait for each other.
        let starts_early = |status: &BehaviorStatus| status.ty.options.start_before_enabled;
        let is_ready = |other: &BehaviorStatus| {
            other.is_activated()
                || (starts_early(status) && starts_early(other) && other.is_attached())
        };
        let mut siblings = Element::all_of(self.world, entity);
        (self.before_enable(entity, status))
            .or_else(|| self.skips_play(status).then_some(HoldReason::EditorMode))
            .or_else(|| {
                let sibling = siblings.find(|(_, other)| other.state == BehaviorState::Attaching);
                sibling.map(waiting_for)
            })
            .or_else(|| self.awaited(status, is_ready))
    }

    pub fn skips_play(&self, status: &BehaviorStatus) -> bool {
        self.is_in_editor && !status.ty.options.run_in_editor
    }

    /// A bound behavior that is still setting up, or one that is required and not `is_ready`.
    fn awaited(
        &self,
        status: &BehaviorStatus,
        is_ready: impl Fn(&BehaviorStatus) -> bool,
    ) -> Option<HoldReason> {
        let mut slots = status.ty.slots.iter().zip(&status.links);
        slots.find_map(|(slot, link)| {
            let bound = || bound_behaviors(self.world, slot, link);
            let setting_up = bound().find(|(_, other)| other.state == BehaviorState::Attaching);
            let lacks = slot.is_required && !bound().any(|(_, other)| is_ready(other));
            (setting_up.or_else(|| bound().next().filter(|_| lacks))).map(waiting_for)
        })
    }

    /// Why it is not running, once every step that was due has run.
    pub fn hold(&mut self, entity: Entity, status: &BehaviorStatus) -> Option<HoldReason> {
        match status.state {
            BehaviorState::Detached if !status.is_loaded => {
                (self.before_load(entity, status)).or(Some(HoldReason::NotInitialized))
            }
            BehaviorState::Detached if status.is_withdrawn => Some(HoldReason::Detached),
            BehaviorState::Detached => (status.refusal.clone().map(HoldReason::Refused))
                .or_else(|| {
                    let has_attachment = |_, other: &BehaviorStatus| other.has_attachment();
                    let slot = unmet_slot(self.world, status, &status.links, has_attachment)?;
                    Some(HoldReason::MissingBinding(slot.target.info()))
                })
                .or(Some(HoldReason::NotInitialized)),
            BehaviorState::Attaching => Some(HoldReason::SettingUp),
            BehaviorState::Active if status.is_started => {
                self.skips_play(status).then_some(HoldReason::EditorMode)
            }
            BehaviorState::Inactive | BehaviorState::Active => self.before_start(entity, status),
            BehaviorState::Destroyed => None,
        }
    }

    pub fn duty(&self, status: &BehaviorStatus) -> Duty {
        match (status.is_activated(), self.skips_play(status)) {
            (true, true) => Duty::Draws,
            (true, false) if status.is_started => Duty::Updates,
            _ => Duty::Off,
        }
    }
}

fn waiting_for((element, status): (Element, &BehaviorStatus)) -> HoldReason {
    HoldReason::WaitingFor {
        entity: element.entity,
        behavior: status.name(),
    }
}

/// The targets of a link, if they are behaviors.
pub(super) fn bound_behaviors<'w>(
    world: &'w World,
    slot: &Slot,
    link: &Link,
) -> impl Iterator<Item = (Element, &'w BehaviorStatus)> {
    let component = slot.target.main().id;
    link.iter().filter_map(move |entity| {
        let element = Element::new(entity, component);
        Some((element, element.status(world)?))
    })
}

/// The first required slot that has neither a plain component nor a behavior that `serves`.
pub(super) fn unmet_slot<'s>(
    world: &World,
    status: &'s BehaviorStatus,
    links: &[Link],
    serves: impl Fn(Element, &BehaviorStatus) -> bool,
) -> Option<&'s Slot> {
    let is_met = |slot: &Slot, link: &Link| {
        link.iter().any(|entity| {
            let element = Element::new(entity, slot.target.main().id);
            (element.status(world)).is_none_or(|other| serves(element, other))
        })
    };
    let mut slots = status.ty.slots.iter().zip(links);
    let (slot, _) = slots.find(|(slot, link)| slot.is_required && !is_met(slot, link))?;
    Some(slot)
}

/// Why there is no room for an element, where there may be only one of its kind.
///
/// One that has an attachment keeps its place. Among new ones, the lowest entity index wins.
pub(super) fn rivalry(world: &World, element: Element, status: &BehaviorStatus) -> Option<String> {
    let outranks = |&(other, rival): &(Element, &BehaviorStatus)| {
        let rank = |e: Element, s: &BehaviorStatus| (e.entity.index_u32(), s.ty.rank());
        let is_first = rival.is_loaded && rank(other, rival) < rank(element, status);
        other != element && rival.is_willing() && (rival.has_attachment() || is_first)
    };
    let mut same_type = entities_with(world, element.component).filter_map(|entity| {
        let other = Element::new(entity, element.component);
        Some((other, other.status(world)?))
    });
    match status.ty.options.kind {
        Kind::Component => None,
        Kind::Actor => Element::all_of(world, element.entity)
            .filter(|(_, other)| other.ty.options.kind == Kind::Actor)
            .find(outranks)
            .map(|(_, rival)| format!("its entity already has the actor `{}`", rival.name())),
        Kind::SceneManager => same_type
            .filter(|(other, _)| scene_of(world, other.entity) == scene_of(world, element.entity))
            .find(outranks)
            .map(|(other, _)| format!("its scene already has one, on entity {}", other.entity)),
        Kind::Service => same_type
            .find(outranks)
            .map(|(other, _)| format!("the world already has one, on entity {}", other.entity)),
    }
}
