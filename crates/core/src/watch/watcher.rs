use bevy_ecs::{
    entity::EntityHashSet,
    prelude::*,
    query::{QueryFilter, ReadOnlyQueryData},
    system::RunSystemError,
};

use super::{Callback, Subscription, Watch};
use crate::{
    death::DestroyEntry,
    errors::{catch_and_report, report},
    initialize::{Birth, InitializeEntity, InitializeSubSceneEntity},
};

const WHAT: &str = "a watch's callback";

type Births = (
    Option<&'static InitializeEntity>,
    Option<&'static InitializeSubSceneEntity>,
);

/// Appends the entities that match now.
type Collect = Box<dyn FnMut(&World, &mut Vec<Entity>) + Send + Sync>;

struct Watcher {
    collect: Collect,
    on_qualify: Vec<Callback>,
    on_disqualify: Vec<Callback>,
    subscription: Subscription,
    members: EntityHashSet,
    /// The latest matches, in query order. An equal list means that there is no edge.
    listed: Vec<Entity>,
    scratch: Vec<Entity>,
}

/// The running watches, oldest first.
#[derive(Resource, Default)]
pub(crate) struct Watchers(Vec<Watcher>);

impl Watchers {
    pub fn start<D, F>(world: &mut World, mut watch: Watch<D, F>) -> Subscription
    where
        D: ReadOnlyQueryData + 'static,
        F: QueryFilter + 'static,
    {
        for callback in watch.on_qualify.iter_mut().chain(&mut watch.on_disqualify) {
            callback.initialize(world);
        }
        let mut query = world.query_filtered::<(Entity, Births, D), F>();
        let predicate = watch.predicate;
        let mut collect: Collect = Box::new(move |world, matches| {
            query
                .iter(world)
                .for_each(|(entity, (spawned, loaded), item)| {
                    let is_unborn = spawned.is_some_and(|flag| flag.birth() == Birth::Pending)
                        || loaded.is_some_and(|flag| flag.birth() == Birth::Pending);
                    if !is_unborn && predicate.as_ref().is_none_or(|holds| holds(item)) {
                        matches.push(entity);
                    }
                });
        });
        let mut listed = Vec::new();
        if !watch.replays_existing {
            collect(world, &mut listed);
        }
        let subscription = Subscription::default();
        world.get_resource_or_init::<Self>().0.push(Watcher {
            collect,
            on_qualify: watch.on_qualify,
            on_disqualify: watch.on_disqualify,
            subscription: subscription.clone(),
            members: listed.iter().copied().collect(),
            listed,
            scratch: Vec::new(),
        });
        subscription
    }

    /// Reports the edges since the last call. Returns whether there were any.
    pub fn sync(world: &mut World) -> bool {
        Self::each(world, Watcher::sync)
    }

    pub fn disqualify_dying(world: &mut World, doomed: &[DestroyEntry]) -> bool {
        Self::each(world, |watcher, world| {
            let dying = doomed.iter().map(|doomed| doomed.entity);
            let leaving: Vec<_> = dying
                .filter(|entity| watcher.members.remove(entity))
                .collect();
            if !leaving.is_empty() {
                // One that is rescued after all must be seen as new.
                watcher
                    .listed
                    .retain(|entity| watcher.members.contains(entity));
            }
            tell(
                world,
                &mut watcher.on_disqualify,
                leaving,
                &watcher.subscription,
            )
        })
    }

    fn each(world: &mut World, mut run: impl FnMut(&mut Watcher, &mut World) -> bool) -> bool {
        let Some(mut all) = world
            .get_resource_mut::<Self>()
            .filter(|all| !all.0.is_empty())
        else {
            return false;
        };
        let mut watchers = core::mem::take(&mut all.0);
        let mut any = false;
        watchers.retain_mut(|watcher| {
            if !watcher.subscription.is_cancelled() {
                catch_and_report(world, "a watch", |world| any |= run(watcher, world));
            }
            !watcher.subscription.is_cancelled()
        });
        // Callbacks may have started watches of their own.
        let mut all = world.get_resource_or_init::<Self>();
        watchers.append(&mut all.0);
        all.0 = watchers;
        any
    }
}

impl Watcher {
    fn sync(&mut self, world: &mut World) -> bool {
        self.scratch.clear();
        (self.collect)(world, &mut self.scratch);
        if self.scratch == self.listed {
            return false;
        }
        core::mem::swap(&mut self.scratch, &mut self.listed);
        let now: EntityHashSet = self.listed.iter().copied().collect();
        let left = self.members.difference(&now).copied().collect();
        let entered = now.difference(&self.members).copied().collect();
        self.members = now;
        tell(world, &mut self.on_disqualify, left, &self.subscription)
            | tell(world, &mut self.on_qualify, entered, &self.subscription)
    }
}

/// Returns whether any callback was due.
fn tell(
    world: &mut World,
    callbacks: &mut [Callback],
    mut entities: Vec<Entity>,
    subscription: &Subscription,
) -> bool {
    entities.sort_unstable_by_key(|entity| entity.index_u32());
    for &entity in &entities {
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
