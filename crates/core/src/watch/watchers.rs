//! All running watches. Those of one shape share the search for what has changed.

use core::cell::LazyCell;

use bevy_ecs::{
    entity::EntityHashSet,
    prelude::*,
    query::{QueryFilter, ReadOnlyQueryData},
};

use super::{
    builder::Watch, changes::ChangeTracker, shape::Shape, subscription::Subscription,
    watcher::Watcher,
};
use crate::{
    death::DestroyEntry,
    driver::{Driver, DriverError, install_driver, with_driver},
    errors::catch_and_report,
};

/// How many watches of a group take their turn in a round in which nothing concerns the group.
const TURNS: usize = 8;

/// Watches that were started since the driver last ran, perhaps by its own callbacks.
#[derive(Resource, Default)]
struct StartedWatches(Vec<(Watcher, Shape)>);

#[derive(Default)]
pub(crate) struct Watchers {
    groups: Vec<Group>,
    /// They have yet to read everything once. They are younger than all in `groups`.
    new: Vec<(Watcher, Shape)>,
    joined: u64,
    /// The serial number, group and place of each watch that is to be read.
    due: Vec<(u64, usize, usize)>,
}

struct Group {
    tracker: ChangeTracker,
    /// Oldest first, with their serial numbers.
    watchers: Vec<(u64, Watcher)>,
    next_turn: usize,
}

impl Driver for Watchers {
    const NAME: &'static str = "a watch";

    fn recover(&mut self, _: &mut World) {
        for group in &mut self.groups {
            group.tracker.read_all_next_time();
        }
    }
}

impl Watchers {
    pub fn start<D, F>(world: &mut World, watch: Watch<D, F>) -> Subscription
    where
        D: ReadOnlyQueryData + 'static,
        F: QueryFilter + 'static,
    {
        let (watcher, shape) = Watcher::new(world, watch);
        let subscription = watcher.subscription().clone();
        if !world.contains_resource::<StartedWatches>() {
            install_driver(world, Self::default());
        }
        (world.get_resource_or_init::<StartedWatches>().0).push((watcher, shape));
        subscription
    }

    /// Reports the edges since the last call. Returns whether a callback ran.
    pub fn sync(world: &mut World) -> bool {
        Self::drive(world, |this, world| {
            this.sync_groups(world) | this.sync_new(world)
        })
    }

    /// Returns whether a callback ran.
    pub fn disqualify_dying(world: &mut World, dying: &[DestroyEntry]) -> bool {
        Self::drive(world, |this, world| {
            let entities = || dying.iter().map(|entry| entry.entity);
            let as_set = LazyCell::new(|| entities().collect::<EntityHashSet>());
            let report = |watcher: &mut Watcher, world: &mut World, dying: &[Entity]| {
                !watcher.subscription().is_cancelled() && {
                    let edges = watcher.read_deaths(dying, || &as_set);
                    watcher.report(world, edges)
                }
            };
            let groups = this.groups.iter_mut();
            let concerned: Vec<_> = groups.map(|g| g.tracker.note_deaths(entities())).collect();
            this.due.clear();
            for (index, group) in this.groups.iter().enumerate() {
                if !concerned[index].is_empty() {
                    this.due
                        .extend(group.places(index, 0..group.watchers.len()));
                }
            }
            this.due.sort_unstable();
            let mut any = false;
            for &(_, group, place) in &this.due {
                any |= report(
                    &mut this.groups[group].watchers[place].1,
                    world,
                    &concerned[group],
                );
            }
            let as_list = LazyCell::new(|| entities().collect::<Vec<_>>());
            for (watcher, _) in &mut this.new {
                any |= report(watcher, world, &as_list);
            }
            any
        })
    }

