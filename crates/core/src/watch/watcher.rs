//! One running watch: its members, and the callbacks for its edges.

use bevy_ecs::{
    entity::EntityHashSet,
    prelude::*,
    query::{QueryFilter, QueryItem, ReadOnlyQueryData},
    system::RunSystemError,
};

use super::{
    builder::{Callback, Watch},
    changes::{Births, is_uninitialized},
    matches::WatchMatches,
    shape::Shape,
    shared_query::SharedQuery,
    subscription::Subscription,
};
use crate::{
    errors::{catch_and_report, report},
    linger::Remains,
};

const WHAT: &str = "a watch's callback";

/// Appends those of the given entities that match now, in their order, or with `None` all that do.
type Collect = Box<dyn FnMut(&World, Option<&[Entity]>, &mut Vec<Entity>) + Send + Sync>;

pub(super) struct Watcher {
    collect: Collect,
    on_qualify: Vec<Callback>,
    on_disqualify: Vec<Callback>,
    pub matches: WatchMatches,
    /// The members in query order, if the last edges came from a read of all. An equal list then
    /// means that there is no edge.
    listed: Option<Vec<Entity>>,
    scratch: Vec<Entity>,
}

#[derive(Default)]
pub(super) struct Edges {
    left: Vec<Entity>,
    pub entered: Vec<Entity>,
}

impl Watcher {
    pub fn new<D, F>(world: &mut World, mut watch: Watch<D, F>) -> (Self, Shape)
    where
        D: ReadOnlyQueryData + 'static,
        F: QueryFilter + 'static,
    {
        for callback in watch.on_qualify.iter_mut().chain(&mut watch.on_disqualify) {
            callback.initialize(world);
        }
        let shared = SharedQuery::<(Entity, Births, D), (Without<Remains>, F)>::of(world);
        let predicate = watch.predicate;
        let shape = Shape::of::<D, F>(world, &shared.lock(), predicate.is_some());
        let collect: Collect = Box::new(move |world, entities, matches| {
            let mut state = shared.lock();
            let query = state.query(world);
            let test = |(entity, births, item): QueryItem<(Entity, Births, D)>| {
                if !is_uninitialized(births) && predicate.as_ref().is_none_or(|holds| holds(item)) {
                    matches.push(entity);
                }
            };
            match entities {
                Some(entities) => {
                    (entities.iter().filter_map(|&e| query.get(e).ok())).for_each(test)
                }
                None => query.iter().for_each(test),
            }
        });
        let mut watcher = Self {
            collect,
            on_qualify: watch.on_qualify,
            on_disqualify: watch.on_disqualify,
            matches: watch.matches,
            listed: None,
            scratch: Vec::new(),
        };
        if !watch.replays_existing {
            let edges = watcher.read_all(world);
            watcher.matches.lock().extend(edges.entered);
        }
        (watcher, shape)
    }

    pub fn subscription(&self) -> &Subscription {
        &self.matches.subscription
    }

    pub fn read_all(&mut self, world: &World) -> Edges {
        self.scratch.clear();
        (self.collect)(world, None, &mut self.scratch);
        if self.listed.as_ref() == Some(&self.scratch) {
            return Edges::default();
        }
        let members = self.matches.lock();
        let now = self.scratch.iter().copied();
        let entered: Vec<_> = now.clone().filter(|e| !members.contains(e)).collect();
        let mut left = Vec::new();
        if members.len() + entered.len() > self.scratch.len() {
            let now: EntityHashSet = now.collect();
            left.extend(members.iter().filter(|&entity| !now.contains(entity)));
        }
        core::mem::swap(&mut self.scratch, self.listed.get_or_insert_default());
        Edges { left, entered }
    }

    /// No entity may come twice in `entities`.
    pub fn read(&mut self, world: &World, entities: &[Entity]) -> Edges {
        self.scratch.clear();
        (self.collect)(world, Some(entities), &mut self.scratch);
        let members = self.matches.lock();
        let mut matching = self.scratch.iter().peekable();
        let mut edges = Edges::default();
        for entity in entities {
            match (members.contains(entity), matching.next_if_eq(&entity)) {
                (true, None) => edges.left.push(*entity),
                (false, Some(_)) => edges.entered.push(*entity),
                _ => continue,
            }
            self.listed = None;
        }
        edges
    }

    /// The members among `dying`. It searches whichever list is shorter.
    pub fn read_deaths<'a>(
        &mut self,
        dying: &[Entity],
        all_dying: impl FnOnce() -> &'a EntityHashSet,
    ) -> Edges {
        let members = self.matches.lock();
        let left: Vec<_> = if members.is_empty() {
            Vec::new()
        } else if members.len() < dying.len() {
            let dying = all_dying();
            (members.iter().copied().filter(|e| dying.contains(e))).collect()
        } else {
            (dying.iter().copied().filter(|e| members.contains(e))).collect()
        };
        if !left.is_empty() {
            self.listed = None;
        }
        Edges {
            left,
            entered: Vec::new(),
        }
    }

    /// Updates the members and runs the callbacks. Returns whether any was due.
    pub fn report(&mut self, world: &mut World, mut edges: Edges) -> bool {
        edges.left.sort_unstable_by_key(|entity| entity.index_u32());
        (edges.entered).sort_unstable_by_key(|entity| entity.index_u32());
        let mut members = self.matches.lock();
        for entity in &edges.left {
            members.swap_remove(entity);
        }
        members.extend(edges.entered.iter().copied());
        drop(members);
        let subscription = &self.matches.subscription;
        call(world, &mut self.on_disqualify, &edges.left, subscription)
            | call(world, &mut self.on_qualify, &edges.entered, subscription)
    }
}

/// Returns whether any callback was due.
fn call(
    world: &mut World,
    callbacks: &mut [Callback],
    entities: &[Entity],
    subscription: &Subscription,
) -> bool {
    for &entity in entities {
        for callback in callbacks
            .iter_mut()
            .take_while(|_| !subscription.is_cancelled())
        {
            catch_and_report(world, WHAT, |world| {
                if let Err(RunSystemError::Failed(error)) = callback.run(entity, world) {
                    report(world, WHAT, error);
                }
            });
        }
    }
    !entities.is_empty() && !callbacks.is_empty()
}
