//! Makes Bevy's clocks follow the pause.
//!
//! Virtual time advances at the start of a frame, before anyone can take a hold in it. So a hold
//! cuts the frame at the next [`FramePoint`], and the first frame after the pause plays the rest
//! from that point. Each system gets the frame's time once, and no clock ever runs backward.

use core::{mem::take, time::Duration};

use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, Virtual};

use super::holds::{PauseGame, PauseHolder};
use crate::{events::RoundEvent, slots::Slots};

/// The points at which a pause can cut a frame, in the frame's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FramePoint {
    BeforeSimulation,
    BeforeTimers,
    BeforeFixedSteps,
    AfterFixedSteps,
}

/// What the clocks need in order to go on where a pause stopped them.
#[derive(Resource, Default)]
pub(crate) struct PauseClock {
    last_seen: PauseGame,
    /// False if the game had stopped virtual time by itself, which is then not ours to restart.
    stopped_time: bool,
    /// The delta that the systems after this point have not had.
    cut: Option<(FramePoint, Duration)>,
    /// The fixed steps that were due, and have not run.
    withheld_steps: Duration,
    /// Whether this frame has seen a hold. Time goes on only in the frame after the release.
    frame_was_paused: bool,
}

impl PauseClock {
    /// Runs before Bevy advances its clocks.
    pub fn begin_frame(world: &mut World) {
        let Some(is_paused) = Self::follow_holders(world) else {
            return;
        };
        let mut clock = world.resource_mut::<Self>();
        clock.frame_was_paused = is_paused;
        if is_paused {
            // The last frame's delta has been used.
            Self::stop_time(world);
        } else if clock.cut.is_none() {
            Self::restart_time(world);
        }
    }

    /// Cuts the frame at `point` if a pause has begun, or goes on from there if one has ended.
    pub fn pass(world: &mut World, point: FramePoint) {
        let Some(is_paused) = Self::follow_holders(world) else {
            return;
        };
        if is_paused {
            let delta = Self::stop_time(world);
            let mut clock = world.resource_mut::<Self>();
            clock.frame_was_paused = true;
            if !delta.is_zero() {
                clock.cut.get_or_insert((point, Duration::ZERO)).1 += delta;
            }
        } else if !world.resource::<Self>().frame_was_paused {
            Self::resume(world, point);
        }
    }

    /// Keeps the frame's other fixed steps from running if this one has begun a pause.
    pub fn end_fixed_step(world: &mut World) {
        if Self::follow_holders(world) == Some(true)
            && let Some(mut fixed) = world.get_resource_mut::<Time<Fixed>>()
        {
            // The part of a step stays, since plugins interpolate by it.
            let part = fixed.overstep().as_nanos() % fixed.timestep().as_nanos();
            let steps = fixed.overstep() - Duration::from_nanos(part as u64);
            fixed.discard_overstep(steps);
            world.resource_mut::<Self>().withheld_steps += steps;
        }
    }

    /// Whether the game is paused. `None` if it is not, and nothing is left of the last pause.
    fn follow_holders(world: &mut World) -> Option<bool> {
        let (pause, clock) = (
            world.get_resource::<PauseGame>()?,
            world.get_resource::<Self>()?,
        );
        if !pause.is_paused() && clock.is_idle() {
            return None;
        }
        release_dead_holders(world);
        let pause = world.resource::<PauseGame>();
        let is_paused = pause.is_paused();
        if *pause != world.resource::<Self>().last_seen {
            let pause = pause.clone();
            world.resource_mut::<Self>().last_seen = pause;
            Slots::emit(world, RoundEvent::PauseChanged);
        }
        Some(is_paused)
    }

    fn is_idle(&self) -> bool {
        !(self.last_seen.is_paused() || self.stopped_time || self.frame_was_paused)
            && self.cut.is_none()
            && self.withheld_steps.is_zero()
    }

    /// Returns the delta that virtual time had.
    fn stop_time(world: &mut World) -> Duration {
        let Some(mut time) = world.get_resource_mut::<Time<Virtual>>() else {
            return Duration::ZERO;
        };
        let delta = time.delta();
        if !time.is_paused() {
            time.pause();
            world.resource_mut::<Self>().stopped_time = true;
        }
        if !delta.is_zero() {
            set_delta(world, Duration::ZERO);
        }
        delta
    }

    fn restart_time(world: &mut World) {
        if take(&mut world.resource_mut::<Self>().stopped_time)
            && let Some(mut time) = world.get_resource_mut::<Time<Virtual>>()
        {
            time.unpause();
        }
    }

    /// Hands out what the pause withheld at `point`, unless the game keeps time stopped itself.
    fn resume(world: &mut World, point: FramePoint) {
        let Some(time) = world.get_resource::<Time<Virtual>>() else {
            return;
        };
        let (is_stopped, delta) = (time.is_paused(), time.delta());
        let mut clock = world.resource_mut::<Self>();
        if is_stopped && !clock.stopped_time {
            return;
        }
        if let Some((_, withheld)) = clock.cut.take_if(|(at, _)| *at == point) {
            Self::restart_time(world);
            set_delta(world, delta + withheld);
        }
        if point == FramePoint::BeforeFixedSteps {
            let steps = take(&mut world.resource_mut::<Self>().withheld_steps);
            if let Some(mut fixed) = world.get_resource_mut::<Time<Fixed>>() {
                fixed.accumulate_overstep(steps);
            }
        }
    }
}

fn release_dead_holders(world: &mut World) {
    let first_dead = |world: &World| {
        let mut holders = world.resource::<PauseGame>().holders();
        holders.find_map(|(holder, _)| match *holder {
            PauseHolder::Entity(entity) if !world.entities().contains(entity) => Some(entity),
            _ => None,
        })
    };
    while let Some(dead) = first_dead(world) {
        world.resource_mut::<PauseGame>().release(dead);
    }
}

/// Changes the delta of virtual time and leaves its elapsed time, for which Bevy has no call.
fn set_delta(world: &mut World, delta: Duration) {
    let mut time = world.resource_mut::<Time<Virtual>>();
    let mut changed = Time::new_with(*time.context());
    changed.set_wrap_period(time.wrap_period());
    changed.advance_to(time.elapsed().saturating_sub(delta));
    changed.advance_to(time.elapsed());
    *time = changed;
    if let Some(mut time) = world.get_resource_mut::<Time>() {
        *time = changed.as_generic();
    }
}
