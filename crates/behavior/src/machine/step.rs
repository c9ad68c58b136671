//! Runs one step for a batch of elements.

use core::panic::AssertUnwindSafe;
use std::sync::Arc;

use bevy_ecs::{prelude::*, system::RunSystemError};
use bevy_platform::collections::HashSet;
use bevy_tasks::{AsyncComputeTaskPool, Task};

use super::{inherited::Inherited, state::Machine};
use crate::{
    attach::Reply,
    behavior::{Step, Tier},
    behavior_type::{Batch, BehaviorType},
    call::panicked,
    cleanups::Cleanups,
    deferred::DeferredActions,
    dirty::DirtySet,
    element::{BehaviorState, BehaviorStatus, Element, Ending},
    flags::TickLevel,
    interests::Interests,
    lock::lock,
    registry::Registry,
};

/// How many polls a round gives Bevy's local executor, beside one for each set-up.
const LOCAL_POLLS: usize = 100;

/// Whether the element's own state lets `step` run. Teardown undoes only what was done.
pub(super) fn is_due(step: Step, status: &BehaviorStatus) -> bool {
    let state = status.state;
    match step {
        _ if state == BehaviorState::Destroyed => false,
        _ if !step.is_teardown() && status.is_leaving() => false,
        Step::Loaded => !status.is_loaded,
        Step::Attached => {
            status.is_loaded && state == BehaviorState::Detached && status.wants_attachment()
        }
        Step::Enabled => state == BehaviorState::Inactive,
        Step::Start => status.is_attached() && !status.is_started,
        Step::Stop => status.is_started,
        Step::Disabled => status.is_activated(),
        Step::Detached => status.is_attached(),
        Step::Destroyed => status.is_loaded && status.ending.is_some(),
    }
}

/// Puts elements of one tier in the order of a step.
fn sort(world: &World, inherited: &mut Inherited, step: Step, elements: &mut [Element]) {
    let mut is_reversed = false;
    elements.sort_by_cached_key(|element| {
        let ty = &element.status(world)?.ty;
        let is_entity = ty.tier() == Tier::Entities;
        is_reversed = step.is_teardown() && !is_entity;
        let depth = i64::from(inherited.depth(world, element.entity));
        let depth = if step.is_teardown() && is_entity {
            -depth
        } else {
            depth
        };
        Some((depth, ty.rank(), element.entity.index_u32()))
    });
    if is_reversed {
        elements.reverse();
    }
}

/// What is left to do once a batch's states are settled. It runs users' code.
#[derive(Default)]
struct FollowUp {
    scopes: Vec<Cleanups>,
    removals: Vec<Entity>,
}

impl Machine {
    /// Runs `step` for those of `elements` that it is due for. They are of one tier.
    pub(super) fn run(&mut self, world: &mut World, step: Step, mut elements: Vec<Element>) {
        elements.retain(|element| element.status(world).is_some_and(|s| concerns(step, s)));
        if elements.len() > 1 {
            self.caches.refresh(world);
            sort(world, &mut self.caches.inherited, step, &mut elements);
        }
        for run in elements.chunk_by(|a, b| a.component == b.component) {
            if let Some(ty) = Registry::find(world, run[0].component).cloned() {
                self.run_type(world, step, &ty, run);
            }
        }
    }

