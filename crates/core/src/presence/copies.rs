//! Keeps the data of an entity that is despawned directly, until `Leaving` has shown it.

use core::{any::Any, panic::AssertUnwindSafe};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use bevy_ecs::{component::ComponentId, prelude::*, world::DeferredWorld};

use super::{
    data::LeavingData,
    entering::EnteringPass,
    record::{LeavingPass, Presence},
};
use crate::{
    death::{Death, DestroyReason},
    errors::{catch_and_report, report_panic},
    pass::PassSlot,
};

pub struct Copied<T> {
    pub entity: Entity,
    pub data: T,
    pub death: Death,
}

/// The copies of one type.
pub struct Lists<T> {
    /// What the running pass shows.
    pub shown: Vec<Copied<T>>,
    waiting: Vec<Copied<T>>,
}

/// Shared with the systems that read it. A `Res` would conflict with `EntityMut`.
pub struct CopiesOf<T>(RwLock<Lists<T>>);

impl<T> CopiesOf<T> {
    pub fn read(&self) -> RwLockReadGuard<'_, Lists<T>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Lists<T>> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

trait AnyCopies: Any + Send + Sync {
    /// Returns whether `entity` has the type.
    fn copy(&self, entity: EntityRef, death: Death, is_in_pass: bool) -> bool;
    fn begin_pass(&self);
    fn end_pass(&self, world: &mut World);
}

impl<T: LeavingData> AnyCopies for CopiesOf<T> {
    fn copy(&self, entity: EntityRef, death: Death, is_in_pass: bool) -> bool {
        let Some(data) = T::copy_of(entity) else {
            return false;
        };
        let Lists { shown, waiting } = &mut *self.write();
        let list = if is_in_pass { shown } else { waiting };
        list.push(Copied {
            entity: entity.id(),
            data,
            death,
        });
        true
    }

    fn begin_pass(&self) {
        let Lists { shown, waiting } = &mut *self.write();
        shown.extend(core::mem::take(waiting));
    }

    fn end_pass(&self, world: &mut World) {
        let shown = core::mem::take(&mut self.write().shown);
        for copy in shown {
            catch_and_report(world, "dropping a copy for `Leaving`", |_| drop(copy));
        }
    }
}

/// The copies of every type that a `Leaving` names. Its entity holds the observer that makes them.
#[derive(Resource, Default)]
pub(crate) struct Copies {
    types: Vec<Arc<dyn AnyCopies>>,
    observed: Vec<ComponentId>,
    /// The entities that the next pass shows as copies.
    waiting: Vec<Entity>,
    /// A handler may panic in turn, which must not cut a despawn short. So these wait for the pass.
    panics: Mutex<Vec<Box<dyn Any + Send>>>,
}

impl Copies {
    /// The copies of `T`, which are made from now on.
    pub fn of<T: LeavingData>(world: &mut World) -> Arc<CopiesOf<T>> {
        let component = world.register_bundle::<T>().explicit_components()[0];
        let mut all = world.get_resource_or_init::<Self>();
        let downcast = |copies: Arc<dyn Any + Send + Sync>| copies.downcast().ok();
        if let Some(known) = (all.types.iter()).find_map(|copies| downcast(copies.clone())) {
            return known;
        }
        let copies = Arc::new(CopiesOf(RwLock::new(Lists {
            shown: Vec::new(),
            waiting: Vec::new(),
        })));
        all.types.push(copies.clone());
        if !all.observed.contains(&component) {
            all.observed.push(component);
            Self::observe(world);
        }
        copies
    }

    /// Starts the observer anew. There is one for all types, since a despawn pays for each.
    pub fn observe(world: &mut World) {
        Self::stop_observing(world);
        if let Some((host, all)) = Self::observer(world).zip(world.get_resource::<Self>()) {
            let observer = Observer::new(copy_despawned).with_components(all.observed.clone());
            world.entity_mut(host).insert(observer);
        }
    }

    /// Spares despawns the observer, until [`Self::observe`].
    pub fn stop_observing(world: &mut World) {
        if let Some(host) = Self::observer(world) {
            world.entity_mut(host).remove::<Observer>();
        }
    }

    /// The entity of the observer, which needs to see no death but a direct despawn.
    pub fn observer(world: &World) -> Option<Entity> {
        world.resource_entity::<Self>()
    }

    /// Whether the next pass has something to show or to report.
    pub fn are_waiting(world: &World) -> bool {
        (world.get_resource::<Self>()).is_some_and(|all| !all.waiting.is_empty())
    }

    /// Shows the waiting copies, and returns their entities.
    pub fn begin_pass(world: &mut World) -> Vec<Entity> {
        let Some(mut all) = world.get_resource_mut::<Self>() else {
            return Vec::new();
        };
        all.types.iter().for_each(|copies| copies.begin_pass());
        core::mem::take(&mut all.waiting)
    }

    pub fn end_pass(world: &mut World) {
        let Some(mut all) = world.get_resource_mut::<Self>() else {
            return;
        };
        let panics = core::mem::take(all.panics());
        for copies in all.types.clone() {
            copies.end_pass(world);
        }
        for payload in panics {
            report_panic(world, "cloning a component for `Leaving`", payload);
        }
    }

    fn panics(&mut self) -> &mut Vec<Box<dyn Any + Send>> {
        self.panics
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Has every entity that has entered leave as a copy, for shutdown.
    pub fn leave_all(world: &mut World) {
        let present = world.get_resource::<Presence>().into_iter();
        for entity in present.flat_map(Presence::iter).collect::<Vec<_>>() {
            leave_as_copy(world.into(), entity, DestroyReason::Shutdown);
        }
    }
}

fn copy_despawned(despawned: On<Despawn<()>>, world: DeferredWorld) {
    let entity = despawned.entity;
    if (world.get_resource::<Presence>()).is_some_and(|presence| presence.contains(entity)) {
        leave_as_copy(world, entity, DestroyReason::Despawned);
    }
}

#[cold]
fn leave_as_copy(mut world: DeferredWorld, entity: Entity, reason: DestroyReason) {
    let mut presence = world.resource_mut::<Presence>();
    presence.remove(entity);
    // It was about to enter, and no system has been shown that.
    if presence.has_entering_system
        && PassSlot::<EnteringPass>::current_in(&world)
            .is_some_and(|pass| !pass.was_read() && pass.detail(entity).is_some())
    {
        return;
    }
    // The systems of a running pass that have yet to see it get the copy in its place.
    let in_pass = PassSlot::<LeavingPass>::current_in(&world).and_then(|pass| pass.detail(entity));
    let origin = entity;
    let death = in_pass.unwrap_or(Death { reason, origin });
    let (Some(all), Ok(source)) = (world.get_resource::<Copies>(), world.get_entity(entity)) else {
        return;
    };
    let (mut any, mut panics) = (false, Vec::new());
    for copies in &all.types {
        let copy = AssertUnwindSafe(|| copies.copy(source, death, in_pass.is_some()));
        any |= std::panic::catch_unwind(copy).unwrap_or_else(|payload| {
            panics.push(payload);
            true
        });
    }
    let mut all = world.resource_mut::<Copies>();
    all.panics().extend(panics);
    all.waiting
        .extend((any && in_pass.is_none()).then_some(entity));
}
