//! The state of each element, kept on its entity.

use core::{any::TypeId, fmt};
use std::{borrow::Cow, sync::Arc};

use bevy_ecs::{component::ComponentId, prelude::*};
use bevy_tasks::Task;

use crate::{
    attach::Finish, behavior::Behavior, behavior_type::BehaviorType, binding::Link,
    cleanups::Cleanups, hold::HoldReason,
};

/// Where an element is in its life.
///
/// See [`Behaviors`] for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BehaviorState {
    /// Not attached yet, or no longer.
    Detached,
    /// Its async set-up is running.
    Attaching,
    /// Attached, and waiting to be enabled.
    Inactive,
    /// Between `enabled` and `disabled`.
    Active,
    /// Gone for good.
    Destroyed,
}

/// The behaviors of an entity, for reading their state. An entity with a behavior has one.
///
/// It tells what the last round found, and is neither saved nor cloned.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Door;
///
/// #[behavior]
/// impl Door {}
///
/// let mut game = Harness::default();
/// let door = game.add_behavior::<Door>().world_mut().spawn(Door).id();
///
/// let behaviors = game.step().world().get::<Behaviors>(door).unwrap();
/// assert_eq!(behaviors.get::<Door>().unwrap().state(), BehaviorState::Active);
/// ```
#[derive(Component, Debug, Default)]
#[component(clone_behavior = Ignore)]
pub struct Behaviors(pub(crate) Vec<BehaviorStatus>);

impl Behaviors {
    /// The status of this entity's `T`. One that was removed reads as destroyed.
    pub fn get<T: Behavior>(&self) -> Option<&BehaviorStatus> {
        self.iter()
            .find(|status| status.type_id == TypeId::of::<T>())
    }

    /// The status of each behavior, in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = &BehaviorStatus> {
        self.0.iter()
    }

    #[inline]
    pub(crate) fn by_id(&self, component: ComponentId) -> Option<&BehaviorStatus> {
        self.iter().find(|status| status.ty.component == component)
    }
}

/// The state of one element.
pub struct BehaviorStatus {
    type_id: TypeId,
    pub(crate) ty: Arc<BehaviorType>,
    pub(crate) state: BehaviorState,
    pub(crate) is_enabled: bool,
    pub(crate) is_loaded: bool,
    pub(crate) is_started: bool,
    /// Its attachment ends in the next pass, even if it attaches again afterwards.
    pub(crate) must_detach: bool,
    /// `detach_behavior` was called, and `attach_behavior` not since.
    pub(crate) is_kept_detached: bool,
    pub(crate) refusal: Option<Cow<'static, str>>,
    pub(crate) ending: Option<Ending>,
    pub(crate) hold: Option<HoldReason>,
    /// What each slot of the type resolved to.
    pub(crate) links: Vec<Link>,
    pub(crate) set_up: Option<Task<Finish>>,
    pub(crate) attachment_scope: Cleanups,
    pub(crate) life_scope: Cleanups,
}

/// Why an element is about to be destroyed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    WithEntity,
    Removed,
    /// Removed, and a new value was inserted before the teardown could run.
    Replaced,
}

impl BehaviorStatus {
    pub(crate) fn new<T: Behavior>(ty: Arc<BehaviorType>) -> Self {
        Self::blank(TypeId::of::<T>(), ty)
    }

    fn blank(type_id: TypeId, ty: Arc<BehaviorType>) -> Self {
        Self {
            type_id,
            ty,
            state: BehaviorState::Detached,
            is_enabled: true,
            is_loaded: false,
            is_started: false,
            must_detach: false,
            is_kept_detached: false,
            refusal: None,
            ending: None,
            hold: Some(HoldReason::NotInitialized),
            links: Vec::new(),
            set_up: None,
            attachment_scope: Cleanups::default(),
            life_scope: Cleanups::default(),
        }
    }

