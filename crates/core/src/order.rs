//! The order of systems: numeric priorities, and each system's place for the phase buffers.

mod build;
mod executor;
mod levels;
mod pass;
mod place;
mod precedence;
mod sync_points;

use bevy_ecs::{
    prelude::*,
    schedule::{InternedSystemSet, ScheduleLabel},
};

pub use pass::SystemOrderPass;
pub use place::SystemLabel;
pub(crate) use {
    build::systems_in,
    place::{Place, Probe, ScheduleClock},
};

/// Systems that run before all others of a lifecycle schedule.
///
/// In Bevy's schedules they run before the systems that have a [`Priority`] or are in
/// [`OrderLast`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OrderFirst;

/// Systems that run after all others of a lifecycle schedule. See [`OrderFirst`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OrderLast;

/// A numeric order for systems, lowest first: `aim.in_set(Priority(-10))`.
///
/// In lifecycle schedules the default is 0, and systems of one priority whose access conflicts
/// run in the order in which they were added. In Bevy's schedules a priority orders only the
/// systems that have one. Within [`OrderFirst`] or [`OrderLast`] it orders that set's systems.
/// [`Commands`] are applied between priorities, as they are across `before`.
///
/// # Panics
///
/// Building the schedule panics if a `before` or `after` contradicts a priority, or if a system
/// has two. The message names the systems.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Priority(pub i32);

/// An empty set whose presence shows that a schedule has our build pass.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct HasOrderPass;

/// Makes `label` a lifecycle schedule, in which every system has a priority.
pub fn add_ordered_schedule(world: &mut World, label: impl ScheduleLabel) {
    let mut schedules = world.get_resource_or_init::<Schedules>();
    let schedule = schedules.entry(label);
    let pass = SystemOrderPass::total(schedule);
    schedule
        .set_executor(executor::AdaptiveExecutor::new(pass.has_parallel_systems()))
        .add_build_pass(pass)
        .configure_sets(HasOrderPass);
}

/// Gives our build pass to schedules as they appear.
pub(crate) struct ScheduleSweep(InternedSystemSet);

impl Default for ScheduleSweep {
    fn default() -> Self {
        Self(HasOrderPass.intern())
    }
}

impl ScheduleSweep {
    pub fn run(&self, schedules: &mut Schedules) {
        for (_, schedule) in schedules.iter_mut() {
            if schedule.graph().system_sets.get_key(self.0).is_none() {
                let pass = SystemOrderPass::new(schedule);
                // Configuring a set also has a schedule that was built already build again.
                schedule.add_build_pass(pass).configure_sets(HasOrderPass);
            }
        }
    }
}
