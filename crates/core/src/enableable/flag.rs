use bevy_ecs::component::{Component, Mutable};

/// A component that stays on its entity and is switched on and off.
///
/// Switching writes one field. It moves no row, works inside `par_iter_mut`, keeps the rest of
/// the value and shows in change detection. Select by the flag with [`WithEnabled`](crate::WithEnabled) and
/// [`WithDisabled`](crate::WithDisabled), and implement this trait with `#[derive(Enableable)]`.
///
/// A switch takes effect at once. Bevy's `With<T>` and `&T` ignore the flag, and match a disabled
/// `T` too.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component, Enableable)]
/// struct Shield {
///     enabled: bool,
///     strength: u32,
/// }
///
/// let mut world = World::new();
/// let ship = world.spawn(Shield { enabled: false, strength: 5 }).id();
/// let mut raised = world.query_filtered::<&Shield, WithEnabled<Shield>>();
/// assert_eq!(raised.iter(&world).count(), 0);
///
/// world.get_mut::<Shield>(ship).unwrap().enable();
/// assert_eq!(raised.single(&world).unwrap().strength, 5);
/// ```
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
