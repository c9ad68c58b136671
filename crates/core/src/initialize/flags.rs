use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

use crate::{destroy_flag::DestroyEntity, enableable::Enableable};

/// The state behind an initialize flag. Its names are part of the file format.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_lifespan"]
pub enum Birth {
    /// The flag is off.
    Done,
    /// The entity has never been initialized.
    #[default]
    Pending,
    /// The flag was off and is on again, so the entity is owed its clean-up whatever happens.
    Again,
}

macro_rules! initialize_flag {
    ($(#[$doc:meta])* $flag:ident) => {
        $(#[$doc])*
        #[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[component(summary_tick)]
        #[require(DestroyEntity)]
        #[reflect(Component, Clone, Debug, Default, PartialEq)]
        #[type_path = "bevy_lifespan"]
        pub struct $flag {
            #[reflect(default)]
            state: Birth,
        }

        impl $flag {
            /// The flag switched off, for an entity that needs no initializing.
            pub const DISABLED: Self = Self { state: Birth::Done };

            #[doc(hidden)]
            pub fn birth(&self) -> Birth {
                self.state
            }
        }

        impl Enableable for $flag {
            #[inline]
            fn is_enabled(&self) -> bool {
                self.state != Birth::Done
            }

            #[inline]
            fn set_enabled(&mut self, enabled: bool) {
                self.state = match (enabled, self.state) {
                    (false, _) => Birth::Done,
                    (true, Birth::Pending) => Birth::Pending,
                    (true, _) => Birth::Again,
                };
            }
        }
    };
}

initialize_flag! {
    /// While enabled, as it is by default, the entity waits for `InitializeSystemGroup`.
    ///
    /// The next round runs that group and disables the flag. Enabling it again sends the entity
    /// through the group again. The component stays, so `With<InitializeEntity>` matches old
    /// entities too: use [`Initializing`](crate::Initializing).
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// #[derive(Component)]
    /// #[require(InitializeEntity)] // Every goblin takes part.
    /// struct Goblin;
    ///
    /// let mut game = Harness::default();
    /// let goblin = game.world_mut().spawn(Goblin).id();
    /// assert!(game.world().get::<InitializeEntity>(goblin).unwrap().is_enabled());
    /// assert!(!game.step().world().get::<InitializeEntity>(goblin).unwrap().is_enabled());
    /// ```
    InitializeEntity
}

initialize_flag! {
    /// Like [`InitializeEntity`], for the members of a subscene that has just loaded.
    ///
    /// See [`InitializeEntity`] for an example.
    InitializeSubSceneEntity
}

/// Has an entity take part in the lifecycle: it is initialized once, and can be destroyed.
///
/// The bundle holds [`InitializeEntity`], enabled, and [`DestroyEntity`], disabled. The next round
/// initializes the entity. Inserting the bundle again resets both flags, which cancels a mark and
/// repeats the initialization.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// game.world_mut().spawn((Lifecycle::default(), Name::new("goblin")));
/// game.world_mut().spawn(Name::new("scenery")); // Neither group sees this one.
/// assert_eq!(game.step().world().resource::<LifecycleStats>().births, 1);
/// ```
#[derive(Bundle, Clone, Copy, Debug, Default)]
pub struct Lifecycle {
    initialize: InitializeEntity,
    destroy: DestroyEntity,
}
