use bevy_ecs::{archetype::ArchetypeId, component::ComponentId, prelude::*};

use crate::{
    linger::Remains,
    pause::{IgnorePause, is_fully_paused},
    storage::hidden::is_hidden,
};

/// Keeps an entity from being initialized and from entering, as a full pause would.
#[derive(Component)]
#[component(storage = "SparseSet", clone_behavior = Ignore)]
pub struct HeldBack;

/// Whether a pass that began now would take the flagged entities of `archetype`.
pub(crate) fn can_initialize(world: &World, archetype: ArchetypeId) -> bool {
    let archetype = &world.archetypes()[archetype];
    let has = |id: Option<ComponentId>| id.is_some_and(|id| archetype.contains(id));
    !is_hidden(world, archetype)
        && !has(world.component_id::<Remains>())
        && !has(world.component_id::<HeldBack>())
        && (!is_fully_paused(world) || has(world.component_id::<IgnorePause>()))
}
