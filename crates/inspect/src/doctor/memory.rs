//! The causes that concern what subscenes remember, and references across them.

use bevy_ecs::prelude::*;
use bevy_lifespan_subscene::internal::{
    dropped_changes, shared_stable_name, unresolved_references,
};

use super::Cause;

pub(super) fn faults(world: &World, entity: EntityRef) -> impl Iterator<Item = Cause> {
    let members = dropped_changes(world, entity.id()).to_vec();
    let dropped = (!members.is_empty()).then_some(Cause::ChangesDropped { members });
    let shared = shared_stable_name(world, entity).map(|name| Cause::StableNameShared { name });
    dropped.into_iter().chain(shared)
}

pub(super) fn references(world: &World, entity: EntityRef) -> impl Iterator<Item = Cause> {
    let all = unresolved_references(world, entity).into_iter();
    all.map(|reference| Cause::ReferenceUnresolved { reference })
}
