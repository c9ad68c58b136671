use core::{
    ops::{Deref, DerefMut},
    time::Duration,
};

use bevy_app::{App, Plugin, Plugins, PluginsState, TaskPoolPlugin};
use bevy_lifespan_behavior::BehaviorPlugin;
use bevy_lifespan_core::LifecyclePlugin;
use bevy_lifespan_inspect::{InspectExt, Trace, TracePlugin};
use bevy_lifespan_subscene::SubScenePlugin;
use bevy_time::{Real, Time, TimePlugin, TimeUpdateStrategy};

/// A headless [`App`] with manual time, for testing a game. It derefs to the app.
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
