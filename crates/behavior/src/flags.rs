//! The switches that decide whether an element is active.

use core::{fmt, marker::PhantomData};

use bevy_ecs::prelude::*;
use bevy_lifespan_core::Enableable;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

use crate::behavior::Behavior;

/// The flag of one behavior on its entity. Every entity with a `T` has one, enabled by default.
///
/// A switch takes effect in the next round. Switching off and on again before that does nothing.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Alarm(u32);
///
/// #[behavior]
/// impl Alarm {
///     fn update(&mut self) {
///         self.0 += 1;
///     }
/// }
///
/// let mut game = Harness::default();
/// let world = game.add_behavior::<Alarm>().world_mut();
/// let alarm = world.spawn((Alarm(0), BehaviorEnabled::<Alarm>::DISABLED)).id();
///
/// game.step_frames(5).world_mut().get_mut::<BehaviorEnabled<Alarm>>(alarm).unwrap().enable();
/// assert_eq!(game.step().world().get::<Alarm>(alarm).unwrap().0, 1);
/// ```
#[derive(Component, Reflect)]
#[component(summary_tick)]
#[reflect(Component, Clone, Default)]
#[type_path = "bevy_lifespan"]
pub struct BehaviorEnabled<T: Behavior> {
    enabled: bool,
    #[reflect(ignore)]
    behavior: PhantomData<fn() -> T>,
}

impl<T: Behavior> BehaviorEnabled<T> {
    /// The flag switched off. A behavior spawned with it is loaded and attached, and waits.
    pub const DISABLED: Self = Self::new(false);

    const fn new(enabled: bool) -> Self {
        Self {
            enabled,
            behavior: PhantomData,
        }
    }
}

impl<T: Behavior> Default for BehaviorEnabled<T> {
    fn default() -> Self {
        Self::new(true)
    }
}

impl<T: Behavior> Clone for BehaviorEnabled<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Behavior> Copy for BehaviorEnabled<T> {}

impl<T: Behavior> PartialEq for BehaviorEnabled<T> {
    fn eq(&self, other: &Self) -> bool {
        self.enabled == other.enabled
    }
}

impl<T: Behavior> Eq for BehaviorEnabled<T> {}

impl<T: Behavior> fmt::Debug for BehaviorEnabled<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_tuple("BehaviorEnabled").field(&self.enabled)).finish()
    }
}

impl<T: Behavior> Enableable for BehaviorEnabled<T> {
    #[inline]
    fn is_enabled(&self) -> bool {
        self.enabled
    }

    #[inline]
    fn set_enabled(&mut self, enabled: bool) {
        self.enabled = enabled;
    }
}

/// The flag of an entity. While it is off, the behaviors of the entity and of its descendants are
/// inactive, and keep their own flags.
///
/// An entity with a behavior has one, enabled by default; any other entity can be given one. A
/// switch takes effect in the next round. Unlike Bevy's `Disabled`, which deactivates behaviors
/// too, it hides nothing from queries and moves no row.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Trap;
///
/// #[behavior]
/// impl Trap {}
///
/// let mut game = Harness::default();
/// let room = game.add_behavior::<Trap>().world_mut().spawn(EntityEnabled::DISABLED).id();
/// game.world_mut().spawn((Trap, ChildOf(room)));
/// assert_eq!(game.step().world().held_behaviors()[0].reason, HoldReason::DisabledAncestor(room));
///
/// game.world_mut().get_mut::<EntityEnabled>(room).unwrap().enable();
/// assert!(game.step().world().held_behaviors().is_empty());
/// ```
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[component(summary_tick)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct EntityEnabled {
    enabled: bool,
}

impl EntityEnabled {
    /// The flag switched off.
    pub const DISABLED: Self = Self { enabled: false };
}

impl Default for EntityEnabled {
    fn default() -> Self {
        Self { enabled: true }
    }
}

impl Enableable for EntityEnabled {
    #[inline]
    fn is_enabled(&self) -> bool {
        self.enabled
    }

    #[inline]
    fn set_enabled(&mut self, enabled: bool) {
        self.enabled = enabled;
    }
}

/// While `true`, behaviors neither start nor update, unless they are `#[behavior(run_in_editor)]`.
///
/// They are still enabled and drawn. One that had started stays so, and gets its `stop`.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Patrol(u32);
///
/// #[behavior]
/// impl Patrol {
///     fn update(&mut self) {
///         self.0 += 1;
///     }
/// }
///
/// let mut game = Harness::default();
/// game.add_behavior::<Patrol>().insert_resource(EditorMode(true));
/// let guard = game.world_mut().spawn(Patrol(0)).id();
///
/// game.step_frames(5).insert_resource(EditorMode(false));
/// assert_eq!(game.step().world().get::<Patrol>(guard).unwrap().0, 1);
/// ```
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EditorMode(pub bool);

impl EditorMode {
    pub(crate) fn is_on(world: &World) -> bool {
        world.get_resource::<Self>().is_some_and(|mode| mode.0)
    }
}

/// Which of the per-frame callbacks an element gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TickLevel {
    #[default]
    Off,
    /// `pre_render` and `draw`.
    Draw,
    /// Also the updates that come once a frame.
    Update,
    /// All of them.
    FixedUpdate,
}

/// The one byte that the per-frame loops of `T` test.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Ticking<T: Behavior>(pub TickLevel, PhantomData<fn() -> T>);

impl<T: Behavior> Default for Ticking<T> {
    fn default() -> Self {
        Self(TickLevel::Off, PhantomData)
    }
}
