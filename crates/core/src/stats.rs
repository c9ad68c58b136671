//! Running totals.

use bevy_ecs::prelude::*;

/// What the lifecycle has done in this world so far.
///
/// These are running totals, which the rounds bring up to date. Births less deaths is not the
/// population: a restored or cloned entity has no birth here, and a direct despawn is no death.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// game.world_mut().spawn(Lifecycle::default());
/// game.world_mut().spawn(Lifecycle::default()).destroy();
///
/// let stats = game.step().world().resource::<LifecycleStats>();
/// assert_eq!((stats.births, stats.deaths), (2, 1));
/// ```
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LifecycleStats {
    /// Entities that have been through `InitializeSystemGroup`.
    pub births: u64,
    /// Entities that have been through `DestroySystemGroup`.
    pub deaths: u64,
    /// Entities that a pooled spawn took over, in place of a despawn and a spawn.
    pub reuses: u64,
    /// Rounds that had something to do.
    pub rounds: u64,
    /// Times that work was left for later because the rounds ran out.
    pub round_limit_hits: u64,
    /// Phase commands that were dropped, because their target was gone or reused, or was a placeholder from
    /// elsewhere.
    pub dropped_commands: u64,
}
