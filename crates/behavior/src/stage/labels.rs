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
