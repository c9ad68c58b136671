use bevy_ecs::schedule::ScheduleLabel;

use crate::pass::{Group, PassQuery, Sealed};

/// The schedule that sets new entities up, once each. Its systems take [`Initializing`].
///
/// It runs in each round that has an entity with an initialize flag enabled, and clears the
/// flags afterwards.
///
/// A system whose run condition is false misses that pass for good, so test such a condition inside
/// the system. See [`Initializing`] for an example.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct InitializeSystemGroup;

impl Sealed for InitializeSystemGroup {}

impl Group for InitializeSystemGroup {
    type Detail = ();
}

/// The entities that [`InitializeSystemGroup`] is setting up, as a query.
///
/// Each system of the group sees each entity exactly once. Both initialize flags count; narrow it
/// to one with a filter such as `WithEnabled<InitializeSubSceneEntity>`.
///
/// Outside that group it is empty. It does not show a restored or cloned entity, which has had its
/// set-up. For an index or a handle, which such an entity needs too, use
/// [`Entering`](crate::Entering).
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Health(u32);
///
/// fn fill(mut new: Initializing<&mut Health>) {
///     for mut health in &mut new {
///         health.0 += 10;
///     }
/// }
///
/// let mut game = Harness::default();
/// game.add_systems(InitializeSystemGroup, fill);
/// let goblin = game.world_mut().spawn((Lifecycle::default(), Health(0))).id();
/// assert_eq!(game.step_frames(3).world().get::<Health>(goblin).unwrap().0, 10);
/// ```
pub type Initializing<'w, 's, D, F = ()> = PassQuery<'w, 's, InitializeSystemGroup, D, F>;
