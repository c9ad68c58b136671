use bevy_ecs::{entity::EntityIndexSet, prelude::*};

use super::{plan::DestroyPlan, request::DestroyRequests};
use crate::{
    destroy_flag::DestroyEntity,
    enableable::Enableable,
    errors::catch_and_report,
    linger::Remains,
    ownership::{OutlivesOwner, walk_down},
    steps::UserCode,
};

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

    pub(super) fn run(world: &mut World, plan: &DestroyPlan) -> UserCode {
        let disposed = disposed(world, plan);
        if disposed.is_empty() {
            return UserCode::DidNotRun;
        }
        let mut disposers = core::mem::take(&mut world.get_resource_or_init::<Self>().0);
        for entity in disposed {
            for dispose in &mut disposers {
                catch_and_report(world, "a disposer", |world| dispose(world, entity));
            }
        }
        world
            .get_resource_or_init::<Self>()
            .0
            .splice(0..0, disposers);
        UserCode::Ran
    }

    /// Has those that are `staying` as remains disposed of when they go, if they would be now.
    pub(super) fn postpone(world: &mut World, plan: &DestroyPlan, staying: &EntityIndexSet) {
        let disposed = disposed(world, plan).into_iter();
        let mut requests = world.get_resource_or_init::<DestroyRequests>();
        (requests.disposals).extend(disposed.filter(|entity| staying.contains(entity)));
    }

    /// Keeps only the requests of entities that are still marked, or are remains.
    pub(super) fn forget_ended_requests(world: &mut World) {
        let requests = world.get_resource_mut::<DestroyRequests>();
        let Some(mut requests) = requests.filter(|requests| !requests.disposals.is_empty()) else {
            return;
        };
        let mut waiting = core::mem::take(&mut requests.disposals);
        waiting.retain(|&entity| {
            world.get(entity).is_some_and(DestroyEntity::is_enabled)
                || world.get::<Remains>(entity).is_some()
        });
        waiting.shrink_to_fit();
        world.resource_mut::<DestroyRequests>().disposals = waiting;
    }
}

/// The dying that are to be disposed of, then what they own, even if that was marked too.
fn disposed(world: &World, plan: &DestroyPlan) -> EntityIndexSet {
    let requests = world.get_resource::<DestroyRequests>().into_iter();
    let requested = requests
        .flat_map(|requests| requests.disposals.iter().copied())
        .filter(|&entity| world.entities().contains_spawned(entity) && plan.contains(entity));
    walk_down(world, requested, |member| {
        plan.contains(member) && world.get::<OutlivesOwner>(member).is_none()
    })
}
