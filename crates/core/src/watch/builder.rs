use core::marker::PhantomData;

use bevy_ecs::{
    prelude::*,
    query::{QueryFilter, ReadOnlyQueryData},
    system::BoxedSystem,
};

use super::matches::WatchMatches;

pub(super) type Callback = BoxedSystem<In<Entity>>;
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
/// direct `despawn` it disqualifies in the next round, without data. `Remains` never match.
///
/// A round looks only at the entities that have changed. To find the values that a predicate or a
/// filter such as `WithEnabled` reads, it scans their change ticks. It skips even that for a
/// component with `#[component(summary_tick)]`, in each table that nobody wrote.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Health(u32);
///
/// let watch = Watch::<&Health>::new()
///     .when(|health| health.0 < 5)
///     .on_qualify(|In(entity)| println!("{entity} is wounded"));
/// let wounded = watch.matches();
///
/// let mut game = Harness::default();
/// game.world_mut().watch(watch);
/// let [hero, _] = [3, 9].map(|health| game.world_mut().spawn(Health(health)).id());
/// game.step();
/// assert_eq!(wounded.len(), 1);
/// assert!(wounded.iter().eq([hero]));
/// ```
pub struct Watch<D: ReadOnlyQueryData, F: QueryFilter = ()> {
    pub(super) predicate: Option<Predicate<D>>,
    pub(super) on_qualify: Vec<Callback>,
    pub(super) on_disqualify: Vec<Callback>,
    pub(super) replays_existing: bool,
    pub(super) matches: WatchMatches,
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
            matches: WatchMatches::default(),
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

    /// A handle to the entities that match, which stays current once the watch is started.
    pub fn matches(&self) -> WatchMatches {
        self.matches.clone()
    }
}
