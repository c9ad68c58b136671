//! Queries that report who enters and who leaves them.

mod watcher;

use core::{
    marker::PhantomData,
    sync::atomic::{AtomicBool, Ordering},
};
use std::sync::Arc;

use bevy_ecs::{
    prelude::*,
    query::{QueryFilter, ReadOnlyQueryData},
    system::BoxedSystem,
};

pub(crate) use watcher::Watchers;

type Callback = BoxedSystem<In<Entity>>;
type Predicate<D> =
    Box<dyn for<'w, 's> Fn(bevy_ecs::query::QueryItem<'w, 's, D>) -> bool + Send + Sync>;

/// A query whose edges are reported: `qualify` when an entity starts to match, and `disqualify`
/// when it stops. Start it with `LifecycleWorldExt::watch`.
///
/// Edges are reported in each round, after initialization, so an entity never qualifies before it
/// is set up. Watches go in the order in which they were started. Each reports its `disqualify`
/// edges, then its `qualify` edges, by entity index. A change that is undone before the next round
/// has no edge, and one that bypasses change detection is not promised one.
///
/// A destroyed entity disqualifies after the destroy group, while its data can be read. After a
/// direct `despawn` it disqualifies in the next round, without data.
///
/// Each round reads every entity that matches `D` and `F`, so keep them narrow.
pub struct Watch<D: ReadOnlyQueryData, F: QueryFilter = ()> {
    predicate: Option<Predicate<D>>,
    on_qualify: Vec<Callback>,
    on_disqualify: Vec<Callback>,
    replays_existing: bool,
    filter: PhantomData<fn() -> F>,
}

impl<D: ReadOnlyQueryData, F: QueryFilter> Default for Watch<D, F> {
    fn default() -> Self {
        Self::new()
    }
}

impl<D: ReadOnlyQueryData, F: QueryFilter> Watch<D, F> {
    /// Watches the entities that `Query<D, F>` matches.
    pub fn new() -> Self {
        Self {
            predicate: None,
            on_qualify: Vec::new(),
            on_disqualify: Vec::new(),
            replays_existing: false,
            filter: PhantomData,
        }
    }

    /// Counts an entity as matching only while `predicate` holds for its item.
    #[must_use]
    pub fn when(
        mut self,
        predicate: impl for<'w, 's> Fn(D::Item<'w, 's>) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.predicate = Some(Box::new(predicate));
        self
    }

    /// Runs `system` for each entity that starts to match.
    #[must_use]
    pub fn on_qualify<M>(mut self, system: impl IntoSystem<In<Entity>, (), M>) -> Self {
        self.on_qualify
            .push(Box::new(IntoSystem::into_system(system)));
        self
    }

    /// Runs `system` for each entity that stops matching.
    #[must_use]
    pub fn on_disqualify<M>(mut self, system: impl IntoSystem<In<Entity>, (), M>) -> Self {
        self.on_disqualify
            .push(Box::new(IntoSystem::into_system(system)));
        self
    }

    /// Also reports `qualify`, in the next round, for the entities that match already.
    #[must_use]
    pub fn replay_existing(mut self) -> Self {
        self.replays_existing = true;
        self
    }
}

/// A handle that can end a subscription. Dropping it does not.
#[derive(Clone, Debug, Default)]
pub struct Subscription(Arc<AtomicBool>);

impl Subscription {
    /// Ends the subscription at once, even from inside its own callback.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether it has been ended.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
