//! The causes that show in a system's parameters.

use bevy_app::{FixedMainScheduleOrder, MainScheduleOrder};
use bevy_ecs::{
    component::ComponentId, prelude::*, query::FilteredAccessSet, schedule::InternedScheduleLabel,
};
use bevy_lifespan_core::{
    DestroyEntity, InitializeEntity, SystemLabel,
    internal::{PassParam, systems_of},
};

use super::{Cause, Finding};
use crate::trace::LifecycleGroup;

const GROUPS: [LifecycleGroup; 2] = [LifecycleGroup::Initialize, LifecycleGroup::Destroy];

/// Builds the groups now. Bevy knows a system's access only after that, and the destroy group
/// would not be built before the first death.
pub(super) fn build_groups(world: &mut World) {
    for group in GROUPS {
        // One that is running is built already, and one that cannot be built says so when it runs.
        _ = world.try_schedule_scope(group.schedule(), |world, group| _ = group.initialize(world));
    }
}

pub(super) fn examine(world: &World) -> Vec<Finding> {
    let mut causes = Vec::new();
    for (system, params) in systems_of(world) {
        for group in GROUPS {
            let of_group = || (params.iter()).filter(|p| LifecycleGroup::of(p.group()) == group);
            let reads_pass = of_group().next().is_some();
            let is_inside = system.schedule == group.schedule();
            if reads_pass && !is_inside && !may_run_inside(world, system.schedule, group) {
                let system = system.clone();
                let fails =
                    of_group().any(|p| matches!(p, PassParam::Entering | PassParam::Leaving));
                causes.push(Cause::OutsideGroup {
                    system,
                    group,
                    fails,
                });
            }
            if !reads_pass && is_inside && filters_by_presence(world, system, group) {
                let system = system.clone();
                causes.push(Cause::FiltersByPresence { system, group });
            }
        }
    }
    causes.into_iter().map(Finding::general).collect()
}

/// How the game's systems set up and clean up.
#[derive(Clone, Copy)]
pub(super) struct CleanUpStyle {
    /// It has `Destroying` systems, and nothing that sets up a restored or cloned entity.
    pub lacks_entering: bool,
    /// It cleans up with `Leaving` alone.
    pub covers_direct_despawns: bool,
}

impl CleanUpStyle {
    pub fn of(world: &World) -> Self {
        let params: Vec<_> = systems_of(world).flat_map(|(_, params)| params).collect();
        let takes = |param| params.contains(&param);
        Self {
            lacks_entering: takes(PassParam::Destroying) && !takes(PassParam::Entering),
            covers_direct_despawns: takes(PassParam::Leaving) && !takes(PassParam::Destroying),
        }
    }
}

fn built(world: &World, label: InternedScheduleLabel) -> Option<&Schedule> {
    world.get_resource::<Schedules>()?.get(label)
}

/// An exclusive system of the group may run a schedule of the game's own, which sees the pass.
fn may_run_inside(world: &World, schedule: InternedScheduleLabel, group: LifecycleGroup) -> bool {
    let main = world.get_resource::<MainScheduleOrder>();
    let fixed = world.get_resource::<FixedMainScheduleOrder>();
    let name = format!("{schedule:?}");
    let has_its_place = main.is_some_and(|main| {
        [&main.labels, &main.startup_labels]
            .iter()
            .any(|l| l.contains(&schedule))
    }) || fixed.is_some_and(|fixed| fixed.labels.contains(&schedule))
        || GROUPS.iter().any(|other| other.schedule() == schedule)
        || ["OnEnter(", "OnExit(", "OnTransition "]
            .iter()
            .any(|start| name.starts_with(start));
    let has_exclusive_system = || {
        let systems = built(world, group.schedule()).and_then(|s| s.systems_with_access().ok());
        systems.is_none_or(|mut all| all.any(|(_, system)| system.access().is_exclusive()))
    };
    !has_its_place && has_exclusive_system()
}

fn filters_by_presence(world: &World, label: &SystemLabel, group: LifecycleGroup) -> bool {
    let flag = match group {
        LifecycleGroup::Initialize => world.component_id::<InitializeEntity>(),
        LifecycleGroup::Destroy => world.component_id::<DestroyEntity>(),
    };
    let systems = built(world, label.schedule).and_then(|s| s.systems_with_access().ok());
    let system = systems.and_then(|mut all| all.find(|&(key, _)| key == label.key));
    system.zip(flag).is_some_and(|((_, system), flag)| {
        requires_without_reading(&system.access().to_filtered_access_set(), flag)
    })
}

fn requires_without_reading(access: &FilteredAccessSet, flag: ComponentId) -> bool {
    !access.combined_access().has_read(flag)
        && (access.filtered_accesses().iter())
            .any(|query| (query.filter_sets().iter()).all(|filter| filter.with().contains(flag)))
}
