//! What an element waits for.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{IgnorePause, internal::is_fully_paused};

use super::inherited::Inherited;
use crate::{
    binding::{Link, Slot},
    element::{BehaviorState, BehaviorStatus, Element},
    flags::{EditorMode, TickLevel},
    hierarchy::awaits_initialization,
    hold::HoldReason,
};

/// Judges elements by the world as it is. It is stale once users' code has run.
pub(super) struct Rules<'w> {
    world: &'w World,
    inherited: &'w mut Inherited,
    is_in_editor: bool,
    is_fully_paused: bool,
}

impl<'w> Rules<'w> {
    pub fn new(world: &'w World, inherited: &'w mut Inherited) -> Self {
        Self {
            world,
            inherited,
            is_in_editor: EditorMode::is_on(world),
            is_fully_paused: is_fully_paused(world),
        }
    }

    /// What keeps it from `loaded`.
    pub fn before_load(&self, entity: Entity, status: &BehaviorStatus) -> Option<HoldReason> {
        let entity = self.world.entity(entity);
        if awaits_initialization(entity)
            || (self.is_fully_paused && !entity.contains::<IgnorePause>())
        {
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
        Some(match self.inherited.disabled_by(self.world, entity)? {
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
            BehaviorState::Detached if status.is_kept_detached => Some(HoldReason::Detached),
            BehaviorState::Detached => (status.refusal.clone().map(HoldReason::Refused))
                .or_else(|| {
                    let has_attachment = |_, other: &BehaviorStatus| other.has_attachment();
                    let slot = unmet_slot(self.world, status, has_attachment)?;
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

    pub fn tick_level(&self, status: &BehaviorStatus) -> TickLevel {
        match (status.is_activated(), self.skips_play(status)) {
            (true, true) => TickLevel::Draw,
            (true, false) if status.is_started => TickLevel::FixedUpdate,
            _ => TickLevel::Off,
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

/// Whether a required slot has neither a plain component nor a behavior that `serves`.
pub(super) fn is_unmet(
    world: &World,
    slot: &Slot,
    link: &Link,
    serves: impl Fn(Element, &BehaviorStatus) -> bool,
) -> bool {
    slot.is_required
        && !link.iter().any(|entity| {
            let element = Element::new(entity, slot.target.main().id);
            (element.status(world)).is_none_or(|other| serves(element, other))
        })
}

/// The first slot of the element that [`is_unmet`].
pub(super) fn unmet_slot<'s>(
    world: &World,
    status: &'s BehaviorStatus,
    serves: impl Fn(Element, &BehaviorStatus) -> bool,
) -> Option<&'s Slot> {
    let mut slots = status.ty.slots.iter().zip(&status.links);
    let (slot, _) = slots.find(|(slot, link)| is_unmet(world, slot, link, &serves))?;
    Some(slot)
}
