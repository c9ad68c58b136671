//! The registered types.

use std::sync::Arc;

use bevy_ecs::{component::ComponentId, prelude::*};
use bevy_lifespan_core::internal::FlagWrites;

use crate::behavior_type::BehaviorType;

/// Present once a type is registered.
#[derive(Resource, Default)]
pub(crate) struct Registry {
    pub types: Vec<Arc<BehaviorType>>,
    pub own_flags: Vec<FlagWrites>,
}

impl Registry {
    pub fn find(world: &World, component: ComponentId) -> Option<&Arc<BehaviorType>> {
        (world.get_resource::<Self>()?.types.iter()).find(|ty| ty.component == component)
    }
}
