use bevy_ecs::prelude::*;

use crate::{
    doctor::{Checkup, Explanation},
    trace::{Recorder, Trace},
};

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy_ecs::world::World {}
}

/// Looks into the lifecycle of a [`World`].
///
/// ```
/// # use bevy_ecs::entity_disabling::Disabled;
/// # use bevy_lifespan::{Cause, Harness, prelude::*};
/// let mut game = Harness::default();
/// let boss = game.world_mut().spawn((Lifecycle::default(), Disabled)).id();
///
/// let explanation = game.step().world().explain(boss);
/// assert!(explanation.causes().any(|cause| *cause == Cause::Hidden));
/// ```
pub trait InspectExt: sealed::Sealed {
    /// Says where `entity` is in its life, what it waits for, and what to change. With a
    /// `TracePlugin` it also tells of the past, and of entities that are gone.
    fn explain(&self, entity: Entity) -> Explanation;

    /// Lists all that is wrong or held up. It visits every entity.
    ///
    /// It builds the two groups if they have not run yet, in order to see their systems' access.
    /// Of direct despawns it lists the latest 1,024, and only with a `TracePlugin`.
    fn checkup(&mut self) -> Checkup;

    /// What has been recorded, if the app has a `TracePlugin`.
    fn trace(&self) -> Option<&Trace>;
}

impl InspectExt for World {
    fn explain(&self, entity: Entity) -> Explanation {
        Explanation::new(self, entity)
    }

    fn checkup(&mut self) -> Checkup {
        Checkup::new(self)
    }

    fn trace(&self) -> Option<&Trace> {
        Recorder::of(self).map(|recorder| &recorder.trace)
    }
}
