use core::{
    ops::{Deref, DerefMut},
    time::Duration,
};

use bevy_app::{App, Plugin, Plugins, PluginsState, TaskPoolPlugin};
use bevy_ecs::prelude::*;
use bevy_lifespan_behavior::BehaviorPlugin;
use bevy_lifespan_core::LifecyclePlugin;
use bevy_lifespan_inspect::{InspectExt, Trace, TracePlugin};
use bevy_lifespan_subscene::SubScenePlugin;
use bevy_time::{Real, Time, TimePlugin, TimeUpdateStrategy};

use crate::platform::let_tasks_run;

/// A headless [`App`] with manual time, for testing a game. It derefs to the app.
///
/// Time passes only in [`Self::step`] and its siblings, and `Startup` runs in the first of them.
/// Loads still run on other threads, so wait for one with [`Self::load`] or [`Self::step_until`].
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component, Countdown)]
/// struct Fuse(f32);
///
/// fn grenades(app: &mut App) {
///     app.add_plugins(DestroyTimer::<Fuse>::default());
/// }
///
/// let mut game = Harness::new(grenades);
/// let before = game.step().checkpoint();
/// game.world_mut().spawn((Lifecycle::default(), Fuse(1.0)));
///
/// game.step_frames(128) // Two seconds.
///     .assert_once_each()
///     .assert_no_leaks(&before)
///     .assert_no_findings();
/// ```
#[derive(Debug)]
pub struct Harness {
    app: App,
}

impl Harness {
    /// The time that [`Self::step`] lets pass. It is Bevy's default fixed step, so each frame has
    /// exactly one.
    pub const FRAME: Duration = Duration::from_micros(15_625);

    /// Wraps `plugins`, and adds the lifecycle, time, task pools and a [`TracePlugin`] where they
    /// have not.
    ///
    /// It adds nothing for Bevy's states. A game that scopes entities to them needs `StatesPlugin`
    /// and `LifecyclePlugins` among `plugins`.
    pub fn new<M>(plugins: impl Plugins<M>) -> Self {
        let mut harness = Self { app: App::new() };
        harness.app.add_plugins(plugins);
        harness.ensure::<TaskPoolPlugin>();
        harness.ensure::<TimePlugin>();
        harness.ensure::<LifecyclePlugin>();
        harness.ensure::<SubScenePlugin>();
        harness.ensure::<BehaviorPlugin>();
        harness.ensure::<TracePlugin>();
        // Bevy's first update only starts the clock, which would make the first frame last no time.
        let mut clock = harness.app.world_mut().resource_mut::<Time<Real>>();
        clock.update_with_duration(Duration::ZERO);
        harness
    }

    fn ensure<P: Plugin + Default>(&mut self) {
        if !self.app.is_plugin_added::<P>() {
            self.app.add_plugins(P::default());
        }
    }

    /// What has happened so far.
    ///
    /// # Panics
    ///
    /// If the app's world has been cleared or replaced.
    pub fn trace(&self) -> &Trace {
        (self.app.world().trace()).expect("the harness's world has lost its recorder")
    }

    /// Runs one frame of [`Self::FRAME`].
    pub fn step(&mut self) -> &mut Self {
        self.step_by(Self::FRAME)
    }

    /// Runs `frames` frames of [`Self::FRAME`].
    pub fn step_frames(&mut self, frames: u32) -> &mut Self {
        for _ in 0..frames {
            self.step();
        }
        self
    }

    /// Runs one frame that lasts `time`. Bevy's virtual clock still caps a frame at 250 ms.
    pub fn step_by(&mut self, time: Duration) -> &mut Self {
        if self.app.plugins_state() == PluginsState::Ready {
            self.app.finish();
            self.app.cleanup();
        }
        self.app
            .insert_resource(TimeUpdateStrategy::ManualDuration(time));
        self.app.update();
        self
    }

    /// Steps until `is_done`, which is asked first.
    ///
    /// # Panics
    ///
    /// If it is still false after `max_frames`.
    #[track_caller]
    pub fn step_until(
        &mut self,
        max_frames: u32,
        is_done: impl FnMut(&mut World) -> bool,
    ) -> &mut Self {
        assert!(
            self.wait(max_frames, is_done),
            "still waiting after {max_frames} frames"
        );
        self
    }

    /// Returns whether `is_done` came true in time.
    pub(crate) fn wait(
        &mut self,
        max_frames: u32,
        mut is_done: impl FnMut(&mut World) -> bool,
    ) -> bool {
        for frame in 0..max_frames {
            if is_done(self.world_mut()) {
                return true;
            }
            if frame >= 8 {
                let_tasks_run();
            }
            self.step();
        }
        is_done(self.world_mut())
    }
}

impl Default for Harness {
    fn default() -> Self {
        Self::new(())
    }
}

impl Deref for Harness {
    type Target = App;

    fn deref(&self) -> &App {
        &self.app
    }
}

impl DerefMut for Harness {
    fn deref_mut(&mut self) -> &mut App {
        &mut self.app
    }
}
