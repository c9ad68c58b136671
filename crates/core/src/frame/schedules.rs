use bevy_ecs::{prelude::*, schedule::ScheduleLabel};

use crate::{order, pause::FullPauseGate};

/// The schedule that runs the frame's rounds, after `PreUpdate` and state transitions.
///
/// A round plays `InstantiateCommands`, runs `InitializeSystemGroup` and runs
/// `DestroySystemGroup`. Rounds repeat until one has nothing to do.
///
/// Order a system against the rounds with [`RoundSystems`]. This example shows all four of our
/// schedules around `Update`:
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Resource, Default)]
/// struct Log(Vec<&'static str>);
///
/// let say = |word: &'static str| move |mut log: ResMut<Log>| log.0.push(word);
/// let mut game = Harness::default();
/// game.init_resource::<Log>()
///     .add_systems(LateUpdate, say("late"))
///     .add_systems(Update, say("update"))
///     .add_systems(BeginSimulationSystemGroup, say("begin"))
///     .add_systems(SceneSystemGroup, say("loads"))
///     .add_systems(BeforeSceneSystemGroup, say("rounds"));
///
/// let log = game.step().world().resource::<Log>();
/// assert_eq!(log.0, ["rounds", "loads", "begin", "update", "late"]);
/// ```
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BeforeSceneSystemGroup;

/// The schedule in which finished loads enter the world, after [`BeforeSceneSystemGroup`].
///
/// See [`BeforeSceneSystemGroup`] for an example.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SceneSystemGroup;

/// The last schedule before the fixed steps and `Update`.
///
/// It begins by initializing what has just loaded, and runs more rounds if that spawns or marks
/// entities. Your systems come next, and the timers tick last. A full pause stops your systems,
/// unless they are in the set [`IgnorePause`](crate::IgnorePause).
///
/// See [`BeforeSceneSystemGroup`] for an example.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BeginSimulationSystemGroup;

/// The schedule after `Update` and before transforms propagate.
///
/// Move a camera here, so that it follows this frame's positions. A full pause stops its systems,
/// unless they are in the set [`IgnorePause`](crate::IgnorePause).
///
/// See [`BeforeSceneSystemGroup`] for an example.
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
