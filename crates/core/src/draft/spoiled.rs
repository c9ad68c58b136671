//! The lists of ids whose insert a panic has interrupted.
//!
//! An insert by ids takes Bevy's record of its list out while hooks run, so a panic loses it.
//! Another insert of the same list would then leave the components uninitialized.

use core::panic::AssertUnwindSafe;
use std::collections::HashSet;

use bevy_ecs::{component::ComponentId, prelude::*};

#[derive(Resource, Default)]
struct SpoiledLists(HashSet<Vec<ComponentId>>);

#[inline]
pub(crate) fn any(world: &World) -> bool {
    world.contains_resource::<SpoiledLists>()
}

#[inline]
pub(crate) fn contains(world: &World, ids: &[ComponentId]) -> bool {
    (world.get_resource()).is_some_and(|SpoiledLists(all)| all.contains(ids))
}

/// Runs an insert of `ids`, and notes them if it panics.
#[inline]
pub(crate) fn note_if_panics(
    world: &mut World,
    ids: &[ComponentId],
    insert: impl FnOnce(&mut World),
) {
    if let Err(payload) = std::panic::catch_unwind(AssertUnwindSafe(|| insert(world))) {
        (world.get_resource_or_init::<SpoiledLists>().0).insert(ids.to_vec());
        std::panic::resume_unwind(payload);
    }
}
