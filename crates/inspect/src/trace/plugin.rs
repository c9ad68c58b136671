use core::fmt;
use std::sync::Arc;

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;

use super::{
    recorder::{DEFAULT_CAPACITY, Recorder},
    translator::Filter,
};

/// Records a `Trace`, which `InspectExt::trace` returns.
///
/// It takes no entity id and changes no order, so the game runs as it does without it. Adding it
/// again keeps the events and replaces the settings.
///
/// Events are recorded as they happen. Once the capacity is reached, the oldest are dropped.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Boss;
///
/// let mut app = App::new();
/// app.add_plugins((bevy_time::TimePlugin, LifecyclePlugins));
/// app.add_plugins(TracePlugin::default().only(|entity| entity.contains::<Boss>()));
/// let boss = app.world_mut().spawn((Lifecycle::default(), Boss)).id();
/// let rat = app.world_mut().spawn(Lifecycle::default()).id();
/// app.update();
///
/// let trace = app.world().trace().unwrap();
/// assert_eq!([boss, rat].map(|entity| trace.events_of(entity).count()), [1, 0]);
/// ```
#[derive(Clone)]
pub struct TracePlugin {
    capacity: usize,
    filter: Option<Filter>,
}

impl Default for TracePlugin {
    fn default() -> Self {
        Self {
            capacity: DEFAULT_CAPACITY,
            filter: None,
        }
    }
}

impl TracePlugin {
    /// Keeps the latest `events` events, 500,000 by default. Each takes 72 bytes, and memory is
    /// taken as they come.
    #[must_use]
    pub fn with_capacity(mut self, events: usize) -> Self {
        self.capacity = events;
        self
    }

    /// Records births and deaths only of entities that `filter` accepts. One that it accepts at
    /// birth is followed to its end. Passes, playbacks, loads and pauses are all kept.
    #[must_use]
    pub fn only(mut self, filter: impl Fn(EntityRef) -> bool + Send + Sync + 'static) -> Self {
        self.filter = Some(Arc::new(filter));
        self
    }
}

impl fmt::Debug for TracePlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TracePlugin")
            .field("capacity", &self.capacity)
            .finish_non_exhaustive()
    }
}

impl Plugin for TracePlugin {
    fn build(&self, app: &mut App) {
        Recorder::install(app);
        if let Some(mut recorder) = Recorder::of_mut(&mut app.world_mut().into()) {
            recorder.configure(self.capacity, self.filter.clone());
        }
    }

    fn is_unique(&self) -> bool {
        false
    }
}
