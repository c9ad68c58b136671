use bevy_ecs::component::{Component, Mutable};

/// A component that stays on its entity and is switched on and off.
///
/// Switching writes one field. It moves no row, works inside `par_iter_mut`, keeps the rest of
/// the value and shows in change detection. Select by the flag with [`WithEnabled`](crate::WithEnabled) and
/// [`WithDisabled`](crate::WithDisabled), and implement this trait with `#[derive(Enableable)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be enabled or disabled",
    note = "give it a `bool` field and add `#[derive(Enableable)]`"
)]
pub trait Enableable: Component<Mutability = Mutable> {
    /// Whether the flag is on.
    fn is_enabled(&self) -> bool;

    /// Switches the flag on or off.
    fn set_enabled(&mut self, enabled: bool);

    /// Switches the flag on.
    #[inline]
    fn enable(&mut self) {
        self.set_enabled(true);
    }

    /// Switches the flag off.
    #[inline]
    fn disable(&mut self) {
        self.set_enabled(false);
    }
}
