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
