//! The frame: where rounds, stages and shutdown sit among Bevy's schedules.

mod ext;
mod plugin;
mod rounds;
mod shutdown;

use bevy_ecs::{prelude::*, schedule::ScheduleLabel};

pub use ext::{LifecycleAppExt, LifecycleWorldExt};
pub use plugin::LifecyclePlugin;
pub use shutdown::ShuttingDown;

use crate::{
    destroy::DestroySystemGroup,
    destroy_flag::DestroyEntity,
    hooks::GroupKind,
    initialize::{InitializeEntity, InitializeSystemGroup},
    order::{self, Probe, SystemLabel},
    pause::FullPauseGate,
};

/// Enrols an entity: it is initialized once, and can be destroyed.
#[derive(Bundle, Clone, Copy, Debug, Default)]
pub struct Lifecycle {
    initialize: InitializeEntity,
    destroy: DestroyEntity,
}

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

/// How rounds run. Insert it before or after the plugins, or change it at any time.
#[derive(Resource, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LifecycleSettings {
    /// The most rounds in a row; at least one runs. What is left waits, with a warning. 16 by
    /// default.
    pub max_rounds: u32,
    /// Also runs rounds after each fixed step, so that births and deaths in fixed-step gameplay
    /// do not depend on the frame rate. Off by default.
    pub rounds_after_fixed_step: bool,
}

impl Default for LifecycleSettings {
    fn default() -> Self {
        Self {
            max_rounds: 16,
            rounds_after_fixed_step: false,
        }
    }
}

impl LifecycleSettings {
    /// Sets [`Self::max_rounds`].
    #[must_use]
    pub fn with_max_rounds(mut self, rounds: u32) -> Self {
        self.max_rounds = rounds;
        self
    }

    /// Turns [`Self::rounds_after_fixed_step`] on.
    #[must_use]
    pub fn with_rounds_after_fixed_step(mut self) -> Self {
        self.rounds_after_fixed_step = true;
        self
    }
}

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

/// Every system of the schedules built so far, with the groups whose pass it reads.
pub fn systems_of(world: &World) -> impl Iterator<Item = (&SystemLabel, Vec<GroupKind>)> {
    use core::any::TypeId;
    let groups = [
        (TypeId::of::<InitializeSystemGroup>(), GroupKind::Initialize),
        (TypeId::of::<DestroySystemGroup>(), GroupKind::Destroy),
    ];
    let systems = world
        .get_resource::<Probe>()
        .into_iter()
        .flat_map(Probe::systems);
    systems.map(move |(label, kinds)| {
        let read = groups.iter().filter(|(id, _)| kinds.contains(id));
        (label, read.map(|&(_, group)| group).collect())
    })
}
