use core::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};
use std::sync::Arc;

use bevy_ecs::{
    error::ErrorHandler,
    prelude::*,
    schedule::{
        FixedBitSet, SingleThreadedExecutor, SystemExecutor, SystemSchedule, default_executor,
    },
};
use bevy_platform::time::Instant;

/// Waking other threads costs tens of microseconds, so shorter runs gain nothing from them.
const WORTH_THREADS: Duration = Duration::from_micros(500);

/// Runs a schedule on the calling thread while that is the faster way.
///
/// Both executors keep the schedule's order, so the choice changes no result.
pub(super) struct AdaptiveExecutor {
    serial: SingleThreadedExecutor,
    parallel: Box<dyn SystemExecutor>,
    has_parallel_systems: Arc<AtomicBool>,
    last_run_was_long: bool,
}

impl AdaptiveExecutor {
    pub fn new(has_parallel_systems: Arc<AtomicBool>) -> Self {
        Self {
            serial: SingleThreadedExecutor::new(),
            parallel: default_executor(),
            has_parallel_systems,
            last_run_was_long: true,
        }
    }
}

impl SystemExecutor for AdaptiveExecutor {
    fn init(&mut self, schedule: &SystemSchedule) {
        self.serial.init(schedule);
        self.parallel.init(schedule);
    }

    fn run(
        &mut self,
        schedule: &mut SystemSchedule,
        world: &mut World,
        skip: Option<&FixedBitSet>,
        on_error: ErrorHandler,
    ) {
        if !self.has_parallel_systems.load(Ordering::Relaxed) {
            return self.serial.run(schedule, world, skip, on_error);
        }
        let start = Instant::now();
        if self.last_run_was_long {
            self.parallel.run(schedule, world, skip, on_error);
        } else {
            self.serial.run(schedule, world, skip, on_error);
        }
        self.last_run_was_long = start.elapsed() > WORTH_THREADS;
    }

    fn set_apply_final_deferred(&mut self, apply: bool) {
        self.serial.set_apply_final_deferred(apply);
        self.parallel.set_apply_final_deferred(apply);
    }
}
