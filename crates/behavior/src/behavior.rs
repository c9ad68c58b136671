//! What a type of behavior is.

use bevy_ecs::{component::Mutable, prelude::*};

/// A component with callbacks. Only `#[behavior]` implements it. Register it with `add_behavior`.
///
/// One behavior on one entity is called an *element*. The docs of the `behavior` attribute list the
/// callbacks. A new element gets its first ones in the next round.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Torch {
///     is_lit: bool,
/// }
///
/// #[behavior]
/// impl Torch {
///     fn start(&mut self) {
///         self.is_lit = true;
///     }
/// }
///
/// let mut game = Harness::default();
/// let torch = game.add_behavior::<Torch>().world_mut().spawn(Torch { is_lit: false }).id();
/// assert!(game.step().world().get::<Torch>(torch).unwrap().is_lit);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a behavior",
    note = "put `#[behavior]` on the `impl` that holds its callbacks"
)]
pub trait Behavior: Component<Mutability = Mutable> + Sized {
    #[doc(hidden)]
    const OPTIONS: Options;

    #[doc(hidden)]
    fn register(world: &mut World);
}

/// A behavior that a world has one of. Only `#[behavior(service)]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a service",
    note = "put `#[behavior(service)]` on the `impl` that holds its callbacks"
)]
pub trait ServiceBehavior: Behavior + by_macro::ServiceBehavior {}

/// A behavior that a subscene has one of. Only `#[behavior(scene_manager)]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a scene manager",
    note = "put `#[behavior(scene_manager)]` on the `impl` that holds its callbacks"
)]
pub trait SceneManagerBehavior: Behavior + by_macro::SceneManagerBehavior {}

/// Seals the traits of the same names, so that they always agree with a type's [`Kind`].
pub mod by_macro {
    /// Only the macro implements it.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` cannot be made a service by hand",
        note = "put `#[behavior(service)]` on the `impl` that holds its callbacks"
    )]
    pub trait ServiceBehavior {}

    /// Only the macro implements it.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` cannot be made a scene manager by hand",
        note = "put `#[behavior(scene_manager)]` on the `impl` that holds its callbacks"
    )]
    pub trait SceneManagerBehavior {}
}

/// The arguments of the `behavior` attribute.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// What kind of element it is.
    pub kind: Kind,
    /// Its place among the types, lowest first.
    pub order: i32,
    /// Whether `start` comes before `enabled`.
    pub start_before_enabled: bool,
    /// Whether it starts and updates in editor mode.
    pub run_in_editor: bool,
    /// Whether it comes up and updates in a full pause.
    pub ignore_pause: bool,
    /// Whether `fixed_update` is skipped while its entity is marked for destruction.
    pub skip_fixed_when_marked: bool,
}

/// The kinds of element, in the order in which they come up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// One in a world.
    Service,
    /// One in a subscene.
    SceneManager,
    /// The main behavior of its entity.
    Actor,
    /// Any other.
    Component,
}

/// Elements that come up and go down together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tier {
    Services,
    SceneManagers,
    Entities,
}

impl Tier {
    pub const ALL: [Self; 3] = [Self::Services, Self::SceneManagers, Self::Entities];
}

/// The callbacks that change an element's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is named for its callback")]
pub enum Step {
    Loaded,
    Attached,
    Enabled,
    Start,
    Stop,
    Disabled,
    Detached,
    Destroyed,
}

impl Step {
    pub(crate) fn is_teardown(self) -> bool {
        self >= Self::Stop
    }
}
