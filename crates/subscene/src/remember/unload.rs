//! The moments of an unload at which the memory has work.

use std::collections::BTreeMap;

use bevy_ecs::{
    entity::{EntityIndexMap, EntityIndexSet},
    prelude::*,
    world::DeferredWorld,
};
use bevy_lifespan_core::{
    DestroyEntity, DestroyReason, Remains,
    internal::{
        DestroyEntry, UserCode, catch_and_report, is_fully_paused, is_ghost, is_hidden, walk_down,
        walk_up,
    },
};

use super::{capture::capture, homes::Ending};
use crate::{
    level::Persistent,
    membership::{InSubScene, Memberships},
    memory::SubSceneMemories,
    record::{Record, Records},
    stable_id::{StableId, StableIds},
    subscene::SubScene,
};

fn is_in_use(world: &World) -> bool {
    !(world.resource::<StableIds>().is_empty()
        && world.resource::<SubSceneMemories>().sections.is_empty())
}

fn is_marked_as_killed(world: &World, entity: Entity) -> bool {
    let reason = world.get(entity).and_then(DestroyEntity::reason);
    reason.is_some_and(DestroyReason::is_kill)
}

/// Whether one of `members` is about to die as a kill, whose clean-up the memory should see.
pub(crate) fn has_pending_kill(world: &World, members: &[Entity]) -> bool {
    // A mark alone does not end these, so the unload would wait in vain.
    let dies_now = |member: EntityRef| {
        !member.contains::<Remains>()
            && !is_ghost(world, member.id())
            && !is_hidden(world, member.archetype())
    };
    let is_pending = |&member: &Entity| {
        is_marked_as_killed(world, member)
            && world
                .get_entity(member)
                .is_ok_and(|it| it.contains::<StableId>() && dies_now(it))
    };
    is_in_use(world) && !is_fully_paused(world) && members.iter().any(is_pending)
}

/// Fills `DeathStep::RememberUnloaded`.
pub(super) fn before_clean_up(world: &mut World, dying: &[DestroyEntry]) -> UserCode {
    let records = &world.resource::<Records>().all;
    let unloads = |it: &DestroyEntry| !it.reason.is_kill() || records.contains_key(&it.entity);
    if !is_in_use(world) || !dying.iter().any(unloads) {
        return UserCode::DidNotRun;
    }
    let ending = dying.iter().map(|it| {
        let is_origin = it.origin == it.entity && it.reason.is_kill();
        (
            it.entity,
            ending(is_origin || is_marked_as_killed(world, it.entity)),
        )
    });
    let ending = ending.collect();
    catch_and_report(world, "the memory of a subscene", |world| {
        capture(&mut world.into(), &ending);
        world.flush();
    });
    note_captured(world, &ending);
    let records = &mut Records::of(world).all;
    for entry in dying {
        if let Some(memory) = records
            .get_mut(&entry.entity)
            .and_then(|it| it.memory.as_mut())
        {
            memory.is_dying = true;
        }
    }
    UserCode::Ran
}

/// Notes the sections that unload in this step. One that also has a kill stays open for its loot.
fn note_captured(world: &mut World, ending: &EntityIndexMap<Ending>) {
    let mut has_kill = BTreeMap::<_, bool>::new();
    for (&entity, &how) in ending {
        if let Some(of) = world.get::<InSubScene>(entity) {
            *has_kill.entry((of.subscene, of.section)).or_default() |= how == Ending::Killed;
        }
    }
    let tick = world.increment_change_tick();
    for ((subscene, section), _) in has_kill.into_iter().filter(|(_, has_kill)| !has_kill) {
        if let Some(record) = Records::of(world).all.get_mut(&subscene)
            && (record.removal.sections.contains(&section) || ending.contains_key(&subscene))
            && let Some(memory) = &mut record.memory
        {
            memory.captured.entry(section).or_insert(tick);
        }
    }
}

fn ending(is_killed: bool) -> Ending {
    match is_killed {
        true => Ending::Killed,
        false => Ending::TakenAlong,
    }
}

