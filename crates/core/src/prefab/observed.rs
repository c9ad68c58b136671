//! Whether any of a game's code runs when components are inserted.

use bevy_ecs::{
    bundle::BundleId,
    component::ComponentId,
    lifecycle::{ADD, DISCARD, INSERT},
    prelude::*,
    relationship::RelationshipAccessor,
};

use crate::{
    destroy_flag::DestroyEntity,
    initialize::InitializeEntity,
    ownership::{LinkedEntityGroup, LinkedTo},
    reactions::has_add_hook,
};

/// Whether inserting `bundle` runs a hook or an observer. A list such as `Children` counts, since
/// one that replaces another unlinks that one's members.
pub(super) fn is_observed(world: &World, bundle: BundleId) -> bool {
    let is_list = |id| {
        matches!(
            relation(world, id),
            Some(RelationshipAccessor::RelationshipTarget { .. })
        )
    };
    world.bundles().get(bundle).is_some_and(|bundle| {
        (bundle.iter_contributed_components())
            .any(|id| is_component_observed(world, id) || is_list(id))
    })
}

/// Whether `id` is a link or a list, of any relationship.
pub(super) fn is_relation(world: &World, id: ComponentId) -> bool {
    relation(world, id).is_some()
}

fn relation(world: &World, id: ComponentId) -> Option<&RelationshipAccessor> {
    world.components().get_info(id)?.relationship_accessor()
}

/// Whether inserting `id` runs a hook or an observer, apart from the hooks of a relationship.
pub(super) fn is_component_observed(world: &World, id: ComponentId) -> bool {
    has_hook(world, id) || has_observer(world, id)
}

/// Whether an observer watches the flags or the links that every instance gets.
pub(super) fn are_own_components_observed(world: &World) -> bool {
    let own = [
        world.component_id::<InitializeEntity>(),
        world.component_id::<DestroyEntity>(),
        world.component_id::<ChildOf>(),
        world.component_id::<Children>(),
        world.component_id::<LinkedTo>(),
        world.component_id::<LinkedEntityGroup>(),
    ];
    own.into_iter().flatten().any(|id| has_observer(world, id))
}

fn has_hook(world: &World, id: ComponentId) -> bool {
    world.components().get_info(id).is_some_and(|info| {
        // Bevy has no getter, but refuses to set a hook twice.
        let mut hooks = info.hooks().clone();
        let is_relationship = info.relationship_accessor().is_some();
        has_add_hook(world, id)
            || (!is_relationship && hooks.try_on_insert(|_, _| {}).is_none())
            || (!is_relationship && hooks.try_on_discard(|_, _| {}).is_none())
    })
}

fn has_observer(world: &World, id: ComponentId) -> bool {
    [ADD, INSERT, DISCARD].into_iter().any(|event| {
        (world.observers().try_get_observers(event)).is_some_and(|observers| {
            let of_component = observers.component_observers().get(&id);
            !observers.global_observers().is_empty()
                || of_component.is_some_and(|all| !all.global_observers().is_empty())
        })
    })
}
