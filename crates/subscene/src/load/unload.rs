//! Out of the world, through the destroy group.

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_lifespan_core::{
    DestroyEntity, DestroyReason, InitializeEntity, InitializeSubSceneEntity, OutlivesOwner,
    Remains,
    internal::{
        Birth, DestroyRequests, ForcedDestroy, ShuttingDown, catch_and_report, is_client, is_ghost,
        owners_of, walk_down, walk_up,
    },
};

use super::{
    memory,
    rescue::{self, rescue_persistent},
    resources, status,
};
use crate::{
    level::{Level, Persistent},
    membership::{self, EndsWithSubScene, InSubScene, Leftover, Memberships, outer_subscenes},
    record::{Record, Records, Removal},
    sections::SubSceneSections,
    stage::Transition,
};

/// How many destroy steps an unload waits for kills, each of which may cause another.
const STEPS_FOR_KILLS: u32 = 2;

/// Requests the death of the members that must go, or ends the unload if none is left. Then it
/// shows the result on the subscene's entity.
pub(super) fn advance(world: &mut World, entity: Entity) {
    if status::is_dying(world, entity) {
        rescue_persistent(world, &[entity]);
    }
    if Memberships::sections(world, entity).next().is_some() {
        Records::of(world).apply(entity, Transition::MemberFound);
    }
    let (sections, members) = leaving_members(world, entity);
    if sections.is_empty() {
        finish(world, entity);
    } else {
        set_leaving(world, entity, sections);
        memory::prepare_unload(world, entity);
        destroy_members(world, entity, members);
    }
    if world.contains_resource::<ShuttingDown>() && world.get::<Level>(entity).is_some() {
        force_destroy(world, entity, [entity]);
    }
    status::publish(world, entity);
}

/// Ends an unload that the frame's rounds could not, because its clean-up kept adding members.
pub(super) fn cut_short(world: &mut World, entity: Entity) {
    let (_, members) = leaving_members(world, entity);
    let groups = group_by_subscene(world, entity, members);
    let (sections, _) = leaving_members(world, entity);
    for section in sections {
        Memberships::forget(world, InSubScene::new(entity).in_section(section));
    }
    remove_leftovers(world, entity, groups.concat());
    finish(world, entity);
    status::publish(world, entity);
}

/// Notes the sections that still have members to lose. Those that had some before are empty.
fn set_leaving(world: &mut World, entity: Entity, sections: Vec<u32>) {
    let removal = &mut Record::get_mut(world, entity).removal;
    let mut emptied = core::mem::replace(&mut removal.sections, sections);
    let leaving = std::collections::BTreeSet::from_iter(&removal.sections);
    emptied.retain(|section| !leaving.contains(section));
    memory::sections_emptied(world, entity, Some(&emptied));
}

fn finish(world: &mut World, entity: Entity) {
    set_leaving(world, entity, Vec::new());
    Record::get_mut(world, entity).removal = Removal::default();
    if Record::stage_of(world, entity).is_emptying() {
        memory::sections_emptied(world, entity, None);
        resources::remove_added(world, entity);
        Records::of(world).apply(entity, Transition::Emptied);
    }
}

/// The sections that must go and still have members, section 0 last, and those members.
fn leaving_members(world: &mut World, entity: Entity) -> (Vec<u32>, Vec<Entity>) {
    let sections = world.get::<SubSceneSections>(entity);
    let released: Vec<_> = sections.iter().flat_map(|all| all.released()).collect();
    for &section in &released {
        status::set_section_loaded(world, entity, section, false);
    }
    let record = Record::get(world, entity);
    let goes = |section: &u32| {
        released.binary_search(section).is_ok()
            || record.is_some_and(|record| {
                record.stage().is_emptying() || record.removal.sections.contains(section)
            })
    };
    let all = Memberships::sections(world, entity);
    let mut sections: Vec<_> = all.rev().filter(goes).collect();
    let mut members = Vec::new();
    sections.retain(|&section| {
        let before = members.len();
        let of = InSubScene::new(entity).in_section(section);
        Memberships::collect(world, of, &mut members);
        members.len() > before
    });
    (sections, members)
}

fn destroy_members(world: &mut World, subscene: Entity, members: Vec<Entity>) {
    let groups = group_by_subscene(world, subscene, members);
    // A kill goes first, so that the memory holds what its clean-up drops and changes.
    let may_wait = Record::get_mut(world, subscene).removal.steps < STEPS_FOR_KILLS
        && !world.contains_resource::<ShuttingDown>();
    if may_wait
        && groups
            .iter()
            .any(|group| memory::has_pending_kill(world, group))
    {
        return;
    }
    for group in groups {
        force_destroy(world, subscene, group);
    }
}

/// `members` and those of the subscenes among them, the innermost first. What survives an unload
/// leaves its subscene here, and is in no group.
fn group_by_subscene(
    world: &mut World,
    subscene: Entity,
    mut going: Vec<Entity>,
) -> Vec<Vec<Entity>> {
    let mut outer = EntityHashSet::from([subscene]);
    let mut starts = vec![0];
    let records = world.resource::<Records>();
    let mut next = 0;
    while let Some(&member) = going.get(next) {
        next += 1;
        if records.all.contains_key(&member) && outer.insert(member) {
            starts.push(going.len());
            going.extend(Memberships::all_members(world, member));
        }
    }
    let some_left = !world.contains_resource::<ShuttingDown>()
        && (rescue_persistent(world, &going) | release_ghosts(world, &going));

    // The members of a rescued subscene have left with it.
    let is_still_in = |&member: &Entity| {
        let mut around = outer_subscenes(world, member).take(outer.len());
        around.any(|outer| outer == subscene)
    };
    let split = |start: usize| {
        let mut group = match start {
            0 if outer.len() == 1 => core::mem::take(&mut going),
            _ => going.split_off(start),
        };
        if some_left {
            group.retain(is_still_in);
        }
        group
    };
    starts.into_iter().rev().map(split).collect()
}