/// What a subscene owns goes with a direct despawn of it, and no destroy step sees that.
pub(super) fn on_despawn(despawn: On<Despawn<SubScene>>, mut world: DeferredWorld) {
    let subscene = despawn.entity;
    let memory = Record::get(&world, subscene).and_then(|record| record.memory.as_ref());
    if memory.is_none_or(|memory| memory.is_dying) {
        return;
    }
    // Those that it does not own go in the next round, when what they name may be gone.
    let is_persistent = |&it: &Entity| world.get::<Persistent>(it).is_some();
    let goes = |&it: &Entity| !walk_up(&world, [it], |_| true).iter().any(is_persistent);
    let members = Memberships::all_members(&world, subscene).filter(goes);
    let mut going = walk_down(&world, [subscene].into_iter().chain(members), |_| true);
    // That section is taken out again, and its memory stays as it was.
    if let Some(section) = &world.resource::<Records>().half_entered {
        going.retain(|&it| !section.contains(&world, it));
    }
    let mut ending = endings(&world, going);
    ending.insert(subscene, Ending::Killed);
    capture_early(&mut world, &ending);
}

/// Call it for what the frame's rounds have left of an unload, which ends without waiting for them.
pub(crate) fn before_leftovers_go(world: &mut World, leftovers: &EntityIndexSet) {
    if is_in_use(world) {
        let ending = endings(world, leftovers.iter().copied());
        catch_and_report(world, "the memory of a subscene", |world| {
            capture_early(&mut world.into(), &ending);
            world.flush();
        });
    }
}

fn endings(world: &World, all: impl IntoIterator<Item = Entity>) -> EntityIndexMap<Ending> {
    (all.into_iter()
        .map(|it| (it, ending(is_marked_as_killed(world, it)))))
    .collect()
}

/// Captures entities now, and not again when a destroy step takes them.
fn capture_early(world: &mut DeferredWorld, ending: &EntityIndexMap<Ending>) {
    capture(world, ending);
    let early = &mut world
        .resource_mut::<SubSceneMemories>()
        .into_inner()
        .captured_early;
    early.extend(ending.keys());
}

/// Call it once in a frame.
pub(crate) fn forget_despawned(world: &mut World) {
    if !world
        .resource::<SubSceneMemories>()
        .captured_early
        .is_empty()
    {
        let mut early =
            core::mem::take(&mut world.resource_mut::<SubSceneMemories>().captured_early);
        early.retain(|&it| world.entities().contains_spawned(it));
        world.resource_mut::<SubSceneMemories>().captured_early = early;
    }
}

/// Call it for sections that have no member left. `None` stands for all.
pub(crate) fn sections_emptied(world: &mut World, subscene: Entity, sections: Option<&[u32]>) {
    let Some(memory) = &mut Record::get_mut(world, subscene).memory else {
        return;
    };
    match sections {
        Some(sections) => sections
            .iter()
            .for_each(|it| _ = memory.captured.remove(it)),
        None => memory.captured.clear(),
    }
    let memory = memory.id;
    let mut memories = world.resource_mut::<SubSceneMemories>();
    let ids: Vec<_> = match sections {
        Some(sections) => sections.iter().map(|&it| memory.section(it)).collect(),
        None => memories.sections_of(memory).map(|(&id, _)| id).collect(),
    };
    ids.into_iter().for_each(|id| memories.end_visit(id));
}

/// Frees the memory of a subscene that is gone, if no other can ever take it up.
pub(crate) fn subscene_ended(world: &mut World, record: &Record) {
    let id = record
        .memory
        .as_ref()
        .filter(|it| !it.may_return)
        .map(|it| it.id.subscene);
    if let Some(id) = id.filter(|id| id.is_single_use() && id.entity(world).is_none()) {
        let mut memories = world.resource_mut::<SubSceneMemories>();
        let sections = memories.family([id]);
        memories.remove(sections);
    }
}
