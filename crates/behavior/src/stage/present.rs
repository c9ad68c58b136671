use bevy_app::{App, Last, MainScheduleOrder};
use bevy_ecs::{prelude::*, schedule::ScheduleLabel};
use bevy_lifespan_core::{
    BeforeSceneSystemGroup, BeginSimulationSystemGroup, OrderFirst, OrderLast,
    internal::{add_gameplay_stage, add_ordered_schedule},
};

#[cfg(feature = "bevy_transform")]
use super::transforms::LatePropagation;
use super::{
    camera,
    immersive::{self, ImmersiveSession},
    labels::{BehaviorSystems, Draw, ImmersiveFrame, PreRender, Stage},
    systems::add_waiting_systems,
};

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
    #[cfg(feature = "bevy_transform")]
    let mut propagation = LatePropagation::default();
    let labels = [Stage::ImmersiveFrame, Stage::PreRender, Stage::Draw].map(Stage::label);
    let present = move |world: &mut World| {
        let [immersive, pre_render, draw] = labels;
        #[cfg(feature = "bevy_transform")]
        propagation.begin(world, [immersive, pre_render]);
        immersive::run_with_frame(world, immersive);
        let _ = world.try_run_schedule(pre_render);
        #[cfg(feature = "bevy_transform")]
        propagation.finish(world);
        cameras.run(world, draw);
    };
    app.init_resource::<ImmersiveSession>()
        // The scopes' timers. A pause that begins earlier in this schedule resumes there.
        .configure_sets(
            BeginSimulationSystemGroup,
            BehaviorSystems.in_set(OrderLast),
        )
        .add_systems(Present, present)
        .add_systems(
            BeforeSceneSystemGroup,
            (immersive::begin_frame, add_waiting_systems).in_set(OrderFirst),
        );
}
