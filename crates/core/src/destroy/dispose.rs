use bevy_ecs::{entity::EntityIndexSet, prelude::*};

use super::{OutlivesOwner, Sentences, owned_by, walk::Walk};
use crate::{contain::contain, destroy_flag::DestroyEntity, enableable::Enableable};

type Disposer = Box<dyn FnMut(&mut World, Entity) + Send + Sync>;

/// Functions that release what a component holds, in the order in which they were added.
#[derive(Resource, Default)]
pub(crate) struct Disposers(Vec<Disposer>);

impl Disposers {
    pub fn add<T: Component>(
        &mut self,
        mut dispose: impl FnMut(T, &mut World) + Send + Sync + 'static,
    ) {
        self.0.push(Box::new(move |world, entity| {
            let entity = world.get_entity_mut(entity).ok();
            if let Some(component) = entity.and_then(|mut entity| entity.take::<T>()) {
                dispose(component, world);
            }
        }));
    }

    /// Returns whether any entity was to be disposed of.
    pub(super) fn run(world: &mut World, walk: &Walk) -> bool {
        let disposed = disposed(world, walk);
        if disposed.is_empty() {
            return false;
        }
        let mut disposers = core::mem::take(&mut world.get_resource_or_init::<Self>().0);
        for entity in disposed {
            for dispose in &mut disposers {
                contain(world, "a disposer", |world| dispose(world, entity));
            }
        }
        world
            .get_resource_or_init::<Self>()
            .0
            .splice(0..0, disposers);
        true
    }

    /// Keeps only the requests of entities that are still marked.
    pub(super) fn forget_ended_requests(world: &mut World) {
        let requests = world.get_resource_mut::<Sentences>();
        let Some(mut requests) = requests.filter(|requests| !requests.disposals.is_empty()) else {
            return;
        };
        let mut waiting = core::mem::take(&mut requests.disposals);
        waiting.retain(|&entity| world.get(entity).is_some_and(DestroyEntity::is_enabled));
        waiting.shrink_to_fit();
        world.resource_mut::<Sentences>().disposals = waiting;
    }
}

/// The dying that are to be disposed of, then what they own, even if that was marked too.
fn disposed(world: &World, walk: &Walk) -> EntityIndexSet {
    let requests = world.get_resource::<Sentences>().into_iter();
    let mut disposed: EntityIndexSet = requests
        .flat_map(|requests| requests.disposals.iter().copied())
        .filter(|&entity| world.entities().contains_spawned(entity) && walk.is_doomed(entity))
        .collect();
    let mut next = 0;
    while let Some(&owner) = disposed.get_index(next) {
        next += 1;
        disposed.extend(owned_by(world, owner).filter(|&member| {
            walk.is_doomed(member) && world.get::<OutlivesOwner>(member).is_none()
        }));
    }
    disposed
}
