//! What users call on apps, worlds and entities.

use core::any::type_name;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_lifespan_core::{Subscription, internal::report};

use crate::{
    behavior::Behavior,
    dirty::DirtySet,
    element::{BehaviorState, BehaviorStatus, Behaviors, Element, Ending},
    error::BehaviorError,
    hierarchy::entities_with,
    hold::HeldBehavior,
    interests::Interests,
    machine,
    stage::{self, Stage},
    unregistered::unregistered_behaviors,
};

pub(crate) mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy_app::App {}
    impl Sealed for bevy_ecs::world::World {}
    impl Sealed for bevy_ecs::world::EntityWorldMut<'_> {}
    impl Sealed for bevy_ecs::system::Commands<'_, '_> {}
    impl Sealed for bevy_ecs::system::EntityCommands<'_> {}
}

/// Registers behaviors on an [`App`].
///
/// See [`Behavior`] for an example.
pub trait BehaviorAppExt: sealed::Sealed {
    /// See [`BehaviorWorldExt::add_behavior`].
    fn add_behavior<T: Behavior>(&mut self) -> &mut Self;
}

impl BehaviorAppExt for App {
    fn add_behavior<T: Behavior>(&mut self) -> &mut Self {
        self.world_mut().add_behavior::<T>();
        self
    }
}

/// Registers and inspects behaviors in a [`World`].
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Engine;
///
/// #[derive(Component)]
/// struct Driver;
///
/// #[behavior]
/// impl Driver {
///     fn update(&self, _engine: &Engine) {}
/// }
///
/// let mut game = Harness::default();
/// game.world_mut().add_behavior::<Driver>().spawn(Driver);
///
/// let held = game.step().world().held_behaviors();
/// assert!(matches!(held[0].reason, HoldReason::MissingBinding(_)));
/// ```
pub trait BehaviorWorldExt: sealed::Sealed {
    /// Has each `T` get its callbacks, also those that exist already. A second call does nothing.
    ///
    /// # Panics
    ///
    /// If the arguments of a callback conflict: now, or for a per-frame callback when its stage
    /// first runs. The message names the callback and the cure.
    fn add_behavior<T: Behavior>(&mut self) -> &mut Self;

    /// Runs `system` in `stage` until the subscription is cancelled.
    ///
    /// `priority` is on the scale of the behaviors' `order`, lowest first. Subscribers of one
    /// priority run oldest first. One that is added while its stage runs may begin a frame later.
    fn on_stage<M>(
        &mut self,
        stage: Stage,
        priority: i32,
        system: impl IntoSystem<(), (), M>,
    ) -> Subscription;

    /// Every element that is not running, with the reason, by entity index.
    ///
    /// It includes those whose type was never registered, unless that type is generic.
    fn held_behaviors(&self) -> Vec<HeldBehavior>;
}

impl BehaviorWorldExt for World {
    fn add_behavior<T: Behavior>(&mut self) -> &mut Self {
        T::register(self);
        self
    }

    fn on_stage<M>(
        &mut self,
        stage: Stage,
        priority: i32,
        system: impl IntoSystem<(), (), M>,
    ) -> Subscription {
        let subscription = Subscription::default();
        let system = Box::new(IntoSystem::into_system(system));
        stage::subscribe(self, stage, priority, system, subscription.clone());
        subscription
    }

    fn held_behaviors(&self) -> Vec<HeldBehavior> {
        let mut held: Vec<_> = (self.component_id::<Behaviors>().into_iter())
            .flat_map(|behaviors| entities_with(self, behaviors))
            .flat_map(|entity| Element::all_of(self, entity))
            .filter_map(|(element, status)| {
                Some(HeldBehavior {
                    entity: element.entity,
                    behavior: status.name(),
                    reason: status.hold()?.clone(),
                })
            })
            .chain(unregistered_behaviors(self))
            .collect();
        held.sort_by_key(|held| (held.entity.index_u32(), held.behavior));
        held
    }
}

