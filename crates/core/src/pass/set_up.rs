//! Sets a group's systems up before its first pass.

use core::panic::AssertUnwindSafe;
use std::collections::BTreeSet;

use bevy_ecs::{
    prelude::*,
    schedule::{InternedScheduleLabel, SystemKey},
};

/// Bevy sets a system up when its schedule first runs. `Entering` and `Leaving` must be known
/// sooner: a restored entity or a direct despawn is what makes their group run.
pub(crate) struct EarlySetUp {
    group: InternedScheduleLabel,
    done: BTreeSet<SystemKey>,
    /// How many systems the group had at the last call, unless it was built.
    unbuilt_systems: Option<usize>,
}

impl EarlySetUp {
    pub fn new(group: InternedScheduleLabel) -> Self {
        Self {
            group,
            done: BTreeSet::new(),
            unbuilt_systems: None,
        }
    }

    /// Sets up the parameters of the systems that were added since the last call.
    pub fn run(&mut self, world: &mut World) {
        let group = (world.get_resource::<Schedules>()).and_then(|all| all.get(self.group));
        let unbuilt = group.filter(|group| !group.graph().systems.is_initialized());
        // A group that never runs is never built, and must not cost each frame a search.
        let count = unbuilt.map(|group| group.graph().systems.len());
        if core::mem::replace(&mut self.unbuilt_systems, count) == count {
            return;
        }
        let systems = unbuilt
            .into_iter()
            .flat_map(|group| group.graph().systems.iter());
        let keys = systems.map(|(key, ..)| key);
        let new: Vec<_> = keys.filter(|&key| self.done.insert(key)).collect();
        if new.is_empty() {
            return;
        }
        let _ = world.try_schedule_scope(self.group, |world, group| {
            for key in new {
                if let Some(system) = group.graph_mut().systems.get_mut(key) {
                    // A `Local` may need a resource that comes later. Bevy tries again when the
                    // group first runs, and reports the panic if it lasts.
                    let _ = std::panic::catch_unwind(AssertUnwindSafe(|| system.initialize(world)));
                }
            }
        });
    }
}
