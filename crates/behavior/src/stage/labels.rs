use bevy_app::{FixedUpdate, Update};
use bevy_ecs::{
    prelude::*,
    schedule::{InternedScheduleLabel, ScheduleLabel},
};
use bevy_lifespan_core::LateUpdate;

use crate::flags::TickLevel;

/// Runs after `PostUpdate`, in the frames for which the host has supplied an XR frame. A full
/// pause stops it.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ImmersiveFrame;

/// Runs after [`ImmersiveFrame`] and before [`Draw`], paused or not. Transforms have propagated.
///
/// With the feature `bevy_transform`, a `Transform` that is written here propagates before
/// [`Draw`], and so shows in this frame.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PreRender;

/// Runs once for each of the [`Cameras`](crate::Cameras), before `Last`, paused or not. `CurrentCamera`
/// names it.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Draw;

/// The set of the behaviors' callbacks and the subscribers in each stage.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BehaviorSystems;

/// A per-frame stage, named for its schedule.
///
/// `on_stage` takes it, to add a system that can be taken out again while the game runs.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Resource, Default)]
/// struct Frames(u32);
///
/// let count = |mut frames: ResMut<Frames>| frames.0 += 1;
/// let mut game = Harness::default();
/// let counting = game.init_resource::<Frames>().world_mut().on_stage(Stage::Update, 0, count);
///
/// game.step_frames(3);
/// counting.cancel();
/// assert_eq!(game.step().world().resource::<Frames>().0, 3);
/// ```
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
    pub(super) fn label(self) -> InternedScheduleLabel {
        match self {
            Self::FixedUpdate => FixedUpdate.intern(),
            Self::Update => Update.intern(),
            Self::LateUpdate => LateUpdate.intern(),
            Self::ImmersiveFrame => ImmersiveFrame.intern(),
            Self::PreRender => PreRender.intern(),
            Self::Draw => Draw.intern(),
        }
    }

    pub(crate) fn tick_level(self) -> TickLevel {
        match self {
            Self::PreRender | Self::Draw => TickLevel::Draw,
            Self::Update | Self::LateUpdate | Self::ImmersiveFrame => TickLevel::Update,
            Self::FixedUpdate => TickLevel::FixedUpdate,
        }
    }
}
