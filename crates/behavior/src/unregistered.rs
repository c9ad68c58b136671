//! Finds behaviors whose type nobody registered, which would otherwise be silent components.

use core::any::{TypeId, type_name};

use bevy_ecs::prelude::*;

use crate::{
    behavior::Behavior,
    hierarchy::entities_with,
    hold::{HeldBehavior, HoldReason},
    registry::Registry,
};

/// A behavior type without generics, somewhere in the program.
pub struct Declared(fn() -> (TypeId, &'static str));

inventory::collect!(Declared);

impl Declared {
    /// Declares `T`.
    pub const fn of<T: Behavior>() -> Self {
        Self(|| (TypeId::of::<T>(), type_name::<T>()))
    }
}

pub(crate) fn unregistered_behaviors(world: &World) -> impl Iterator<Item = HeldBehavior> {
    let declared = inventory::iter::<Declared>.into_iter();
    let in_use = declared.filter_map(|declared| {
        let (type_id, name) = declared.0();
        Some((world.components().get_id(type_id)?, name))
    });
    in_use
        .filter(|&(component, _)| Registry::find(world, component).is_none())
        .flat_map(|(component, behavior)| {
            entities_with(world, component).map(move |entity| HeldBehavior {
                entity,
                behavior,
                reason: HoldReason::NotRegistered,
            })
        })
}
