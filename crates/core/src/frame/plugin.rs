use bevy_app::{
    App, AppExit, FixedLast, FixedMainScheduleOrder, Main, MainScheduleOrder, Plugin,
    RunFixedMainLoop, Update,
};
use bevy_ecs::{message::MessageCursor, prelude::*, schedule::ScheduleLabel};

use super::schedules::{
    BeforeSceneSystemGroup, BeginSimulationSystemGroup, LateUpdate, RoundSystems, SceneSystemGroup,
    add_gameplay_stage,
};
use crate::{
    destroy_flag::DestroyEntity,
    ext::LifecycleWorldExt,
    initialize::{InitializeEntity, InitializeSubSceneEntity},
    linger::Linger,
    order::{OrderFirst, Priority, add_ordered_schedule},
    ownership::{Ghost, LinkedEntityGroup, LinkedTo, OutlivesOwner},
    pause::{IgnorePause, PauseClock},
    round::Runner,
    settings::LifecycleSettings,
    steps::RoundKind,
};

/// The core alone: groups, buffers, pause and shutdown. Most games add `LifecyclePlugins`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct LifecyclePlugin;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct AfterFixedStep;

impl Plugin for LifecyclePlugin {
    fn build(&self, app: &mut App) {
        let world = app.world_mut();
        world.init_lifecycle();
        add_ordered_schedule(world, BeforeSceneSystemGroup);
        add_ordered_schedule(world, SceneSystemGroup);
        add_ordered_schedule(world, AfterFixedStep);
        add_gameplay_stage(world, BeginSimulationSystemGroup);
        add_gameplay_stage(world, LateUpdate);

        // State transitions go after `PreUpdate`, so this anchor works in any plugin order.
        let mut order = world.resource_mut::<MainScheduleOrder>();
        order.insert_before(RunFixedMainLoop, BeforeSceneSystemGroup);
        order.insert_before(RunFixedMainLoop, SceneSystemGroup);
        order.insert_before(RunFixedMainLoop, BeginSimulationSystemGroup);
        order.insert_after(Update, LateUpdate);
        world
            .resource_mut::<FixedMainScheduleOrder>()
            .insert_after(FixedLast, AfterFixedStep);

        let open_simulation = (PauseClock::sync, initialize_loaded).chain();
        app.add_systems(Main, begin_frame.before(Main::run_main))
            .add_systems(BeforeSceneSystemGroup, run_rounds.in_set(RoundSystems))
            .add_systems(
                BeginSimulationSystemGroup,
                open_simulation
                    .in_set(OrderFirst)
                    .in_set(Priority(i32::MIN))
                    .in_set(IgnorePause),
            )
            .add_systems(AfterFixedStep, run_rounds_if_asked)
            .add_systems(Main, shut_down_on_exit.after(Main::run_main))
            .register_type::<InitializeEntity>()
            .register_type::<InitializeSubSceneEntity>()
            .register_type::<DestroyEntity>()
            .register_type::<LinkedTo>()
            .register_type::<LinkedEntityGroup>()
            .register_type::<OutlivesOwner>()
            .register_type::<Ghost>()
            .register_type::<Linger>()
            .register_type::<IgnorePause>();
    }
}

fn begin_frame(world: &mut World) {
    Runner::with(world, |runner, world| runner.adopt_new_schedules(world));
    PauseClock::sync(world);
}

fn initialize_loaded(world: &mut World) {
    Runner::with(world, Runner::open_simulation);
}

fn run_rounds(world: &mut World) {
    Runner::with(world, |runner, world| {
        runner.run_rounds(world, RoundKind::BeforeScene)
    });
}

fn run_rounds_if_asked(world: &mut World) {
    if (world.get_resource::<LifecycleSettings>()).is_some_and(|s| s.rounds_after_fixed_step) {
        world.run_rounds();
    }
}

fn shut_down_on_exit(world: &mut World, mut exits: Local<MessageCursor<AppExit>>) {
    let mut any_exit = |world: &World| {
        (world.get_resource::<Messages<AppExit>>()).is_some_and(|all| exits.read(all).count() > 0)
    };
    if any_exit(world) {
        world.shut_down();
        // One that clean-up wrote asks for the shutdown that has just run.
        any_exit(world);
    }
}