    fn drive(world: &mut World, work: impl FnOnce(&mut Self, &mut World) -> bool) -> bool {
        let outcome = with_driver(world, |this: &mut Self, world| {
            if let Some(mut started) = world.get_resource_mut::<StartedWatches>() {
                this.new.append(&mut started.0);
            }
            work(this, world)
        });
        outcome.unwrap_or_else(|error| error == DriverError::Panicked)
    }

    fn sync_groups(&mut self, world: &mut World) -> bool {
        self.groups.retain_mut(Group::drop_cancelled);
        self.due.clear();
        for (index, group) in self.groups.iter_mut().enumerate() {
            let places = group.update(world);
            self.due.extend(group.places(index, places));
        }
        self.due.sort_unstable();
        let mut any = false;
        for &(_, group, place) in &self.due {
            let group = &mut self.groups[group];
            any |= group.sync(world, place, group.tracker.reads_all);
        }
        any
    }

    fn sync_new(&mut self, world: &mut World) -> bool {
        // All join before any is read, so that a panic loses none.
        let mut places = Vec::new();
        for (watcher, shape) in core::mem::take(&mut self.new) {
            let same = (self.groups.iter()).position(|group| group.tracker.shape == shape);
            let index = same.unwrap_or_else(|| {
                self.groups.push(Group {
                    tracker: ChangeTracker::new(world, shape),
                    watchers: Vec::new(),
                    next_turn: 0,
                });
                self.groups.len() - 1
            });
            let group = &mut self.groups[index];
            for &member in watcher.matches.lock().iter() {
                group.tracker.note_member(member);
            }
            self.joined += 1;
            places.push((index, group.watchers.len()));
            group.watchers.push((self.joined, watcher));
        }
        (places.into_iter()).fold(false, |any, (group, place)| {
            any | self.groups[group].sync(world, place, true)
        })
    }
}

impl Group {
    fn turns(&self) -> core::ops::Range<usize> {
        self.next_turn..(self.next_turn + TURNS).min(self.watchers.len())
    }

    /// Drops the cancelled watches once it is the turn of one. Returns whether any watch is left.
    fn drop_cancelled(&mut self) -> bool {
        let is_cancelled = |(_, watcher): &(u64, Watcher)| watcher.subscription().is_cancelled();
        if self.watchers[self.turns()].iter().any(is_cancelled) {
            self.watchers.retain(|watcher| !is_cancelled(watcher));
            self.next_turn = self.next_turn.min(self.watchers.len());
        }
        !self.watchers.is_empty()
    }

    /// Finds what has changed, and returns the places of the watches that must read it.
    fn update(&mut self, world: &mut World) -> core::ops::Range<usize> {
        let turns = self.turns();
        let is_last_turn = turns.end == self.watchers.len();
        self.next_turn = if is_last_turn { 0 } else { turns.end };
        let tracker = &mut self.tracker;
        tracker.update(world);
        let concerns_all = tracker.reads_all || !tracker.changed.is_empty();
        if !tracker.reads_all {
            tracker.audit(world, is_last_turn || concerns_all);
        }
        if concerns_all {
            0..self.watchers.len()
        } else {
            turns
        }
    }

    fn places(
        &self,
        index: usize,
        places: core::ops::Range<usize>,
    ) -> impl Iterator<Item = (u64, usize, usize)> {
        places.map(move |place| (self.watchers[place].0, index, place))
    }

    fn sync(&mut self, world: &mut World, place: usize, reads_all: bool) -> bool {
        let (tracker, (_, watcher)) = (&mut self.tracker, &mut self.watchers[place]);
        if watcher.subscription().is_cancelled() {
            return false;
        }
        let mut edges = None;
        catch_and_report(world, "a watch's predicate", |world| {
            edges = Some(if reads_all {
                watcher.read_all(world)
            } else {
                watcher.read(world, &tracker.changed)
            });
        });
        let Some(edges) = edges else {
            tracker.read_all_next_time();
            return false;
        };
        for &entity in &edges.entered {
            tracker.note_member(entity);
        }
        watcher.report(world, edges)
    }
}
