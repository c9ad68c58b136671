//! Keeps remains in place, and in their subscene, when they lose an owner.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::internal::{DestroyEntry, UserCode, catch_and_report, walk_up};

use crate::{level::Persistent, membership::InSubScene, subscene::SubScene};

/// Fills `DeathStep::PlaceRemains`.
pub(crate) fn place(world: &mut World, unlinked: &[DestroyEntry]) -> UserCode {
    // All are measured first, since one may be under another.
    #[cfg(feature = "bevy_transform")]
    for (entity, transform) in Vec::from_iter(unlinked.iter().filter_map(|it| in_world(world, it)))
    {
        if let Some(mut own) = world.get_mut(entity) {
            *own = transform;
        }
    }
    let mut any_joined = false;
    for entity in unlinked.iter().map(|entry| entry.entity) {
        if let Some(membership) = inherited_membership(world, entity) {
            any_joined = true;
            catch_and_report(world, "an observer of a membership", |world| {
                world.entity_mut(entity).insert(membership);
            });
        }
    }
    UserCode::ran_if(any_joined)
}

/// The section whose unload would have taken `entity` along, if it is no member itself.
fn inherited_membership(world: &World, entity: Entity) -> Option<InSubScene> {
    let above = walk_up(world, [entity], |_| true);
    let is_persistent = |&it: &Entity| world.get::<Persistent>(it).is_some();
    if world.get::<InSubScene>(entity).is_some() || above.iter().any(is_persistent) {
        return None;
    }
    above.iter().skip(1).find_map(|&owner| {
        let own = world.get::<SubScene>(owner).map(|_| InSubScene::new(owner));
        own.or(world.get(owner).copied())
    })
}

/// Where an entity that loses its parent is.
#[cfg(feature = "bevy_transform")]
fn in_world(
    world: &World,
    entry: &DestroyEntry,
) -> Option<(Entity, bevy_transform::components::Transform)> {
    let parent = world.get(entry.entity).map(ChildOf::parent);
    parent.filter(|&parent| Some(parent) == entry.owner)?;
    let global = crate::placement::in_world(world, entry.entity)?;
    Some((entry.entity, global.compute_transform()))
}
