use bevy_ecs::component::{Component, Mutable};

/// A component that is one `f32`: the seconds that its entity has left.
///
/// Implement it with `#[derive(Countdown)]`, and add a [`DestroyTimer`](crate::DestroyTimer) for it.
///
/// See [`DestroyTimer`](crate::DestroyTimer) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be counted down",
    note = "make it a struct of one `f32`, and add `#[derive(Component, Countdown)]`"
)]
pub trait Countdown: Component<Mutability = Mutable> {
    /// The seconds that are left.
    fn remaining(&self) -> f32;

    /// Sets the seconds that are left.
    fn set_remaining(&mut self, seconds: f32);
}
