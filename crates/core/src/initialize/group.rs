use bevy_ecs::schedule::ScheduleLabel;

use crate::pass::{Group, PassQuery, Sealed};

/// The schedule that sets new entities up, once each. Its systems take [`Initializing`].
///
/// It runs in each round that has an entity with an initialize flag enabled, and clears the
/// flags afterwards.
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
pub type Initializing<'w, 's, D, F = ()> = PassQuery<'w, 's, InitializeSystemGroup, D, F>;
