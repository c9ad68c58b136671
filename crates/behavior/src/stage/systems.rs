//! Adds the systems of callbacks and subscribers to their schedules, in a total order.

use bevy_ecs::{prelude::*, schedule::InternedScheduleLabel, system::BoxedSystem};
use bevy_lifespan_core::{IgnorePause, PauseGame, PauseMode, Priority};
use bevy_platform::collections::HashMap;

use super::labels::{BehaviorSystems, Stage};
use crate::behavior::Options;

/// One system of a stage, by its priority and how many of that priority came before it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Turn(i32, usize);

struct Waiting {
    schedule: InternedScheduleLabel,
    priority: i32,
    ignores_pause: bool,
    system: BoxedSystem,
}

#[derive(Resource, Default)]
struct StageSystems {
    turns: HashMap<(InternedScheduleLabel, i32), usize>,
    /// Systems whose schedule was running when they were added.
    waiting: Vec<Waiting>,
}

pub(crate) fn add_callback(world: &mut World, stage: Stage, options: Options, system: BoxedSystem) {
    add_system(
        world,
        stage.label(),
        options.order,
        options.ignore_pause,
        system,
    );
}

pub(crate) fn add_system(
    world: &mut World,
    schedule: InternedScheduleLabel,
    priority: i32,
    ignores_pause: bool,
    system: BoxedSystem,
) {
    (world.get_resource_or_init::<StageSystems>().waiting).push(Waiting {
        schedule,
        priority,
        ignores_pause,
        system,
    });
    add_waiting_systems(world);
}

pub(super) fn add_waiting_systems(world: &mut World) {
    if (world.get_resource::<StageSystems>()).is_none_or(|systems| systems.waiting.is_empty()) {
        return;
    }
    world.resource_scope(|world, mut systems: Mut<StageSystems>| {
        let StageSystems { turns, waiting } = &mut *systems;
        let mut schedules = world.get_resource_or_init::<Schedules>();
        let running = schedules.get_temporarily_removed();
        for next in waiting.extract_if(.., |next| !running.contains(&next.schedule)) {
            let turn = turns.entry((next.schedule, next.priority)).or_default();
            *turn += 1;
            // Bevy's schedules leave one priority unordered, and types have a total order.
            let mut system = (next.system)
                .in_set(BehaviorSystems)
                .in_set(Priority(next.priority))
                .in_set(Turn(next.priority, *turn))
                .after_ignore_deferred(Turn(next.priority, *turn - 1));
            if next.ignores_pause {
                system = system.in_set(IgnorePause);
            } else if [Stage::FixedUpdate, Stage::Update]
                .map(Stage::label)
                .contains(&next.schedule)
            {
                system = system.run_if(not_fully_paused);
            }
            schedules.add_systems(next.schedule, system);
        }
    });
}

fn not_fully_paused(pause: Option<Res<PauseGame>>) -> bool {
    pause.is_none_or(|pause| pause.mode() != Some(PauseMode::Full))
}
