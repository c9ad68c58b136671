//! The ready event: after the members are initialized, inner subscenes first.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{
    InitializeSubSceneEntity,
    internal::{Activity, Birth, is_hidden},
};

use super::{outbox, status};
use crate::{
    events::SubSceneReady,
    membership::outer_subscenes,
    record::{Record, Records},
    settings::SubSceneSettings,
    stage::{Stage, Transition},
    subscene::SubScene,
};

/// Whether the subscene's present load has had its ready event.
pub fn is_ready(world: &World, subscene: Entity) -> bool {
    *Record::stage_of(world, subscene) == Stage::Ready
}

/// Has the ready event wait for these new members, unless it is past.
pub(super) fn await_members(world: &mut World, subscene: Entity, mut members: Vec<Entity>) {
    if is_ready(world, subscene) {
        return;
    }
    // Two subscenes that a game has made members of each other must not wait for each other.
    let limit = SubSceneSettings::of(world).max_nesting;
    let around: Vec<_> = outer_subscenes(world, subscene).take(limit).collect();
    let is_inner = |it: &Entity| world.get::<SubScene>(*it).is_some() && !around.contains(it);
    let inner: Vec<_> = members.iter().copied().filter(is_inner).collect();
    members.retain(|&member| awaits_birth(world, member));
    let load = &mut Record::get_mut(world, subscene).load;
    load.awaited_members.extend(members);
    load.awaited_inner.extend(inner);
}

/// A hidden member may wait for ever, so it does not count. Nor does a flag that is enabled again.
pub(super) fn awaits_birth(world: &World, member: Entity) -> bool {
    world.get_entity(member).is_ok_and(|member| {
        member.get().map(InitializeSubSceneEntity::birth) == Some(Birth::Pending)
            && !is_hidden(world, member.archetype())
    })
}

/// The first subscene inside this one that is still loading.
pub(super) fn awaited_inner(world: &World, record: &Record) -> Option<Entity> {
    let is_loading = |&inner: &Entity| status::is_wanted(world, inner) && !is_ready(world, inner);
    record.load.awaited_inner.iter().copied().find(is_loading)
}

/// Triggers `SubSceneReady` for each subscene that has nothing left to wait for.
pub(super) fn announce(world: &mut World) -> Activity {
    let is_waiting = |&it: &Entity| *Record::stage_of(world, it) == Stage::Initializing;
    let busy = world.get_resource::<Records>().map(|records| &records.busy);
    let busy = busy.into_iter().flat_map(|busy| busy.iter().copied());
    let mut waiting: Vec<_> = busy.filter(is_waiting).collect();
    for &entity in &waiting {
        forget_initialized(world, entity);
    }
    // Each sweep frees the subscenes one level further out.
    let mut activity = Activity::Idle;
    loop {
        let newly: Vec<_> = (waiting.extract_if(.., |it| can_be_ready(world, *it))).collect();
        if newly.is_empty() {
            return activity;
        }
        activity = Activity::Worked;
        for entity in newly {
            // One by one, so that a save in an observer knows whose event is still to come.
            if can_be_ready(world, entity) {
                Records::of(world).apply(entity, Transition::MembersInitialized);
                let load = &mut Record::get_mut(world, entity).load;
                (load.awaited_members, load.awaited_inner) = Default::default();
                outbox::emit_now(world, |world| world.trigger(SubSceneReady { entity }));
            }
        }
    }
}

fn forget_initialized(world: &mut World, entity: Entity) {
    let mut members = core::mem::take(&mut Record::get_mut(world, entity).load.awaited_members);
    // From the end, so that each member is looked at about once in all.
    while members.pop_if(|last| !awaits_birth(world, *last)).is_some() {}
    Record::get_mut(world, entity).load.awaited_members = members;
}

fn can_be_ready(world: &World, entity: Entity) -> bool {
    Record::get(world, entity).is_some_and(|record| {
        *record.stage() == Stage::Initializing
            && record.load.awaited_members.is_empty()
            && awaited_inner(world, record).is_none()
            && status::is_wanted(world, entity)
    })
}
