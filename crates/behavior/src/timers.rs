//! The delays and intervals of clean-up scopes.

use core::{panic::AssertUnwindSafe, time::Duration};
use std::collections::BTreeMap;

use bevy_ecs::{
    prelude::*,
    schedule::ScheduleLabel,
    system::{BoxedSystem, RunSystemError},
};
use bevy_lifespan_core::{
    BeginSimulationSystemGroup, PauseGame, Subscription,
    internal::{report, report_panic},
};
use bevy_time::{Time, Virtual};

use crate::stage;

const WHAT: &str = "a scope's timer";

/// The most runs of one timer in a frame. A tiny interval must not hang the game.
const MOST_RUNS: u32 = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeat {
    Never,
    EachInterval,
}

struct Timer {
    length: Duration,
    repeat: Repeat,
    system: BoxedSystem,
    subscription: Subscription,
}

/// A frame costs as much as the timers that are due in it.
#[derive(Resource, Default)]
pub(crate) struct Timers {
    /// The game time that has passed outside pauses.
    now: Duration,
    /// By when they are due, and then oldest first.
    queue: BTreeMap<(Duration, u64), Timer>,
    started: u64,
    len_after_pruning: usize,
}

impl Timers {
    pub fn install(world: &mut World) {
        if !world.contains_resource::<Self>() {
            world.init_resource::<Self>();
            let tick = Box::new(IntoSystem::into_system(Self::tick));
            stage::add_system(world, BeginSimulationSystemGroup.intern(), 0, false, tick);
        }
    }

    pub fn start(
        world: &mut World,
        seconds: f32,
        repeat: Repeat,
        mut system: BoxedSystem,
        subscription: Subscription,
    ) {
        system.initialize(world);
        let timers = world.resource_mut::<Self>().into_inner();
        if timers.queue.len() > 2 * timers.len_after_pruning {
            (timers.queue).retain(|_, timer| !timer.subscription.is_cancelled());
            timers.len_after_pruning = timers.queue.len();
        }
        // Rounded down, or `0.1` would be a little more than a tenth and miss its frame. The cast
        // makes zero of NaN and of what is negative.
        let length = Duration::from_micros((f64::from(seconds) * 1e6) as u64);
        timers.started += 1;
        let timer = Timer {
            length,
            repeat,
            system,
            subscription,
        };
        (timers.queue).insert((timers.now.saturating_add(length), timers.started), timer);
    }

    fn tick(world: &mut World) {
        let Some(delta) = running_clock(world).map(Time::delta) else {
            return;
        };
        if let Some(mut timers) = world.get_resource_mut::<Self>() {
            timers.now += delta;
        }
        while let Some((key, mut timer)) = Self::take_due(world) {
            if timer.subscription.is_cancelled() {
                continue;
            }
            let run = AssertUnwindSafe(|| timer.system.run((), world));
            let outcome = std::panic::catch_unwind(run);
            // The timer goes back first, since the error handler may panic.
            if let Some(mut timers) = world.get_resource_mut::<Self>() {
                timers.put_back(key, timer);
            }
            match outcome {
                Ok(Err(RunSystemError::Failed(error))) => report(world, WHAT, error),
                Ok(_) => {}
                Err(payload) => report_panic(world, WHAT, payload),
            }
        }
    }

    fn take_due(world: &mut World) -> Option<((Duration, u64), Timer)> {
        // A timer may have begun a pause. The rest stay due until that ends.
        running_clock(world)?;
        let timers = world.get_resource_mut::<Self>()?.into_inner();
        let first = timers.queue.first_entry()?;
        (first.key().0 <= timers.now).then(|| first.remove_entry())
    }

    fn put_back(&mut self, (due, serial): (Duration, u64), timer: Timer) {
        if timer.repeat == Repeat::Never {
            // The scope may forget it now.
            return timer.subscription.cancel();
        }
        let next = if timer.length.is_zero() {
            self.now + Duration::from_nanos(1)
        } else {
            // This run and the one at `now` are the other two.
            let backlog = timer.length.saturating_mul(MOST_RUNS - 2);
            (due.saturating_add(timer.length)).max(self.now.saturating_sub(backlog))
        };
        self.queue.insert((next, serial), timer);
    }
}

/// Bevy's virtual clock, unless the game is paused.
fn running_clock(world: &World) -> Option<&Time<Virtual>> {
    let is_paused = (world.get_resource::<PauseGame>()).is_some_and(PauseGame::is_paused);
    (world.get_resource::<Time<Virtual>>()).filter(|time| !is_paused && !time.is_paused())
}
