use core::fmt;
use std::sync::Arc;

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;

use super::Recorder;

pub(super) type Filter = Arc<dyn Fn(EntityRef) -> bool + Send + Sync>;

/// Records a `Trace`, which `InspectExt::trace` returns.
///
/// It takes no entity id and changes no order, so the game runs as it does without it. Adding it
/// again keeps the events and replaces the settings.
#[derive(Clone)]
pub struct TracePlugin {
    pub(super) capacity: usize,
    pub(super) filter: Option<Filter>,
}

impl Default for TracePlugin {
    fn default() -> Self {
        Self {
            capacity: 500_000,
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
        Recorder::with(app.world_mut().into(), |recorder, _| {
            recorder.configure(self);
        });
    }

    fn is_unique(&self) -> bool {
        false
    }
}