/// A ghost is the server's to end, so it only leaves the subscene. Returns whether any did.
fn release_ghosts(world: &mut World, going: &[Entity]) -> bool {
    let mut any = false;
    if is_client(world) {
        for &member in going {
            if is_ghost(world, member) && !ends_with_subscene(world, member) {
                membership::leave(world, member);
                any = true;
            }
        }
    }
    any
}

fn ends_with_subscene(world: &World, member: Entity) -> bool {
    world.get::<EndsWithSubScene>(member).is_some() || world.get::<Remains>(member).is_some()
}

/// Has the next destroy step end `all`, which nothing can cancel.
pub(super) fn force_destroy(
    world: &mut World,
    origin: Entity,
    all: impl IntoIterator<Item = Entity>,
) {
    let reason = if world.contains_resource::<ShuttingDown>() {
        DestroyReason::Shutdown
    } else {
        DestroyReason::SceneUnload
    };
    let is_client = is_client(world);
    let request = |entity| match ForcedDestroy::new(entity, reason, origin) {
        request if is_client && ends_with_subscene(world, entity) => request.even_if_ghost(),
        request => request,
    };
    let requests: Vec<_> = all.into_iter().map(request).collect();
    (world.get_resource_or_init::<DestroyRequests>()).extend(requests);
}

/// [`force_destroy`] for entities that no unload waits for. It passes over those that are gone.
fn destroy_leftovers(world: &mut World, origin: Entity, all: impl IntoIterator<Item = Entity>) {
    let mut all = Vec::from_iter(all);
    all.retain(|&entity| world.entities().contains_spawned(entity));
    force_destroy(world, origin, all.iter().copied());
    for entity in all {
        catch_and_report(world, "an observer of a member", |world| {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert(Leftover);
            }
        });
    }
}

/// Removes what the frame's rounds have left of an unload or a restore. Whatever no group has seen
/// goes now, since its clean-up could spawn yet more. The rest gets its clean-up in the next round.
pub(super) fn remove_leftovers(world: &mut World, origin: Entity, leftovers: Vec<Entity>) {
    let goes = |member| world.get::<OutlivesOwner>(member).is_none() && !is_ghost(world, member);
    let all = walk_down(world, leftovers.iter().copied(), goes);
    memory::before_leftovers_go(world, &all);
    let owed = || (all.iter().copied()).filter(|&entity| is_owed_clean_up(world, entity));
    let above = walk_up(world, owed(), |owner| all.contains(&owner));
    let needed = walk_down(world, above, |member| all.contains(&member));
    let unseen: Vec<_> = (all.iter().copied())
        .filter(|entity| !needed.contains(entity))
        .collect();
    for &entity in &needed {
        // So that it neither loads on, nor takes away a resource that has entered since.
        if Record::get(world, entity).is_some() {
            status::switch_off(world, entity);
            resources::remove_added(world, entity);
        }
    }
    destroy_leftovers(world, origin, needed);
    discard(world, origin, unseen);
}

fn is_owed_clean_up(world: &World, entity: Entity) -> bool {
    let births = [
        world.get(entity).map(InitializeEntity::birth),
        world.get(entity).map(InitializeSubSceneEntity::birth),
    ];
    world.get::<DestroyEntity>(entity).is_some() && !births.contains(&Some(Birth::Pending))
}

/// Despawns entities that no group has seen. One whose hook panics is left to the destroy step.
pub(super) fn discard(world: &mut World, origin: Entity, entities: Vec<Entity>) {
    let all: EntityHashSet = entities.iter().copied().collect();
    spare_attached(world, origin, &entities, &all);
    let is_topmost = |&it: &Entity| !owners_of(world, it).any(|(owner, _)| all.contains(&owner));
    let topmost = entities.iter().copied().filter(is_topmost);
    // Members before their owners, or Bevy's despawn would recurse. Cycles have no topmost entity.
    let mut order = walk_down(world, topmost, |member| all.contains(&member));
    order.extend(entities);
    for &entity in order.iter().rev() {
        catch_and_report(world, "a despawn hook or observer", |world| {
            if world.entities().contains_spawned(entity) {
                world.entity_mut(entity).despawn();
            }
        });
    }
    destroy_leftovers(world, origin, order);
}

/// A game may have attached living entities to those that are discarded. They are unlinked, and go
/// through the destroy group unless they would outlive an unload.
fn spare_attached(world: &mut World, origin: Entity, discarded: &[Entity], all: &EntityHashSet) {
    let mut attached = bevy_ecs::entity::EntityIndexSet::new();
    let going = walk_down(world, discarded.iter().copied(), |member| {
        let lives = !all.contains(&member) && is_owed_clean_up(world, member);
        attached.extend(lives.then_some(member));
        !lives
    });
    for member in attached {
        let links = owners_of(world, member).filter(|(owner, _)| going.contains(owner));
        for (_, link) in links.collect::<Vec<_>>() {
            rescue::unlink(world, member, link);
        }
        let is_persistent = |&it: &Entity| world.get::<Persistent>(it).is_some();
        let stays = world.get::<OutlivesOwner>(member).is_some()
            || walk_up(world, [member], |_| true).iter().any(is_persistent);
        if !stays {
            destroy_leftovers(world, origin, [member]);
        }
    }
}
