use bevy_app::{
    App, FixedLast, FixedMainScheduleOrder, Main, MainScheduleOrder, Plugin, RunFixedMainLoop,
    RunFixedMainLoopSystems, Update,
};
use bevy_ecs::{prelude::*, schedule::ScheduleLabel};

use super::exit::{SeenExits, shut_down_on_exit, watch_extracts};
use super::schedules::{
    BeforeSceneSystemGroup, BeginSimulationSystemGroup, LateUpdate, RoundSystems, SceneSystemGroup,
    add_gameplay_stage,
};
use crate::{
    destroy_flag::DestroyEntity,
    ext::LifecycleWorldExt,
    initialize::{InitializeEntity, InitializeSubSceneEntity},
    linger::Linger,
    order::{OrderFirst, OrderLast, Priority, add_ordered_schedule},
    ownership::{Ghost, LinkedEntityGroup, LinkedTo, OutlivesOwner},
    pause::{FramePoint, IgnorePause, PauseClock, PauseGame, PausedMessages},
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
        world.init_resource::<PausedMessages>();
        world.init_resource::<SeenExits>();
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

        add_frame_points(app);
        app.add_systems(Main, begin_frame.before(Main::run_main))
            .add_systems(BeforeSceneSystemGroup, run_rounds.in_set(RoundSystems))
            .add_systems(
                BeginSimulationSystemGroup,
                open_simulation
                    .in_set(OrderFirst)
                    .in_set(Priority(i32::MIN))
                    .in_set(IgnorePause),
            )
            .add_systems(AfterFixedStep, end_fixed_step)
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

    fn cleanup(&self, app: &mut App) {
        watch_extracts(app);
    }
}

/// Adds the points at which a pause cuts a frame. The first is in [`open_simulation`].
fn add_frame_points(app: &mut App) {
    use RunFixedMainLoopSystems::*;
    let at = |point| move |world: &mut World| PauseClock::pass(world, point);
    let around_fixed_steps = (
        (at(FramePoint::BeforeFixedSteps).after(BeforeFixedMainLoop)).before(FixedMainLoop),
        at(FramePoint::AfterFixedSteps).after(AfterFixedMainLoop),
    );
    app.add_systems(RunFixedMainLoop, around_fixed_steps.ambiguous_with_all())
        .add_systems(
            BeginSimulationSystemGroup,
            at(FramePoint::BeforeTimers)
                .in_set(OrderLast)
                .in_set(Priority(i32::MIN))
                .in_set(IgnorePause),
        );
}

fn begin_frame(world: &mut World) {
    Runner::with(world, |runner, world| runner.adopt_new_schedules(world));
    PauseClock::begin_frame(world);
    if world.get_resource().is_some_and(PauseGame::is_paused) {
        PausedMessages::drop_old(world);
    }
}

fn open_simulation(world: &mut World) {
    PauseClock::pass(world, FramePoint::BeforeSimulation);
    Runner::with(world, Runner::open_simulation);
}

fn run_rounds(world: &mut World) {
    Runner::with(world, |runner, world| {
        runner.run_rounds(world, RoundKind::BeforeScene)
    });
}

fn end_fixed_step(world: &mut World) {
    PausedMessages::end_fixed_step(world);
    if (world.get_resource::<LifecycleSettings>()).is_some_and(|s| s.rounds_after_fixed_step) {
        world.run_rounds();
    }
    PauseClock::end_fixed_step(world);
}
