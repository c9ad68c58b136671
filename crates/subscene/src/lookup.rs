//! Finds the entities with a component, hidden ones too, without a query to keep.

use bevy_ecs::prelude::*;

/// In no set order.
pub(crate) fn entities_with<C: Component>(world: &World) -> impl Iterator<Item = Entity> {
    let archetypes = world.archetypes();
    let with_it = (world.component_id::<C>()).and_then(|id| archetypes.component_index().get(&id));
    let rows =
        (with_it.into_iter().flat_map(|all| all.keys())).flat_map(|&id| archetypes[id].entities());
    rows.map(|row| row.id())
}