/// Drives one behavior of an entity, from [`EntityCommands`] or [`EntityWorldMut`].
///
/// To add a behavior, insert it. To switch one, write its `BehaviorEnabled`.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Haste;
///
/// #[derive(Component)]
/// struct Speed(u32);
///
/// #[behavior]
/// impl Haste {
///     fn start(&self, speed: &mut Speed) {
///         speed.0 *= 2;
///     }
///
///     fn stop(&self, speed: &mut Speed) {
///         speed.0 /= 2;
///     }
/// }
///
/// let mut game = Harness::default();
/// let hero = game.add_behavior::<Haste>().world_mut().spawn((Speed(4), Haste)).id();
/// assert_eq!(game.step().world().get::<Speed>(hero).unwrap().0, 8);
///
/// game.world_mut().entity_mut(hero).remove_behavior::<Haste>(); // `remove` would skip `stop`.
/// assert_eq!(game.world().get::<Speed>(hero).unwrap().0, 4);
/// ```
pub trait BehaviorEntityExt: sealed::Sealed {
    /// Ends the attachment of this entity's `T` in the next round, and keeps it detached. It does
    /// nothing if there is none.
    fn detach_behavior<T: Behavior>(&mut self) -> &mut Self;

    /// Has a `T` that was detached, or that refused, attach again in the next round.
    ///
    /// For one that is destroyed or missing, a [`BehaviorError`] goes to Bevy's error handler.
    fn attach_behavior<T: Behavior>(&mut self) -> &mut Self;

    /// Runs the teardown of this entity's `T`, and removes it. It does nothing if there is none.
    ///
    /// That happens as the command is applied, so that a new `T` can be inserted right after. From
    /// a callback that changes state, it happens later in the same round. Other elements' teardown
    /// that is due by then runs with it. Bevy's own `remove` skips the callbacks.
    fn remove_behavior<T: Behavior>(&mut self) -> &mut Self;
}

/// Edits the status of a living element, and has the machine check it and its dependants.
fn request<T: Behavior>(
    world: &mut World,
    entity: Entity,
    edit: impl FnOnce(&mut BehaviorStatus),
) -> Result<(), BehaviorError> {
    let behavior = type_name::<T>();
    let destroyed = BehaviorError::Destroyed { entity, behavior };
    world.flush();
    if world.get_entity(entity).is_err() {
        return Err(destroyed);
    }
    let element = Element::new(entity, world.register_component::<T>());
    let status = (element.status_mut(world)).ok_or(BehaviorError::Missing { entity, behavior })?;
    if status.state == BehaviorState::Destroyed || status.ending.is_some() {
        return Err(destroyed);
    }
    edit(status);
    world.resource_mut::<DirtySet>().entities.push(entity);
    Interests::invalidate(world, &[element]);
    Ok(())
}

fn detach<T: Behavior>(world: &mut World, entity: Entity) {
    let _ = request::<T>(world, entity, |status| {
        status.must_detach |= status.has_attachment();
        status.is_kept_detached = true;
    });
}

fn attach<T: Behavior>(world: &mut World, entity: Entity) {
    let result = request::<T>(world, entity, |status| {
        status.is_kept_detached = false;
        status.refusal = None;
    });
    if let Err(error) = result {
        report(world, "attach_behavior", error.into());
    }
}

pub(crate) fn remove<T: Behavior>(world: &mut World, entity: Entity) {
    match request::<T>(world, entity, |status| {
        status.ending = Some(Ending::Removed)
    }) {
        Ok(()) => machine::tear_down_now(world),
        Err(BehaviorError::Missing { .. }) => _ = world.entity_mut(entity).remove::<T>(),
        Err(_) => {}
    }
}

macro_rules! entity_ext {
    ($($method:ident => $function:ident),*) => {
        impl BehaviorEntityExt for EntityWorldMut<'_> {
            $(fn $method<T: Behavior>(&mut self) -> &mut Self {
                let entity = self.id();
                self.world_scope(|world| $function::<T>(world, entity));
                self
            })*
        }

        impl BehaviorEntityExt for EntityCommands<'_> {
            $(fn $method<T: Behavior>(&mut self) -> &mut Self {
                let entity = self.id();
                self.commands().queue(move |world: &mut World| $function::<T>(world, entity));
                self
            })*
        }
    };
}

entity_ext!(detach_behavior => detach, attach_behavior => attach, remove_behavior => remove);
