//! The per-frame stages.

mod camera;
mod immersive;
mod subscribers;

use bevy_app::{App, FixedUpdate, Last, MainScheduleOrder, Update};
use bevy_ecs::{
    prelude::*,
    schedule::{InternedScheduleLabel, ScheduleLabel},
    system::BoxedSystem,
};
use bevy_lifespan_core::{
    BeforeSceneSystemGroup, IgnorePause, LateUpdate, OrderFirst, PauseGame, PauseMode, Priority,
    internal::{add_gameplay_stage, add_ordered_schedule},
};
use bevy_platform::collections::HashMap;

pub use camera::{Cameras, CurrentCamera};
pub use immersive::{HostFrame, ImmersiveSession, SessionVisibility};
pub(crate) use subscribers::subscribe;

use crate::{behavior::Options, flags::Duty};

/// Runs after `PostUpdate`, in the frames for which the host has supplied an XR frame. A full
/// pause stops it.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ImmersiveFrame;

/// Runs after [`ImmersiveFrame`] and before [`Draw`], paused or not. Transforms have propagated.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PreRender;

/// Runs once for each of the [`Cameras`], before `Last`, paused or not. [`CurrentCamera`] names it.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Draw;

/// The set of the behaviors' callbacks and the subscribers in each stage.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BehaviorSystems;

/// A per-frame stage, named for its schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Bevy's `FixedUpdate`.
    FixedUpdate,
    /// Bevy's `Update`.
    Update,
    /// [`LateUpdate`].
    LateUpdate,
    /// [`ImmersiveFrame`].
    ImmersiveFrame,
    /// [`PreRender`].
    PreRender,
    /// [`Draw`].
    Draw,
}

impl Stage {
    fn label(self) -> InternedScheduleLabel {
        match self {
            Self::FixedUpdate => FixedUpdate.intern(),
            Self::Update => Update.intern(),
            Self::LateUpdate => LateUpdate.intern(),
            Self::ImmersiveFrame => ImmersiveFrame.intern(),
            Self::PreRender => PreRender.intern(),
            Self::Draw => Draw.intern(),
        }
    }

    pub(crate) fn duty(self) -> Duty {
        match self {
            Self::PreRender | Self::Draw => Duty::Draws,
            _ => Duty::Updates,
        }
    }
}

/// Runs the stages that follow `PostUpdate`.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Present;

pub(crate) fn install(app: &mut App) {
    let world = app.world_mut();
    add_gameplay_stage(world, ImmersiveFrame);
    add_ordered_schedule(world, PreRender);
    add_ordered_schedule(world, Draw);
    add_ordered_schedule(world, Present);
    (world.resource_mut::<MainScheduleOrder>()).insert_before(Last, Present);
    let mut cameras = camera::CameraPass::new(world);
    let labels = [Stage::ImmersiveFrame, Stage::PreRender, Stage::Draw].map(Stage::label);
    let present = move |world: &mut World| {
        let [immersive, pre_render, draw] = labels;
        immersive::run_with_frame(world, immersive);
        let _ = world.try_run_schedule(pre_render);
        cameras.run(world, draw);
    };
    app.init_resource::<ImmersiveSession>()
        .add_systems(Present, present)
        .add_systems(
            BeforeSceneSystemGroup,
            (immersive::begin_frame, add_waiting_systems).in_set(OrderFirst),
        );
}

/// One system of a stage, by its priority and how many of that priority came before it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Turn(i32, usize);

struct Waiting {
    stage: Stage,
    priority: i32,
    ignores_pause: bool,
    system: BoxedSystem,
}

#[derive(Resource, Default)]
struct StageSystems {
    turns: HashMap<(Stage, i32), usize>,
    /// Systems whose schedule was running when they were added.
    waiting: Vec<Waiting>,
}

pub(crate) fn add_callback(world: &mut World, stage: Stage, options: Options, system: BoxedSystem) {
    add_system(world, stage, options.order, options.ignore_pause, system);
}

fn add_system(
    world: &mut World,
    stage: Stage,
    priority: i32,
    ignores_pause: bool,
    system: BoxedSystem,
) {
    (world.get_resource_or_init::<StageSystems>().waiting).push(Waiting {
        stage,
        priority,
        ignores_pause,
        system,
    });
    add_waiting_systems(world);
}

fn add_waiting_systems(world: &mut World) {
    if (world.get_resource::<StageSystems>()).is_none_or(|systems| systems.waiting.is_empty()) {
        return;
    }
    world.resource_scope(|world, mut systems: Mut<StageSystems>| {
        let StageSystems { turns, waiting } = &mut *systems;
        let mut schedules = world.get_resource_or_init::<Schedules>();
        let running = schedules.get_temporarily_removed();
        for next in waiting.extract_if(.., |next| !running.contains(&next.stage.label())) {
            let turn = turns.entry((next.stage, next.priority)).or_default();
            *turn += 1;
            // Bevy's schedules leave one priority unordered, and types have a total order.
            let mut system = (next.system)
                .in_set(BehaviorSystems)
                .in_set(Priority(next.priority))
                .in_set(Turn(next.priority, *turn))
                .after_ignore_deferred(Turn(next.priority, *turn - 1));
            if next.ignores_pause {
                system = system.in_set(IgnorePause);
            } else if matches!(next.stage, Stage::FixedUpdate | Stage::Update) {
                system = system.run_if(not_fully_paused);
            }
            schedules.add_systems(next.stage.label(), system);
        }
    });
}

fn not_fully_paused(pause: Option<Res<PauseGame>>) -> bool {
    pause.is_none_or(|pause| pause.mode() != Some(PauseMode::Full))
}
