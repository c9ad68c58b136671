//! Why a load did not happen, and why an unload would pass an entity by.

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_lifespan_core::{
    Enableable, OutlivesOwner,
    internal::{owners_of, walk_up},
};
use bevy_lifespan_subscene::{
    InSubScene, LoadError, LoadSubScene, Persistent, SubScene, SubSceneState,
    internal::{
        LastFailures, failed_prefabs, stalled_requests, streaming_mistake, streaming_reasons,
    },
};

use super::Cause;

/// A request that gets no further in this many frames is reported.
const STALLED_FRAMES: u32 = 120;

/// Each request that has stalled, with its subscene if it has one.
pub(super) fn stalled(world: &World) -> impl Iterator<Item = (Option<Entity>, Cause)> {
    (stalled_requests(world, STALLED_FRAMES).into_iter()).map(|stall| {
        let cause = Cause::LoadStalled {
            file: stall.file,
            is_restore: stall.is_restore,
            waits_for: stall.waits_for.to_string(),
        };
        (stall.subscene, cause)
    })
}

fn failure(error: &LoadError) -> Cause {
    let error = error.clone();
    Cause::LoadFailed { error }
}

/// A swap, a restore or a prefab file that failed leaves no entity to ask about.
pub(super) fn failed_requests(world: &World) -> impl Iterator<Item = Cause> {
    let last = world.get_resource::<LastFailures>().into_iter();
    last.flat_map(|last| [&last.swap, &last.restore])
        .flatten()
        .map(failure)
        .chain(
            (failed_prefabs(world).into_iter()).map(|(path, error, keeps_old)| {
                Cause::PrefabFailed {
                    path,
                    error,
                    keeps_old,
                }
            }),
        )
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

/// Why each cell of `subscene` is on or off.
pub(super) fn streamed(world: &World, subscene: Entity) -> impl Iterator<Item = Cause> {
    streaming_reasons(world, subscene).map(|it| Cause::Streamed {
        section: it.section,
        anchor: it.anchor,
        reason: it.text,
    })
}

pub(super) fn bad_streaming(world: &World, entity: EntityRef) -> Option<Cause> {
    streaming_mistake(world, entity).map(|mistake| Cause::StreamingMistake { mistake })
}

/// `None` in a game without subscenes.
pub(super) fn unload_note(world: &World, entity: Entity) -> Option<Cause> {
    let subscene = world.component_id::<SubScene>()?;
    (world.archetypes().iter()).find(|archetype| archetype.contains(subscene))?;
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
    // The walk asks about an owner without saying whose, so each member lists its own.
    let taking = |member| {
        let outlives = world.get::<OutlivesOwner>(member).is_some();
        (owners_of(world, member).map(|(owner, _)| owner)).filter(move |_| !outlives)
    };
    let mut reached: EntityHashSet = taking(entity).collect();
    let chain = walk_up(world, [entity], |owner| {
        let takes_along = reached.contains(&owner);
        if takes_along {
            reached.extend(taking(owner));
        }
        takes_along
    });
    (chain.into_iter().flat_map(|e| world.get_entity(e))).collect()
}
