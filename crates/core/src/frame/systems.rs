//! Which passes each system reads, for the doctor and the trace.

use core::any::TypeId;

use bevy_ecs::prelude::*;

use crate::{
    destroy::DestroySystemGroup,
    events::GroupKind,
    initialize::InitializeSystemGroup,
    order::{Probe, SystemLabel},
    presence::{EnteringPass, LeavingPass},
};

/// A system parameter that reads a pass. It has the name of its variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant is named after its parameter")]
pub enum PassParam {
    Initializing,
    Entering,
    Destroying,
    Leaving,
}

impl PassParam {
    /// The group in which it works.
    pub fn group(self) -> GroupKind {
        match self {
            Self::Initializing | Self::Entering => GroupKind::Initialize,
            Self::Destroying | Self::Leaving => GroupKind::Destroy,
        }
    }
}

/// Every system of the schedules built so far, with the parameters that it reads passes by.
pub fn systems_of(world: &World) -> impl Iterator<Item = (&SystemLabel, Vec<PassParam>)> {
    let params = [
        (
            TypeId::of::<InitializeSystemGroup>(),
            PassParam::Initializing,
        ),
        (TypeId::of::<EnteringPass>(), PassParam::Entering),
        (TypeId::of::<DestroySystemGroup>(), PassParam::Destroying),
        (TypeId::of::<LeavingPass>(), PassParam::Leaving),
    ];
    let systems = (world.get_resource::<Probe>().into_iter()).flat_map(Probe::systems);
    systems.map(move |(label, kinds)| {
        let taken = params.iter().filter(|(id, _)| kinds.contains(id));
        (label, taken.map(|&(_, param)| param).collect())
    })
}
