#![expect(
    unsafe_code,
    reason = "Bevy has no safe way to write a component of one entity while reading that of another"
)]

use bevy_ecs::{
    change_detection::Tick,
    prelude::*,
    system::{SystemAccess, SystemMeta, SystemParam, SystemParamItem, SystemParamValidationError},
    world::unsafe_world_cell::UnsafeWorldCell,
};
use bevy_lifespan_core::internal::including_hidden;

/// A behavior's own rows and the queries of its bindings, which may name the same component, as
/// a camera's `Transform` and its target's do.
///
/// Whoever holds it must never have an item of one entity from both at once. Bindings see hidden
/// entities; the own rows do if `HIDDEN`.
pub(super) struct Overlap<Own, Bound, const HIDDEN: bool>(Own, Bound);

impl<Own, Bound, const HIDDEN: bool> Overlap<Own, Bound, HIDDEN> {
    pub fn into_inner(self) -> (Own, Bound) {
        (self.0, self.1)
    }
}

// SAFETY: the access of both is registered as `ParamSet` does it, so each is checked against the
// system's other parameters. They are not checked against each other: `systems` holds the own item of
// one entity at a time, and `Callee::link` never lets a binding fetch that entity.
unsafe impl<Own, Bound, const HIDDEN: bool> SystemParam for Overlap<Own, Bound, HIDDEN>
where
    Own: SystemParam,
    Bound: SystemParam,
{
    type State = (Own::State, Bound::State);
    type Item<'w, 's> =
        Overlap<SystemParamItem<'w, 's, Own>, SystemParamItem<'w, 's, Bound>, HIDDEN>;

    fn init_state(world: &mut World) -> Self::State {
        let own = if HIDDEN {
            including_hidden(world, Own::init_state)
        } else {
            Own::init_state(world)
        };
        (own, including_hidden(world, Bound::init_state))
    }

    fn init_access(
        state: &Self::State,
        meta: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        ParamSet::<(Own, Bound)>::init_access(state, meta, access, world);
    }

    unsafe fn get_param<'w, 's>(
        (own, bound): &'s mut Self::State,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        // SAFETY: the caller has the access of both, and making a query reads no component.
        unsafe {
            Ok(Overlap(
                Own::get_param(own, meta, world, tick)?,
                Bound::get_param(bound, meta, world, tick)?,
            ))
        }
    }
}