    fn run_type(&mut self, world: &mut World, step: Step, ty: &Arc<BehaviorType>, all: &[Element]) {
        // The commands of an earlier run may have changed what is due.
        let (due, silent): (Vec<Element>, Vec<Element>) = (all.iter())
            .filter(|element| element.status(world).is_some_and(|s| concerns(step, s)))
            .partition(|element| element.status(world).is_some_and(|s| is_due(step, s)));
        let callback = ty.callbacks.iter().find(|(defined, _)| *defined == step);
        let mut system = callback.map(|(_, system)| lock(system));
        let mut batch = Batch::default();
        if let Some(system) = &mut system {
            batch
                .entities
                .extend(due.iter().map(|element| element.entity));
            if let Err(RunSystemError::Failed(error)) =
                system.run_without_applying_deferred(&mut batch, world)
            {
                self.errors.push((ty.name, error));
            }
        }

        let mut follow_up = FollowUp::default();
        let replies = (batch.replies.into_iter()).chain(core::iter::repeat_with(|| Reply::Done));
        for (&element, reply) in due.iter().chain(&silent).zip(replies) {
            self.record(world, step, ty, element, reply, &mut follow_up);
        }
        if step != Step::Start && step != Step::Stop {
            Interests::invalidate(world, all);
        }
        // Removals go first, so that a callback can insert a new element of its own type.
        for entity in follow_up.removals {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                (ty.remove)(&mut entity);
            }
        }
        if let Some(mut system) = system {
            system.apply_deferred(world);
            DeferredActions::run(world);
        }
        for scope in follow_up.scopes {
            scope.run(world);
        }
        world.flush();
    }

    /// Hands the output of each finished set-up to its element.
    pub(super) fn finish_set_ups(&mut self, world: &mut World) {
        let task = |element: &Element| element.status(world)?.set_up.as_ref();
        // An element whose set-up follows on another is listed again.
        let mut seen = HashSet::new();
        (self.setting_up).retain(|element| task(element).is_some() && seen.insert(*element));
        // Without threads, tasks only advance when this is polled. `TaskPoolPlugin` may be absent.
        if let Some(pool) = AsyncComputeTaskPool::try_get().filter(|_| !self.setting_up.is_empty())
        {
            let polls = LOCAL_POLLS + self.setting_up.len();
            pool.with_local_executor(|local| (0..polls).all(|_| local.try_tick()));
        }
        let finished: Vec<_> = (self.setting_up.iter().copied())
            .filter(|element| task(element).is_some_and(Task::is_finished))
            .collect();
        for element in finished {
            let Some(status) = element.status_mut(world).filter(|s| !s.is_leaving()) else {
                continue;
            };
            let (ty, Some(task)) = (status.ty.clone(), status.set_up.take()) else {
                continue;
            };
            let finish = || bevy_tasks::block_on(task)(world.entity_mut(element.entity));
            let reply = std::panic::catch_unwind(AssertUnwindSafe(finish))
                .unwrap_or_else(|payload| panicked(ty.name, payload));
            let mut follow_up = FollowUp::default();
            self.record(world, Step::Attached, &ty, element, reply, &mut follow_up);
            world
                .resource_mut::<DirtySet>()
                .entities
                .push(element.entity);
            Interests::invalidate(world, &[element]);
            for scope in follow_up.scopes {
                scope.run(world);
            }
        }
    }

    /// Moves an element to the state after `step`.
    fn record(
        &mut self,
        world: &mut World,
        step: Step,
        ty: &BehaviorType,
        element: Element,
        reply: Reply,
        follow_up: &mut FollowUp,
    ) {
        let Some(status) = element.status_mut(world) else {
            return;
        };
        let mut refusal = None;
        match reply {
            // Whatever took its binding away has invalidated it.
            Reply::NotCalled if !step.is_teardown() => return,
            Reply::NotCalled | Reply::Done => {}
            Reply::Refused(reason) => refusal = Some(reason),
            Reply::Failed(error) => {
                let text = error.to_string();
                refusal = Some(text.lines().next().unwrap_or_default().to_owned().into());
                self.errors.push((ty.name, error));
            }
            Reply::SettingUp(task) => {
                status.state = BehaviorState::Attaching;
                status.set_up = Some(task);
                self.has_worked = true;
                return self.setting_up.push(element);
            }
        }
        self.has_worked = true;
        match step {
            Step::Loaded => status.is_loaded = true,
            Step::Attached if refusal.is_none() => status.state = BehaviorState::Inactive,
            Step::Attached | Step::Detached => {
                status.state = BehaviorState::Detached;
                status.must_detach = false;
                status.set_up = None;
                status.refusal = refusal.filter(|_| step == Step::Attached);
                follow_up.end(&mut status.attachment_scope);
                if status.is_kept_detached && !status.links.is_empty() {
                    self.to_relink.push(element.entity);
                }
            }
            Step::Enabled => status.state = BehaviorState::Active,
            Step::Start => status.is_started = true,
            Step::Stop => status.is_started = false,
            Step::Disabled => status.state = BehaviorState::Inactive,
            Step::Destroyed => {
                let mut old = match status.ending {
                    Some(Ending::Replaced) => status.renew(),
                    _ => status.mark_destroyed(),
                };
                follow_up.end(&mut old.life_scope);
                if old.ending == Some(Ending::Removed) {
                    follow_up.removals.push(element.entity);
                }
            }
        }
        if step == Step::Disabled {
            (ty.set_tick_level)(&mut world.entity_mut(element.entity), TickLevel::Off);
        }
    }
}

impl FollowUp {
    fn end(&mut self, scope: &mut Cleanups) {
        if !scope.is_empty() {
            self.scopes.push(core::mem::take(scope));
        }
    }
}

/// Like [`is_due`], and also where the state changes with nothing to undo: a set-up is cancelled,
/// or an element ends before it was loaded.
fn concerns(step: Step, status: &BehaviorStatus) -> bool {
    match step {
        Step::Detached => status.has_attachment() || status.must_detach,
        Step::Destroyed => status.ending.is_some() && status.state != BehaviorState::Destroyed,
        _ => is_due(step, status),
    }
}
