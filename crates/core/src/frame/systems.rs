use bevy_ecs::prelude::*;

use crate::{
    destroy::DestroySystemGroup,
    events::GroupKind,
    initialize::InitializeSystemGroup,
    order::{Probe, SystemLabel},
};

/// Every system of the schedules built so far, with the groups whose pass it reads.
pub fn systems_of(world: &World) -> impl Iterator<Item = (&SystemLabel, Vec<GroupKind>)> {
    use core::any::TypeId;
    let groups = [
        (TypeId::of::<InitializeSystemGroup>(), GroupKind::Initialize),
        (TypeId::of::<DestroySystemGroup>(), GroupKind::Destroy),
    ];
    let systems = world
        .get_resource::<Probe>()
        .into_iter()
        .flat_map(Probe::systems);
    systems.map(move |(label, kinds)| {
        let read = groups.iter().filter(|(id, _)| kinds.contains(id));
        (label, read.map(|&(_, group)| group).collect())
    })
}
