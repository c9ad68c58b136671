//! Behaviors that a world has one of.

use core::any::type_name;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_lifespan_core::{DestroyExt, Enableable, internal::report};

use crate::{
    behavior::ServiceBehavior,
    element::Element,
    error::BehaviorError,
    ext::{self, sealed::Sealed},
    flags::BehaviorEnabled,
    hierarchy::entities_with,
};

/// Adds and drives services, from an [`App`], a [`World`] or [`Commands`].
///
/// A service is a behavior on an entity of its own, so a plain system reads it as
/// `Single<&Audio>`. A request that cannot be met sends a [`BehaviorError`] to Bevy's error handler.
///
/// Services start before other behaviors, and end after them. No save holds them, and a restore
/// leaves them running.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component, Default)]
/// struct Audio {
///     played: Vec<&'static str>,
/// }
///
/// #[behavior(service)]
/// impl Audio {}
///
/// #[derive(Component)]
/// struct Bell;
///
/// #[behavior]
/// impl Bell {
///     fn start(&self, mut audio: Service<&mut Audio>) {
///         audio.played.push("ding");
///     }
/// }
///
/// let mut game = Harness::default();
/// game.add_service(Audio::default()).add_behavior::<Bell>().world_mut().spawn(Bell);
/// let world = game.step().world_mut();
/// assert_eq!(world.query::<&Audio>().single(world).unwrap().played, ["ding"]);
/// ```
pub trait ServiceExt: Sealed {
    /// Registers the type and adds the service, which comes up in the next round, paused or not.
    fn add_service<T: ServiceBehavior>(&mut self, service: T) -> &mut Self;

    /// Switches the service's flag off. It gets `disabled` in the next round, and no updates.
    fn stop_service<T: ServiceBehavior>(&mut self) -> &mut Self;

    /// Switches the service's flag on again.
    fn resume_service<T: ServiceBehavior>(&mut self) -> &mut Self;

    /// Detaches what requires the service, runs its teardown, and destroys its entity.
    fn remove_service<T: ServiceBehavior>(&mut self) -> &mut Self;
}

/// The one that serves, or else any that is not on its way out.
fn find<T: ServiceBehavior>(world: &mut World) -> Option<Entity> {
    world.flush();
    let component = world.register_component::<T>();
    entities_with(world, component)
        .filter_map(|entity| Some((entity, Element::new(entity, component).status(world)?)))
        .filter(|(_, status)| status.ending.is_none() && !status.is_destroyed())
        .min_by_key(|(entity, status)| (!status.has_attachment(), entity.index_u32()))
        .map(|(entity, _)| entity)
}

fn with_service<T: ServiceBehavior>(world: &mut World, edit: impl FnOnce(&mut World, Entity)) {
    match find::<T>(world) {
        Some(entity) => edit(world, entity),
        None => fail(
            world,
            BehaviorError::NoService {
                behavior: type_name::<T>(),
            },
        ),
    }
}

fn switch<T: ServiceBehavior>(world: &mut World, enabled: bool) {
    with_service::<T>(world, |world, entity| {
        let mut flag = BehaviorEnabled::<T>::default();
        flag.set_enabled(enabled);
        world.entity_mut(entity).insert(flag);
    });
}

fn fail(world: &World, error: BehaviorError) {
    report(world, "a service request", error.into());
}

impl ServiceExt for World {
    fn add_service<T: ServiceBehavior>(&mut self, service: T) -> &mut Self {
        T::register(self);
        match find::<T>(self) {
            Some(_) => fail(
                self,
                BehaviorError::DuplicateService {
                    behavior: type_name::<T>(),
                },
            ),
            None => _ = self.spawn((service, Name::new(type_name::<T>()))),
        }
        self
    }

    fn stop_service<T: ServiceBehavior>(&mut self) -> &mut Self {
        switch::<T>(self, false);
        self
    }

    fn resume_service<T: ServiceBehavior>(&mut self) -> &mut Self {
        switch::<T>(self, true);
        self
    }

    fn remove_service<T: ServiceBehavior>(&mut self) -> &mut Self {
        with_service::<T>(self, |world, entity| {
            world.entity_mut(entity).destroy();
            ext::remove::<T>(world, entity);
        });
        self
    }
}

/// Implements the trait for something that can get a closure to a world.
macro_rules! forward {
    ($ty:ty, |$this:ident, $call:ident| $forward:expr) => {
        impl ServiceExt for $ty {
            fn add_service<T: ServiceBehavior>(&mut self, service: T) -> &mut Self {
                let ($this, $call) = (&mut *self, move |w: &mut World| _ = w.add_service(service));
                $forward;
                self
            }

            forward!(@each $this, $call, $forward, stop_service, resume_service, remove_service);
        }
    };
    (@each $this:ident, $call:ident, $forward:expr, $($method:ident),*) => {
        $(fn $method<T: ServiceBehavior>(&mut self) -> &mut Self {
            let ($this, $call) = (&mut *self, |w: &mut World| _ = w.$method::<T>());
            $forward;
            self
        })*
    };
}

forward!(App, |app, call| call(app.world_mut()));
forward!(Commands<'_, '_>, |commands, call| commands.queue(call));
