//! Which section's memory each entity of an unload goes into.

use bevy_ecs::{
    entity::{EntityHashMap, EntityIndexMap},
    prelude::*,
};
use bevy_lifespan_core::{
    OutlivesOwner, Remains,
    internal::{is_ghost, owners_of},
};

use crate::{
    format::NotSaved,
    level::Level,
    membership::InSubScene,
    memory::SubSceneMemories,
    record::{Record, is_spawned_after},
};

/// Why an entity is about to leave the world.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Killed,
    /// It is unloaded, or goes with an owner.
    TakenAlong,
}

#[derive(Clone, Copy, PartialEq)]
enum Home {
    /// It must not come back, and nor must what it owns.
    Lost,
    Nowhere,
    In(InSubScene),
}

/// Those of `ending` that are remembered, in their order, each with its section.
pub(super) fn homes(world: &World, ending: &EntityIndexMap<Ending>) -> Vec<(Entity, InSubScene)> {
    let owner_of = |entity| {
        let mut owners = owners_of(world, entity).map(|(owner, _)| owner);
        owners.find(|owner| ending.contains_key(owner))
    };
    let mut found = EntityHashMap::<Home>::with_capacity(ending.len());
    let mut chain = Vec::new();
    for &start in ending.keys() {
        // Up to an owner that is known. Noting each on the way ends a cycle.
        let mut next = Some(start);
        while let Some(entity) = next.filter(|it| !found.contains_key(it)) {
            found.insert(entity, Home::Nowhere);
            next = owner_of(entity);
            chain.push((entity, next));
        }
        while let Some((entity, owner)) = chain.pop() {
            let owner = owner.map(|owner| (owner, found[&owner]));
            found.insert(entity, home(world, entity, ending[&entity], owner));
        }
    }
    let early = &world.resource::<SubSceneMemories>().captured_early;
    let with_home = |entity: &Entity| match found[entity] {
        _ if early.contains(entity) => None,
        Home::In(section) => Some((*entity, section)),
        Home::Lost | Home::Nowhere => None,
    };
    ending.keys().filter_map(with_home).collect()
}

fn home(world: &World, entity: Entity, ending: Ending, owner: Option<(Entity, Home)>) -> Home {
    let is_lost = ending == Ending::Killed
        || world.get::<NotSaved>(entity).is_some()
        || world.get::<Remains>(entity).is_some()
        || is_ghost(world, entity);
    let remembered = |of: InSubScene| {
        let memory = Record::get(world, of.subscene).and_then(|record| record.memory.as_ref());
        match memory.map(|memory| memory.captured.get(&of.section)) {
            Some(Some(&tick)) if is_spawned_after(world, entity, tick) => Home::Lost,
            Some(_) => Home::In(of),
            None => Home::Nowhere,
        }
    };
    let own = world.get::<InSubScene>(entity).copied();
    match (own, owner) {
        _ if is_lost => Home::Lost,
        // To destroy a level is to unload its members.
        (Some(own), Some((owner, _))) if own.subscene == owner => remembered(own),
        (None, Some((owner, _))) if world.get::<Level>(owner).is_some() => {
            remembered(InSubScene::new(owner))
        }
        (_, Some((_, Home::Lost))) if world.get::<OutlivesOwner>(entity).is_none() => Home::Lost,
        // Section 0 is there whenever another one enters.
        (Some(own), Some((_, Home::In(of)))) if of == InSubScene::new(own.subscene) => {
            remembered(own)
        }
        (_, Some((_, Home::In(of)))) => Home::In(of),
        (own, _) => own.map_or(Home::Nowhere, remembered),
    }
}