    /// Makes this a new element of the same type, and returns the old one.
    pub(crate) fn renew(&mut self) -> Self {
        let new = Self::blank(self.type_id, self.ty.clone());
        core::mem::replace(self, new)
    }

    /// Leaves only the fact that it was destroyed, and returns the rest.
    pub(crate) fn mark_destroyed(&mut self) -> Self {
        let old = self.renew();
        self.state = BehaviorState::Destroyed;
        self.is_enabled = false;
        self.hold = None;
        old
    }

    /// The behavior's type name.
    pub fn name(&self) -> &'static str {
        self.ty.name
    }

    /// Where it is in its life. A step changes this once its callback has returned.
    pub fn state(&self) -> BehaviorState {
        self.state
    }

    /// Whether its own flag is on, whatever those of its entity and ancestors are.
    pub fn is_enabled(&self) -> bool {
        self.is_enabled
    }

    /// Whether it is between `loaded` and `destroyed`.
    pub fn is_loaded(&self) -> bool {
        self.is_loaded
    }

    /// Whether it is between the end of its set-up and `detached`.
    pub fn is_attached(&self) -> bool {
        matches!(self.state, BehaviorState::Inactive | BehaviorState::Active)
    }

    /// Whether it is between `enabled` and `disabled`.
    pub fn is_activated(&self) -> bool {
        self.state == BehaviorState::Active
    }

    /// Whether it is between `start` and `stop`.
    pub fn is_started(&self) -> bool {
        self.is_started
    }

    /// Whether it is gone for good: it was removed, or its entity has died.
    ///
    /// That holds once `destroyed` has returned. To learn of a death before then, a callback takes
    /// a [`DestroyMark`](crate::DestroyMark).
    pub fn is_destroyed(&self) -> bool {
        self.state == BehaviorState::Destroyed
    }

    /// What keeps it from running. `None` if it runs, or is destroyed.
    pub fn hold(&self) -> Option<&HoldReason> {
        self.hold.as_ref()
    }

    /// Attached, or setting up.
    pub(crate) fn has_attachment(&self) -> bool {
        self.is_attached() || self.state == BehaviorState::Attaching
    }

    pub(crate) fn is_leaving(&self) -> bool {
        self.must_detach || self.ending.is_some()
    }

    /// Whether it has an attachment that lasts, or would take one.
    pub(crate) fn wants_attachment(&self) -> bool {
        self.state != BehaviorState::Destroyed
            && !self.is_leaving()
            && !self.is_kept_detached
            && self.refusal.is_none()
    }
}

impl fmt::Debug for BehaviorStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BehaviorStatus")
            .field("name", &self.name())
            .field("state", &self.state)
            .field("is_started", &self.is_started)
            .field("hold", &self.hold)
            .finish_non_exhaustive()
    }
}

/// Names one behavior of one entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Element {
    pub entity: Entity,
    pub component: ComponentId,
}

impl Element {
    pub fn new(entity: Entity, component: ComponentId) -> Self {
        Self { entity, component }
    }

    /// The elements of `entity` that are not destroyed.
    pub fn all_of(world: &World, entity: Entity) -> impl Iterator<Item = (Self, &BehaviorStatus)> {
        let all = world.get::<Behaviors>(entity).into_iter();
        all.flat_map(Behaviors::iter)
            .filter(|status| status.state != BehaviorState::Destroyed)
            .map(move |status| (Self::new(entity, status.ty.component), status))
    }

    /// `None` if the component is no behavior, or the entity is gone.
    pub fn status(self, world: &World) -> Option<&BehaviorStatus> {
        world.get::<Behaviors>(self.entity)?.by_id(self.component)
    }

    pub fn status_mut(self, world: &mut World) -> Option<&mut BehaviorStatus> {
        self.within(world.get_mut::<Behaviors>(self.entity)?.into_inner())
    }

    pub fn within(self, all: &mut Behaviors) -> Option<&mut BehaviorStatus> {
        (all.0.iter_mut()).find(|status| status.ty.component == self.component)
    }
}
