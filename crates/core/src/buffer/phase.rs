/// Names a sync point with a buffer of its own. Record into it with [`PhaseCommands`](crate::PhaseCommands).
///
/// The buffer plays in the `OrderLast` set of the schedule that you give to
/// [`LifecycleAppExt::add_phase`](crate::LifecycleAppExt::add_phase), and what it spawns is
/// initialized right after. In one of Bevy's schedules that set does not follow every system, so
/// order the writers `.before(OrderLast)`, or choose a later schedule.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// struct AfterUpdate;
/// impl Phase for AfterUpdate {}
///
/// fn spark(mut buffer: PhaseCommands<AfterUpdate>) {
///     buffer.spawn(Lifecycle::default());
/// }
///
/// let mut game = Harness::default();
/// game.add_phase::<AfterUpdate>(LateUpdate).add_systems(Update, spark);
/// assert_eq!(game.step().world().resource::<LifecycleStats>().births, 1);
/// ```
pub trait Phase: Send + Sync + 'static {}
