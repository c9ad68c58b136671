//! The one state machine. It looks at the entities on the agenda, and runs the steps that are due.

mod down;
mod rules;
mod step;
mod up;

use core::panic::AssertUnwindSafe;

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_lifespan_core::{
    LifecycleStats,
    internal::{
        Activity, CleanupStatus, DeathStep, DestroyEntry, FlagWrites, GroupKind, Listener,
        RoundEvent, RoundStep, Slots, UserCode, flag_writes, is_fully_paused,
    },
};

use crate::{
    agenda::{Agenda, Interests},
    element::{Behaviors, Element, Ending},
    flags::{EditorMode, EntityEnabled},
    mailbox::Mailbox,
    registry::Registry,
};

/// How often one hook goes down and up again before it leaves the rest to the next round.
const PASSES: usize = 16;

/// It is taken out of the world while it works.
pub(crate) struct Machine {
    /// Entities to check for what must go down.
    falling: Vec<Entity>,
    /// Entities to check for what can come up.
    rising: Vec<Entity>,
    /// Entities whose elements cannot load until something is initialized or the pause changes.
    parked: Vec<Entity>,
    setting_up: Vec<Element>,
    /// The entities that the current destroy step removes, as far as behaviors care.
    dying: EntityHashSet,
    /// Errors wait until the states are whole again, since a handler may panic.
    errors: Vec<(&'static str, BevyError)>,
    entity_flags: FlagWrites,
    was_in_editor: bool,
    /// The count of births, and whether the pause was full, when the parked were last tried.
    parked_since: (u64, bool),
    has_worked: bool,
    /// A loop that lasts for many rounds is one fault, and gets one warning.
    is_looping: bool,
}

#[derive(Resource)]
struct IdleMachine(Option<Box<Machine>>);

impl Machine {
    pub fn install(world: &mut World) {
        let machine = Self {
            falling: Vec::new(),
            rising: Vec::new(),
            parked: Vec::new(),
            setting_up: Vec::new(),
            dying: EntityHashSet::new(),
            errors: Vec::new(),
            entity_flags: flag_writes::<EntityEnabled>(world),
            was_in_editor: false,
            parked_since: (0, false),
            has_worked: false,
            is_looping: false,
        };
        world.insert_resource(IdleMachine(Some(Box::new(machine))));
        Slots::fill_round(world, RoundStep::SettleBehaviors, |world, _| {
            Activity::worked_if(Mailbox::deliver(world) | Self::with(world, Self::settle))
        });
        Slots::fill_death(world, DeathStep::TearDownBehaviors, |world, doomed| {
            UserCode::ran_if(Self::with(world, |machine, world| {
                machine.destroy(world, doomed)
            }))
        });
        Slots::listen(world, Listener::Behaviors, |mut world, event| {
            if let RoundEvent::PassEnded(GroupKind::Initialize, born) = event {
                Agenda::note_births(&mut world, born);
            }
        });
    }

    /// Runs the teardown that is due now, unless a callback is running.
    pub fn tear_down_now(world: &mut World) {
        Self::with(world, Self::go_down);
    }

    /// Returns whether any step ran.
    fn with(world: &mut World, work: impl FnOnce(&mut Self, &mut World)) -> bool {
        if !world.contains_resource::<Registry>() {
            return false;
        }
        let idle = world.get_resource_mut::<IdleMachine>();
        let Some(mut machine) = idle.and_then(|mut idle| idle.0.take()) else {
            return false;
        };
        let result = std::panic::catch_unwind(AssertUnwindSafe(|| work(&mut machine, world)));
        let has_worked = core::mem::take(&mut machine.has_worked);
        let errors = core::mem::take(&mut machine.errors);
        if result.is_err() {
            // Its lists are half used. The states are not, so looking at them all is enough.
            machine.dying.clear();
            revisit_all(world);
        }
        world.resource_mut::<IdleMachine>().0 = Some(machine);
        if let Err(payload) = result {
            std::panic::resume_unwind(payload);
        }
        for (name, error) in errors {
            crate::call::fail(world.fallback_error_handler(), name, error);
        }
        has_worked
    }

    fn settle(&mut self, world: &mut World) {
        self.notice_world(world);
        self.finish_set_ups(world);
        for _ in 0..PASSES {
            self.notice_flags(world);
            if world.resource::<Agenda>().is_empty() && self.rising.is_empty() {
                self.is_looping = false;
                return;
            }
            self.go_down(world);
            self.go_up(world);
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
        Interests::watch_new_disablers(world);
        let is_in_editor = EditorMode::is_on(world);
        if core::mem::replace(&mut self.was_in_editor, is_in_editor) != is_in_editor {
            revisit_all(world);
        }
        let births = world.get_resource::<LifecycleStats>().map(|s| s.births);
        let now = (births.unwrap_or(0), is_fully_paused(world));
        if core::mem::replace(&mut self.parked_since, now) != now {
            self.rising.extend(core::mem::take(&mut self.parked));
        }
    }

    fn notice_flags(&mut self, world: &mut World) {
        let (mut subtrees, mut entities) = (Vec::new(), Vec::new());
        (self.entity_flags)(world, &mut subtrees);
        let mut own_flags = core::mem::take(&mut world.resource_mut::<Registry>().own_flags);
        for writes in &mut own_flags {
            writes(world, &mut entities);
        }
        world.resource_mut::<Registry>().own_flags = own_flags;
        let mut agenda = world.resource_mut::<Agenda>();
        agenda.subtrees.append(&mut subtrees);
        agenda.entities.append(&mut entities);
    }

    /// Moves the agenda to both lists. Returns whether it had any entity with behaviors.
    fn gather(&mut self, world: &mut World) -> bool {
        let entities = Agenda::drain(world);
        self.falling.extend(&entities);
        self.rising.extend(&entities);
        !entities.is_empty()
    }

    fn destroy(&mut self, world: &mut World, doomed: &[DestroyEntry]) {
        // The destroy step initializes latecomers itself. They are owed a whole life too.
        let is_latecomer = |doomed: &DestroyEntry| {
            doomed.status == CleanupStatus::CleanedUp
                && Element::all_of(world, doomed.entity).any(|(_, status)| !status.is_loaded)
        };
        if doomed.iter().any(is_latecomer) {
            self.settle(world);
        }

        let entities = || doomed.iter().map(|doomed| doomed.entity);
        let bound: Vec<_> = entities()
            .flat_map(|entity| Interests::bound_of(world, entity))
            .collect();
        self.dying.extend(bound.iter().map(|&(entity, _)| entity));
        Agenda::disturb_all(world, bound);
        for entity in entities() {
            if let Some(mut all) = world.get_mut::<Behaviors>(entity) {
                for status in &mut all.0 {
                    status.ending = Some(Ending::WithEntity);
                }
                self.falling.push(entity);
            }
        }
        self.go_down(world);
        self.dying = EntityHashSet::new();
    }
}

fn revisit_all(world: &mut World) {
    let behaviors = world.register_component::<Behaviors>();
    world.resource_mut::<Agenda>().types.push(behaviors);
}
