//! Why a load did not happen, and why an unload would pass an entity by.

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_lifespan_core::{Enableable, LinkedTo, OutlivesOwner};
use bevy_lifespan_subscene::{
    InSubScene, LoadError, LoadSubScene, Persistent, SubScene, SubSceneState,
    internal::LastFailures,
};

use super::{Cause, examine::contains};

fn failure(error: &LoadError) -> Cause {
    let error = error.clone();
    Cause::LoadFailed { error }
}

/// A swap or a restore that failed leaves no entity to ask about.
pub(super) fn failed_requests(world: &World) -> impl Iterator<Item = Cause> {
    let last = world.get_resource::<LastFailures>().into_iter();
    last.flat_map(|last| [&last.swap, &last.restore])
        .flatten()
        .map(failure)
}

pub(super) fn not_loaded(world: &World, entity: EntityRef) -> Option<Cause> {
    let role = world.get_resource().copied().unwrap_or_default();
    match entity.get()? {
        SubSceneState::Failed(error) => Some(failure(error)),
        SubSceneState::Unloaded if !entity.get::<SubScene>()?.is_for_role(role) => {
            Some(Cause::LoadForOtherRoles { role })
        }
        SubSceneState::Unloaded if !entity.get::<LoadSubScene>()?.is_enabled() => {
            Some(Cause::LoadNotAsked)
        }
        _ => None,
    }
}

/// `None` in a game without subscenes.
pub(super) fn unload_note(world: &World, entity: Entity) -> Option<Cause> {
    let mut archetypes = world.archetypes().iter();
    if !archetypes.any(|archetype| contains::<SubScene>(world, archetype)) {
        return None;
    }
    let chain = with_owners(world, entity);
    if chain.iter().any(EntityRef::contains::<Persistent>) {
        return Some(Cause::Persistent);
    }
    match chain.iter().find_map(EntityRef::get::<InSubScene>) {
        Some(member) => Some(Cause::InSection {
            subscene: member.subscene,
            section: member.section,
        }),
        None if world.get::<SubScene>(entity).is_some() => None,
        None => Some(Cause::NotAMember),
    }
}

/// `entity`, then the owners that would take it along, nearest first.
fn with_owners(world: &World, entity: Entity) -> Vec<EntityRef<'_>> {
    let mut seen = EntityHashSet::from([entity]);
    let mut chain: Vec<_> = world.get_entity(entity).into_iter().collect();
    for at in 0.. {
        let Some(&member) = chain.get(at) else { break };
        if member.contains::<OutlivesOwner>() {
            continue;
        }
        let parent = member.get().map(ChildOf::parent);
        let owners = parent
            .into_iter()
            .chain(member.get().map(|&LinkedTo(owner)| owner));
        chain.extend(
            owners
                .filter(|&owner| seen.insert(owner))
                .flat_map(|o| world.get_entity(o)),
        );
    }
    chain
}
