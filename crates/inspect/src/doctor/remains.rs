//! Why a body stays.

use core::time::Duration;

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{Linger, Remains, internal::owners_of};
use bevy_time::{Time, Virtual};

use super::cause::Cause;

/// A body that waits for less than this is taken to be fading still.
const USUAL_STAY: Duration = Duration::from_secs(5);

pub(super) fn not_released(world: &World, entity: EntityRef, remains: &Remains) -> Option<Cause> {
    let now = world.get_resource::<Time<Virtual>>().map(Time::elapsed);
    let is_old = now.is_none_or(|now| now.saturating_sub(remains.died_at()) > USUAL_STAY);
    // A part that was taken off its body has no time of its own.
    let is_loose =
        || !entity.contains::<Linger>() && owners_of(world, entity.id()).next().is_none();
    (is_old && (remains.awaits_release() || is_loose())).then_some(Cause::RemainsNotReleased)
}
