use core::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy_ecs::{entity::EntityIndexSet, prelude::*};

use super::subscription::Subscription;

/// The entities that match a [`Watch`](crate::Watch), as of its latest edges.
///
/// Take it from `Watch::matches`, and keep it in a resource or a behavior. Clones share one list.
/// That is empty until the watch starts, and after it is cancelled. In a callback of the watch, it
/// already shows all the edges of that round.
///
/// See [`Watch`](crate::Watch) for an example.
#[derive(Clone, Default)]
pub struct WatchMatches {
    members: Arc<Mutex<EntityIndexSet>>,
    pub(super) subscription: Subscription,
}

impl WatchMatches {
    /// How many entities match.
    pub fn len(&self) -> usize {
        self.read(|members| members.len())
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `entity` matches.
    pub fn contains(&self, entity: Entity) -> bool {
        self.read(|members| members.contains(&entity))
    }

    /// A copy of the list, so the world may change meanwhile. Its order repeats from run to run.
    pub fn iter(&self) -> std::vec::IntoIter<Entity> {
        self.read(|members| Vec::from_iter(members.iter().copied()))
            .into_iter()
    }

    fn read<R: Default>(&self, read: impl FnOnce(&EntityIndexSet) -> R) -> R {
        if self.subscription.is_cancelled() {
            return R::default();
        }
        read(&self.lock())
    }

    /// No code of a game may run while this is held.
    pub(super) fn lock(&self) -> MutexGuard<'_, EntityIndexSet> {
        self.members.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl IntoIterator for &WatchMatches {
    type Item = Entity;
    type IntoIter = std::vec::IntoIter<Entity>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Debug for WatchMatches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}
