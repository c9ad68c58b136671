use bevy_ecs::{prelude::*, schedule::ScheduleLabel};

use crate::{order, pause::FullPauseGate};

/// The schedule that runs the frame's rounds, after `PreUpdate` and state transitions.
///
/// A round plays `InstantiateCommands`, runs `InitializeSystemGroup` and runs
/// `DestroySystemGroup`. Rounds repeat until one has nothing to do.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BeforeSceneSystemGroup;

/// The schedule in which finished loads enter the world, after [`BeforeSceneSystemGroup`].
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SceneSystemGroup;

/// The last schedule before gameplay. It first initializes what has just loaded, with more rounds
/// if that spawns or marks, and last ticks the timers.
///
/// A full pause stops your systems in it.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BeginSimulationSystemGroup;

/// Runs after `Update` and before transforms propagate. A full pause stops it.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LateUpdate;

/// The set of the system that runs the rounds in [`BeforeSceneSystemGroup`], at priority 0.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RoundSystems;

/// Makes `label` a lifecycle schedule that a full pause stops.
pub fn add_gameplay_stage(world: &mut World, label: impl ScheduleLabel) {
    let label = label.intern();
    // First, so that a system that pauses the game is ordered against those that it stops.
    world
        .get_resource_or_init::<Schedules>()
        .entry(label)
        .add_build_pass(FullPauseGate::default());
    order::add_ordered_schedule(world, label);
}
