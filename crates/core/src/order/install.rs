//! Gives schedules our build pass.

use bevy_ecs::{
    prelude::*,
    schedule::{InternedSystemSet, ScheduleLabel},
};

use super::{executor::AdaptiveExecutor, pass::SystemOrderPass};

/// An empty set whose presence shows that a schedule has our build pass.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct HasOrderPass;

/// Makes `label` a lifecycle schedule, in which every system has a priority.
pub fn add_ordered_schedule(world: &mut World, label: impl ScheduleLabel) {
    let mut schedules = world.get_resource_or_init::<Schedules>();
    let schedule = schedules.entry(label);
    let pass = SystemOrderPass::total(schedule);
    schedule
        .set_executor(AdaptiveExecutor::new(pass.has_parallel_systems()))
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
