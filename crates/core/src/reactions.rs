//! Which of a game's hooks and observers a component has.

use bevy_ecs::{
    component::ComponentId,
    event::EventKey,
    lifecycle::{ADD, DESPAWN, DISCARD, INSERT, REMOVE},
    prelude::*,
    relationship::RelationshipAccessor,
};

use crate::{destroy_flag::DestroyEntity, presence::Copies};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reaction {
    None,
    /// Only when a value is inserted or discarded, which `insert` does for a row that stays.
    OnInsert,
    /// When the component comes or goes, which Bevy cannot tell of a row that stays.
    OnAddOrRemove,
}

pub(crate) fn reaction_to(world: &World, id: ComponentId) -> Reaction {
    let Some(info) = world.components().get_info(id) else {
        return Reaction::None;
    };
    // Bevy has no getter for a hook, but refuses to set one twice.
    let mut hooks = info.hooks().clone();
    let ignore = |_: bevy_ecs::world::DeferredWorld, _| {};
    // A list's hook only despawns its members.
    let accessor = info.relationship_accessor();
    let is_list = matches!(
        accessor,
        Some(RelationshipAccessor::RelationshipTarget { .. })
    );
    if has_add_hook(world, id)
        || hooks.try_on_remove(ignore).is_none()
        || (!is_list && hooks.try_on_despawn(ignore).is_none())
        || is_observed(world, id, [ADD, REMOVE, DESPAWN])
    {
        Reaction::OnAddOrRemove
    } else if hooks.try_on_insert(ignore).is_none()
        || hooks.try_on_discard(ignore).is_none()
        || is_observed(world, id, [INSERT, DISCARD])
    {
        Reaction::OnInsert
    } else {
        Reaction::None
    }
}

/// Our own hook is left out: it only warns of a missing plugin.
pub(crate) fn has_add_hook(world: &World, id: ComponentId) -> bool {
    Some(id) != world.component_id::<DestroyEntity>()
        && (world.components().get_info(id))
            .is_some_and(|info| info.hooks().clone().try_on_add(|_, _| {}).is_none())
}

/// Observers of single entities are left out: they add a component to the entity that they watch.
fn is_observed(world: &World, id: ComponentId, events: impl IntoIterator<Item = EventKey>) -> bool {
    (events.into_iter())
        .filter_map(|event| world.observers().try_get_observers(event))
        .filter_map(|observers| observers.component_observers().get(&id))
        .flat_map(|observers| observers.global_observers().keys())
        .any(|&observer| Some(observer) != Copies::observer(world))
}
