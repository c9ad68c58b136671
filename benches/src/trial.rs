//! One subject's app, set up to do one workload's step again and again.

use core::time::Duration;
use std::time::Instant;

use bevy_app::{App, FixedMainScheduleOrder, MainScheduleOrder, TaskPoolPlugin};
use bevy_ecs::{prelude::*, schedule::SingleThreadedExecutor, system::BoxedSystem};
use bevy_lifespan::LifecyclePlugins;
use bevy_tasks::{ComputeTaskPool, TaskPool};
use bevy_time::{TimePlugin, TimeUpdateStrategy};

/// The seconds of one frame. It is exact in `f32`, so that every subject counts alike.
pub const FRAME: f32 = 1.0 / 64.0;

/// The app that every subject starts from.
pub fn plain_app() -> App {
    // One thread a core. On a small machine `TaskPoolPlugin` would leave it a single one.
    ComputeTaskPool::get_or_init(TaskPool::new);
    let mut app = App::new();
    let frame = Duration::from_secs_f32(FRAME);
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(frame));
    // The clock's first reading has no delta.
    app.update();
    app
}

/// [`plain_app`] with this library.
pub fn lifecycle_app() -> App {
    let mut app = plain_app();
    app.add_plugins(LifecyclePlugins);
    app
}

/// Keeps the frame's overhead small and equal. The lifecycle's schedules stay as users get them.
fn use_one_thread_for_bevy_schedules(app: &mut App) {
    let (main, fixed) = (
        MainScheduleOrder::default(),
        FixedMainScheduleOrder::default(),
    );
    let mut schedules = app.world_mut().resource_mut::<Schedules>();
    for label in main.labels.into_iter().chain(fixed.labels) {
        if let Some(schedule) = schedules.get_mut(label) {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
    }
}

/// An app, and what to do around each timed step.
pub struct Trial {
    app: App,
    reset: Option<BoxedSystem>,
    act: Option<BoxedSystem>,
    step: fn(&mut App),
    checksum: Option<fn(&mut App) -> u64>,
}

impl Trial {
    /// A step is one frame of `app`.
    pub fn new(mut app: App) -> Self {
        use_one_thread_for_bevy_schedules(&mut app);
        Self {
            app,
            reset: None,
            act: None,
            step: App::update,
            checksum: None,
        }
    }

    /// Runs `system` and lets the app settle before each step, untimed.
    pub fn reset<M>(mut self, system: impl IntoSystem<(), (), M>) -> Self {
        self.reset = Some(self.initialized(system));
        self
    }

    /// Runs `system` at the start of each step, timed.
    pub fn act<M>(mut self, system: impl IntoSystem<(), (), M>) -> Self {
        self.act = Some(self.initialized(system));
        self
    }

    /// Makes a step something other than one frame.
    pub fn step(mut self, step: fn(&mut App)) -> Self {
        self.step = step;
        self
    }

    /// Says how to prove the work, once all steps are done.
    pub fn checksum(mut self, checksum: fn(&mut App) -> u64) -> Self {
        self.checksum = Some(checksum);
        self
    }

    /// Runs frames that lead to the steady state.
    pub fn settle(mut self, frames: usize) -> Self {
        self.run_frames(frames);
        self
    }

    /// Runs frames, untimed.
    pub fn run_frames(&mut self, frames: usize) {
        for _ in 0..frames {
            self.app.update();
        }
    }

    /// The app's world.
    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    /// Does one step, and returns how long it took.
    pub fn time_step(&mut self) -> Duration {
        if run(&mut self.reset, &mut self.app) {
            // Bevy keeps the record of a removal for two frames.
            self.run_frames(2);
        }
        let start = Instant::now();
        run(&mut self.act, &mut self.app);
        (self.step)(&mut self.app);
        start.elapsed()
    }

    /// Ends the trial with its checksum, if it has one.
    pub fn finish(mut self) -> Option<u64> {
        self.checksum.map(|checksum| checksum(&mut self.app))
    }

    fn initialized<M>(&mut self, system: impl IntoSystem<(), (), M>) -> BoxedSystem {
        let mut system: BoxedSystem = Box::new(IntoSystem::into_system(system));
        system.initialize(self.app.world_mut());
        system
    }
}

fn run(system: &mut Option<BoxedSystem>, app: &mut App) -> bool {
    let Some(system) = system else { return false };
    (system.run((), app.world_mut())).expect("a benchmark's system has its parameters");
    true
}

/// Despawns every entity with a `T`. In Bevy 0.20.1 `despawn_all` does not free the ids, so each
/// step after it would also time the growth of the table of entities.
pub fn despawn_each<T: Component>(world: &mut World) {
    let all: Vec<_> = (world.query_filtered::<Entity, With<T>>().iter(world)).collect();
    for entity in all.into_iter().rev() {
        world.despawn(entity);
    }
}

/// Adds up `value` over every `T`.
pub fn sum<T: Component>(app: &mut App, value: impl Fn(&T) -> u64) -> u64 {
    let world = app.world_mut();
    world.query::<&T>().iter(world).map(value).sum()
}
