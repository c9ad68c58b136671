use bevy_ecs::prelude::*;

use crate::trace::{Recorder, Trace};

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy_ecs::world::World {}
}

/// Looks into the lifecycle of a [`World`].
pub trait InspectExt: sealed::Sealed {
    /// What has been recorded, if the app has a `TracePlugin`.
    fn trace(&self) -> Option<&Trace>;
}

impl InspectExt for World {
    fn trace(&self) -> Option<&Trace> {
        Recorder::of(self).map(|recorder| &recorder.trace)
    }
}
