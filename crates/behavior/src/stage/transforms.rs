//! Propagates the transforms that are written after Bevy's own pass in `PostUpdate`.

use bevy_ecs::{
    change_detection::Tick,
    prelude::*,
    schedule::InternedScheduleLabel,
    system::{BoxedSystem, RunSystemError},
};
use bevy_lifespan_core::internal::report;
use bevy_transform::{
    components::Transform,
    systems::{
        StaticTransformOptimizations, mark_dirty_trees, propagate_parent_transforms,
        sync_simple_transforms,
    },
};

/// Bevy's own systems, run a second time over what changed between `begin` and `finish`.
#[derive(Default)]
pub(super) struct LatePropagation {
    began: Option<Tick>,
    /// Made on first use, so that a game without these stages pays nothing.
    systems: Option<(BoxedSystem<(), bool>, [BoxedSystem; 3])>,
}

impl LatePropagation {
    pub fn begin(&mut self, world: &mut World, stages: [InternedScheduleLabel; 2]) {
        let has_systems = |stage| {
            let schedule = (world.get_resource::<Schedules>()).and_then(|all| all.get(stage));
            schedule.is_some_and(|schedule| {
                schedule.systems_len() > 0 || !schedule.graph().systems.is_empty()
            })
        };
        // Without Bevy's `TransformPlugin`, which adds this resource, nothing propagates.
        let is_needed = stages.into_iter().any(has_systems)
            && world.contains_resource::<StaticTransformOptimizations>();
        self.began = is_needed.then(|| world.increment_change_tick());
    }

    pub fn finish(&mut self, world: &mut World) {
        let Some(began) = self.began.take() else {
            return;
        };
        let (any_moved, systems) = self.systems.get_or_insert_with(|| {
            let propagate = [
                initialized(world, mark_dirty_trees),
                initialized(world, propagate_parent_transforms),
                initialized(world, sync_simple_transforms),
            ];
            (initialized(world, any_moved), propagate)
        });
        any_moved.set_last_run(began);
        if !any_moved.run((), world).unwrap_or(false) {
            return;
        }
        for system in systems {
            system.set_last_run(began);
            if let Err(RunSystemError::Failed(error)) = system.run((), world) {
                report(world, "the propagation after `PreRender`", error);
            }
        }
    }
}

fn any_moved(moved: Query<(), Or<(Changed<Transform>, Changed<ChildOf>)>>) -> bool {
    !moved.is_empty()
}

fn initialized<O: 'static, M>(
    world: &mut World,
    system: impl IntoSystem<(), O, M>,
) -> BoxedSystem<(), O> {
    let mut system = Box::new(IntoSystem::into_system(system));
    system.initialize(world);
    system
}
