//! The registered types, and how their components become elements.

use core::any::type_name;
use std::sync::Arc;

use bevy_ecs::{component::ComponentId, prelude::*, world::DeferredWorld};
use bevy_lifespan_core::{
    DestroyEntity, Enableable, IgnorePause, InitializeEntity, InitializeSubSceneEntity,
    internal::{EndsLast, FlagWrites, flag_writes},
};

use crate::{
    agenda::{Agenda, Interests},
    behavior::{Behavior, BehaviorType, Kind},
    describe::Description,
    element::{BehaviorState, BehaviorStatus, Behaviors, Element, Ending},
    flags::{BehaviorEnabled, Duty, EntityEnabled, OnDuty},
    hierarchy::entities_with,
    mailbox::Mailbox,
    stage,
};

/// Present once a type is registered.
#[derive(Resource)]
pub(crate) struct Registry {
    pub types: Vec<Arc<BehaviorType>>,
    pub own_flags: Vec<FlagWrites>,
}

impl Registry {
    pub fn find(world: &World, component: ComponentId) -> Option<&Arc<BehaviorType>> {
        (world.get_resource::<Self>()?.types.iter()).find(|ty| ty.component == component)
    }

    /// Does nothing for a type that is registered already.
    pub fn add<T: Behavior>(world: &mut World) {
        let component = world.register_component::<T>();
        if Self::find(world, component).is_some() {
            return;
        }
        if !world.contains_resource::<Self>() {
            world.init_resource::<Mailbox>();
            Interests::install(world);
            world.insert_resource(Self {
                types: Vec::new(),
                own_flags: Vec::new(),
            });
        }
        require_companions::<T>(world);
        let Description {
            declarations,
            steps,
            stages,
            ..
        } = Description::<T>::of(world);
        let slots = declarations.slots;
        for slot in &slots {
            Interests::add(world, component, slot.target);
        }
        for (stage, system) in stages {
            stage::add_callback(world, stage, T::OPTIONS, system);
        }
        let own_flag = flag_writes::<BehaviorEnabled<T>>(world);
        let mut registry = world.resource_mut::<Self>();
        let ty = Arc::new(BehaviorType {
            name: type_name::<T>(),
            component,
            options: T::OPTIONS,
            index: registry.types.len(),
            slots,
            callbacks: steps,
            is_enabled: |entity| {
                (entity.get::<BehaviorEnabled<T>>()).is_none_or(Enableable::is_enabled)
            },
            set_duty: |entity, duty| {
                if let Some(mut on_duty) = entity.get_mut::<OnDuty<T>>() {
                    on_duty.0 = duty;
                }
            },
            remove: |entity| _ = entity.remove::<(T, BehaviorEnabled<T>, OnDuty<T>)>(),
        });
        registry.types.push(ty.clone());
        registry.own_flags.push(own_flag);

        for entity in entities_with(world, component).collect::<Vec<_>>() {
            equip::<T>(world, entity, &ty);
        }
        world.add_observer(move |on: On<Insert<T>>, world: DeferredWorld| {
            inserted::<T>(world, on.entity, &ty);
        });
        world.add_observer(move |on: On<Remove<T>>, world: DeferredWorld| {
            removed::<T>(world, Element::new(on.entity, component));
        });
        world.add_observer(
            |on: On<Remove<BehaviorEnabled<T>>>, mut agenda: ResMut<Agenda>| {
                agenda.entities.push(on.entity);
            },
        );
    }
}

fn ignores_pause<T: Behavior>() -> bool {
    T::OPTIONS.ignore_pause || T::OPTIONS.kind == Kind::Service
}

/// Spares each spawn a move. Bevy refuses once a `T` has existed, and then [`equip`] steps in.
fn require_companions<T: Behavior>(world: &mut World) {
    let _ = world.try_register_required_components::<T, InitializeEntity>();
    let _ = world.try_register_required_components::<T, EntityEnabled>();
    let _ = world.try_register_required_components::<T, BehaviorEnabled<T>>();
    let _ = world.try_register_required_components::<T, Behaviors>();
    let _ = world.try_register_required_components::<T, OnDuty<T>>();
    if ignores_pause::<T>() {
        let _ = world.try_register_required_components::<T, IgnorePause>();
    }
    if T::OPTIONS.kind == Kind::Service {
        let _ = world.try_register_required_components::<T, EndsLast>();
    }
}

fn equip<T: Behavior>(world: &mut World, id: Entity, ty: &Arc<BehaviorType>) {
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
        OnDuty::<T>::default(),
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
    let is_equipped = world.get::<OnDuty<T>>(entity).is_some();
    let Some(mut all) = world.get_mut::<Behaviors>(entity).filter(|_| is_equipped) else {
        let ty = ty.clone();
        return (world.commands()).queue(move |world: &mut World| equip::<T>(world, entity, &ty));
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
    world.resource_mut::<Agenda>().entities.push(entity);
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
    } = status.bury();
    if let Some(mut on_duty) = world.get_mut::<OnDuty<T>>(element.entity) {
        on_duty.0 = Duty::Off;
    }
    // Its entity's other behaviors may have waited for its set-up.
    world.resource_mut::<Agenda>().entities.push(element.entity);
    if !attachment_scope.is_empty() || !life_scope.is_empty() {
        world.commands().queue(move |world: &mut World| {
            attachment_scope.run(world);
            life_scope.run(world);
        });
    }
}
