//! What a type of behavior is.

use std::sync::Mutex;

use bevy_ecs::{
    component::{ComponentId, Mutable},
    prelude::*,
};

use crate::{binding::Slot, call::BatchSystem, describe::Description, flags::Duty};

/// A component with callbacks. Only `#[behavior]` implements it. Register it with `add_behavior`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a behavior",
    note = "put `#[behavior]` on the `impl` that holds its callbacks"
)]
pub trait Behavior: Component<Mutability = Mutable> + Sized {
    #[doc(hidden)]
    const OPTIONS: Options;

    #[doc(hidden)]
    fn describe(description: &mut Description<Self>);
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

/// A registered type, with its Rust type erased.
pub(crate) struct BehaviorType {
    pub name: &'static str,
    pub component: ComponentId,
    pub options: Options,
    /// How many types were registered before it.
    pub index: usize,
    pub slots: Vec<Slot>,
    pub callbacks: Vec<(Step, Mutex<BatchSystem>)>,
    pub is_enabled: fn(EntityRef) -> bool,
    pub set_duty: fn(&mut EntityWorldMut, Duty),
    pub remove: fn(&mut EntityWorldMut),
}

impl BehaviorType {
    pub fn tier(&self) -> Tier {
        match self.options.kind {
            Kind::Service => Tier::Services,
            Kind::SceneManager => Tier::SceneManagers,
            Kind::Actor | Kind::Component => Tier::Entities,
        }
    }

    /// Its place among the types of one depth.
    pub fn rank(&self) -> (Kind, i32, usize) {
        (self.options.kind, self.options.order, self.index)
    }
}
