//! Where the machine joins a round, a death and a removal.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{
    LifecycleStats,
    internal::{
        Activity, CleanupStatus, DeathStep, DestroyEntry, GroupKind, Listener, RoundEvent,
        RoundStep, Slots, UserCode, install_driver, is_fully_paused, with_driver,
    },
};

use super::{
    resolve::Search,
    state::{Machine, PASSES, end_with_entity, invalidate_all},
};
use crate::{
    call::fail, deferred::DeferredActions, dirty::DirtySet, element::Element, flags::EditorMode,
    interests::Interests, registry::Registry,
};

pub(crate) fn install(world: &mut World) {
    let machine = Machine::new(world);
    install_driver(world, machine);
    Slots::fill_round(world, RoundStep::SettleBehaviors, |world, _| {
        Activity::worked_if(DeferredActions::run(world) | drive(world, Machine::settle))
    });
    Slots::fill_death(world, DeathStep::TearDownBehaviors, |world, dying| {
        UserCode::ran_if(drive(world, |machine, world| machine.destroy(world, dying)))
    });
    Slots::listen(world, Listener::Behaviors, |mut world, event| {
        let Some(mut dirty) = world.get_resource_mut::<DirtySet>() else {
            return;
        };
        match *event {
            RoundEvent::PassEnded(GroupKind::Initialize, all) => dirty.initialized.extend(all),
            RoundEvent::Lingering(all) => dirty.remains.extend(all.iter().map(|e| e.entity)),
            _ => {}
        }
    });
}

/// Runs the teardown that is due now, unless a callback is running.
pub(crate) fn tear_down_now(world: &mut World) {
    drive(world, |machine, world| {
        machine.tear_down(world, Search::Short)
    });
}

/// Returns whether any step may have run.
fn drive(world: &mut World, work: impl FnOnce(&mut Machine, &mut World)) -> bool {
    if !world.contains_resource::<Registry>() {
        return false;
    }
    let mut has_begun = false;
    let outcome = with_driver(world, |machine: &mut Machine, world| {
        has_begun = true;
        work(machine, world);
        let errors = core::mem::take(&mut machine.errors);
        (core::mem::take(&mut machine.has_worked), errors)
    });
    let Ok((has_worked, errors)) = outcome else {
        return has_begun;
    };
    for (name, error) in errors {
        fail(world.fallback_error_handler(), name, error);
    }
    has_worked
}

impl Machine {
    fn settle(&mut self, world: &mut World) {
        self.notice_world(world);
        self.finish_set_ups(world);
        for _ in 0..PASSES {
            self.notice_flags(world);
            if !self.gather(world) && self.to_start.is_empty() {
                self.is_looping = false;
                return;
            }
            self.tear_down(world, Search::Whole);
            self.start_up(world);
        }
        if !core::mem::replace(&mut self.is_looping, true) {
            log::warn!(
                "behaviors were still changing state after {PASSES} passes, so the rest wait for \
                 the next round. Look for callbacks that undo each other, such as an `enabled` \
                 that switches off what a `disabled` switches on"
            );
        }
    }

    fn notice_world(&mut self, world: &mut World) {
        Interests::observe_new_disablers(world);
        self.caches.release_dying(world);
        self.caches.audit_uninitialized(world);
        (world.resource_mut::<DirtySet>().entities).append(&mut self.to_relink);
        let is_in_editor = EditorMode::is_on(world);
        if core::mem::replace(&mut self.was_in_editor, is_in_editor) != is_in_editor {
            invalidate_all(world);
        }
        // A birth in a full pause lets no other entity load.
        let is_paused = is_fully_paused(world);
        let stats = (world.get_resource::<LifecycleStats>()).filter(|_| !is_paused);
        let now = (stats.map_or(0, |stats| stats.births), is_paused);
        if core::mem::replace(&mut self.postponed_since, now) != now {
            self.to_start.append(&mut self.postponed);
        }
    }

    fn notice_flags(&mut self, world: &mut World) {
        self.read_entity_flags(world);
        let mut entities = Vec::new();
        let mut own_flags = core::mem::take(&mut world.resource_mut::<Registry>().own_flags);
        for writes in &mut own_flags {
            writes(world, &mut entities);
        }
        world.resource_mut::<Registry>().own_flags = own_flags;
        let mut dirty = world.resource_mut::<DirtySet>();
        dirty.switched.append(&mut self.switched);
        dirty.entities.append(&mut entities);
    }

    fn destroy(&mut self, world: &mut World, dying: &[DestroyEntry]) {
        // The destroy step initializes some entities itself. They are owed a whole life too.
        let has_not_loaded = |entry: &DestroyEntry| {
            entry.status == CleanupStatus::CleanedUp
                && Element::all_of(world, entry.entity).any(|(_, status)| !status.is_loaded)
        };
        if dying.iter().any(has_not_loaded) {
            self.settle(world);
        }

        let entities = || dying.iter().map(|entry| entry.entity);
        self.caches.note_dying(world, entities());
        (self.to_tear_down).extend(entities().filter(|&entity| end_with_entity(world, entity)));
        self.tear_down(world, Search::Whole);
    }
}
