use bevy_ecs::{
    prelude::*,
    query::{IterQueryData, QueryData, QueryFilter, ROQueryItem},
    schedule::ScheduleLabel,
};

use crate::{
    death::Death,
    pass::{Group, PassQuery, Sealed},
};

/// The schedule that cleans up after dying entities, once each. Its systems take [`Destroying`].
///
/// It runs in each round that has a marked entity. The entities, and all that they own, are
/// despawned after it, once `DestroyCommands` has played.
///
/// A system whose run condition is false misses that pass for good, so test such a condition inside
/// the system. See [`Destroying`] for an example.
#[derive(ScheduleLabel, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DestroySystemGroup;

impl Sealed for DestroySystemGroup {}

impl Group for DestroySystemGroup {
    type Detail = Death;
}

/// The entities that [`DestroySystemGroup`] is cleaning up, hidden ones too, as a query.
///
/// Each system of the group sees each entity exactly once, with all its data. Iterating gives
/// every death; `killed` gives only those that gameplay caused.
///
/// Outside that group it is empty. It does not show an entity that was despawned directly, so undo
/// a set-up with [`Leaving`](crate::Leaving) instead.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Bounty(u32);
///
/// #[derive(Resource, Default)]
/// struct Score(u32);
///
/// fn collect(dying: Destroying<&Bounty>, mut score: ResMut<Score>) {
///     score.0 += dying.killed().map(|bounty| bounty.0).sum::<u32>();
/// }
///
/// let mut game = Harness::default();
/// game.init_resource::<Score>().add_systems(DestroySystemGroup, collect);
/// game.world_mut().spawn((Lifecycle::default(), Bounty(5))).destroy();
/// game.world_mut().spawn((Lifecycle::default(), Bounty(100)));
///
/// game.step().world_mut().shut_down(); // This ends the second, and is no kill.
/// assert_eq!(game.world().resource::<Score>().0, 5);
/// ```
pub type Destroying<'w, 's, D, F = ()> = PassQuery<'w, 's, DestroySystemGroup, D, F>;

impl<'s, D: QueryData, F: QueryFilter> Destroying<'_, 's, D, F> {
    /// Iterates over deaths by request or timer, leaving out scene unloads and shutdown.
    pub fn killed(&self) -> impl Iterator<Item = ROQueryItem<'_, 's, D>> {
        kills(self.detailed())
    }

    /// Like [`Self::killed`], with write access.
    pub fn killed_mut(&mut self) -> impl Iterator<Item = D::Item<'_, 's>>
    where
        D: IterQueryData,
    {
        kills(self.detailed_mut())
    }

    /// Iterates over every death, with its reason and origin.
    pub fn with_deaths(&self) -> impl Iterator<Item = (ROQueryItem<'_, 's, D>, Death)> {
        self.detailed()
    }

    /// Like [`Self::with_deaths`], with write access.
    pub fn with_deaths_mut(&mut self) -> impl Iterator<Item = (D::Item<'_, 's>, Death)>
    where
        D: IterQueryData,
    {
        self.detailed_mut()
    }

    /// Why `entity` dies, if it is in this pass. It need not match the query.
    pub fn death(&self, entity: Entity) -> Option<Death> {
        self.detail(entity)
    }
}

fn kills<T>(deaths: impl Iterator<Item = (T, Death)>) -> impl Iterator<Item = T> {
    deaths.filter_map(|(item, death)| death.reason.is_kill().then_some(item))
}
