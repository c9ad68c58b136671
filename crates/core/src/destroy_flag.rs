//! The flag that makes an entity take part in the lifecycle.

use bevy_ecs::{
    component::{ComponentCloneBehavior, Mutable, StorageType},
    lifecycle::ComponentHook,
    prelude::*,
};
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

use crate::{
    death::DestroyReason,
    enableable::{Enableable, WithDisabled},
    linger::Remains,
};

/// Enable it to have the entity destroyed in the next round. It is disabled by default.
///
/// Marking twice is silent, and the first reason stands. Disabling it before the pass begins
/// cancels the request; after that the death is final.
///
/// `With<DestroyEntity>` matches the living too. In `DestroySystemGroup`, use `Destroying`.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// let hero = game.world_mut().spawn(Lifecycle::default()).id();
///
/// let mut flag = game.world_mut().get_mut::<DestroyEntity>(hero).unwrap();
/// flag.enable();
/// flag.disable(); // Saved at the last moment.
/// assert!(game.step().world().get_entity(hero).is_ok());
///
/// game.world_mut().get_mut::<DestroyEntity>(hero).unwrap().enable();
/// assert!(game.step().world().get_entity(hero).is_err());
/// ```
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct DestroyEntity {
    #[reflect(default)]
    pub(crate) reason: Option<DestroyReason>,
}

// By hand, because whether there is a hook is decided at registration.
impl Component for DestroyEntity {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    const HAS_SUMMARY_TICK: bool = true;
    type Mutability = Mutable;

    fn on_add() -> Option<ComponentHook> {
        crate::setup::missing_plugin_hook()
    }

    fn clone_behavior() -> ComponentCloneBehavior {
        ComponentCloneBehavior::clone::<Self>()
    }
}

impl DestroyEntity {
    /// Why the entity is marked, if it is.
    #[inline]
    pub fn reason(&self) -> Option<DestroyReason> {
        self.reason
    }

    #[inline]
    pub(crate) fn mark(&mut self, reason: DestroyReason) {
        self.reason.get_or_insert(reason);
    }
}

impl Enableable for DestroyEntity {
    #[inline]
    fn is_enabled(&self) -> bool {
        self.reason.is_some()
    }

    #[inline]
    fn set_enabled(&mut self, enabled: bool) {
        if enabled {
            self.mark(DestroyReason::Request);
        } else {
            self.reason = None;
        }
    }
}

/// Selects entities that are not marked for destruction, those without [`DestroyEntity`] too.
///
/// What a marked entity owns is marked when the pass begins, and counts as alive until then.
/// [`Remains`] are never alive.
///
/// It reads the flag, so it notices a mark at once, and it conflicts with another query of the same
/// system that has `&mut DestroyEntity`.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut world = World::new();
/// world.init_lifecycle();
/// let hero = world.spawn(Lifecycle::default()).id();
/// world.spawn(Lifecycle::default()).destroy();
///
/// let mut living = world.query_filtered::<Entity, (With<InitializeEntity>, Alive)>();
/// assert!(living.iter(&world).eq([hero]));
/// ```
pub type Alive = (
    Or<(Without<DestroyEntity>, WithDisabled<DestroyEntity>)>,
    Without<Remains>,
);
