//! Makes an element of each component of a registered type, and ends it when that is removed.

use std::sync::Arc;

use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_lifespan_core::{
    DestroyEntity, IgnorePause, InitializeEntity, InitializeSubSceneEntity, internal::EndsLast,
};

use crate::{
    behavior::{Behavior, Kind},
    behavior_type::BehaviorType,
    dirty::DirtySet,
    element::{BehaviorState, BehaviorStatus, Behaviors, Element, Ending},
    flags::{BehaviorEnabled, EntityEnabled, TickLevel, Ticking},
    hierarchy::entities_with,
};

/// Tracks each `T`, also those that exist already.
pub(crate) fn track<T: Behavior>(world: &mut World, ty: Arc<BehaviorType>) {
    let component = ty.component;
    for entity in entities_with(world, component).collect::<Vec<_>>() {
        add_companions::<T>(world, entity, &ty);
    }
    world.add_observer(move |on: On<Insert<T>>, world: DeferredWorld| {
        inserted::<T>(world, on.entity, &ty);
    });
    world.add_observer(move |on: On<Remove<T>>, world: DeferredWorld| {
        removed::<T>(world, Element::new(on.entity, component));
    });
    world.add_observer(
        |on: On<Remove<BehaviorEnabled<T>>>, mut dirty: ResMut<DirtySet>| {
            dirty.entities.push(on.entity);
        },
    );
}

fn ignores_pause<T: Behavior>() -> bool {
    T::OPTIONS.ignore_pause || T::OPTIONS.kind == Kind::Service
}

/// Spares each spawn a move. Bevy refuses once a `T` has existed, and then [`add_companions`] steps in.
pub(crate) fn require_companions<T: Behavior>(world: &mut World) {
    let _ = world.try_register_required_components::<T, InitializeEntity>();
    let _ = world.try_register_required_components::<T, EntityEnabled>();
    let _ = world.try_register_required_components::<T, BehaviorEnabled<T>>();
    let _ = world.try_register_required_components::<T, Behaviors>();
    let _ = world.try_register_required_components::<T, Ticking<T>>();
    if ignores_pause::<T>() {
        let _ = world.try_register_required_components::<T, IgnorePause>();
    }
    if T::OPTIONS.kind == Kind::Service {
        let _ = world.try_register_required_components::<T, EndsLast>();
    }
}

fn add_companions<T: Behavior>(world: &mut World, id: Entity, ty: &Arc<BehaviorType>) {
    let Some(mut entity) = world.get_entity_mut(id).ok().filter(|e| e.contains::<T>()) else {
        return;
    };
    if !entity.contains::<InitializeSubSceneEntity>() {
        entity.insert_if_new(InitializeEntity::default());
    }
    entity.insert_if_new((
        DestroyEntity::default(),
        EntityEnabled::default(),
        BehaviorEnabled::<T>::default(),
        Behaviors::default(),
        Ticking::<T>::default(),
    ));
    if ignores_pause::<T>() {
        entity.insert_if_new(IgnorePause);
    }
    if T::OPTIONS.kind == Kind::Service {
        entity.insert_if_new(EndsLast);
    }
    inserted::<T>(world.into(), id, ty);
}

fn inserted<T: Behavior>(mut world: DeferredWorld, entity: Entity, ty: &Arc<BehaviorType>) {
    let has_companions = world.get::<Ticking<T>>(entity).is_some();
    let Some(mut all) = world
        .get_mut::<Behaviors>(entity)
        .filter(|_| has_companions)
    else {
        let ty = ty.clone();
        return (world.commands())
            .queue(move |world: &mut World| add_companions::<T>(world, entity, &ty));
    };
    match Element::new(entity, ty.component).within(&mut all) {
        Some(status) if status.state == BehaviorState::Destroyed => drop(status.renew()),
        Some(status) if status.ending == Some(Ending::Removed) => {
            status.ending = Some(Ending::Replaced);
        }
        // Inserting over a living element only sets its value.
        Some(_) => return,
        None => {
            all.0.reserve_exact(1);
            all.0.push(BehaviorStatus::new::<T>(ty.clone()));
        }
    }
    world.resource_mut::<DirtySet>().entities.push(entity);
}

/// After a direct `remove` or `despawn` there is nothing to call, but the scopes still run.
fn removed<T: Behavior>(mut world: DeferredWorld, element: Element) {
    let mut all = world.get_mut::<Behaviors>(element.entity);
    let status = all.as_deref_mut().and_then(|all| element.within(all));
    let Some(status) = status.filter(|status| status.state != BehaviorState::Destroyed) else {
        return;
    };
    let BehaviorStatus {
        attachment_scope,
        life_scope,
        ..
    } = status.mark_destroyed();
    if let Some(mut ticking) = world.get_mut::<Ticking<T>>(element.entity) {
        ticking.0 = TickLevel::Off;
    }
    // Its entity's other behaviors may have waited for its set-up.
    world
        .resource_mut::<DirtySet>()
        .entities
        .push(element.entity);
    if !attachment_scope.is_empty() || !life_scope.is_empty() {
        world.commands().queue(move |world: &mut World| {
            attachment_scope.run(world);
            life_scope.run(world);
        });
    }
}
