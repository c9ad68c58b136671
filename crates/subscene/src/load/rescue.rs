//! Frees persistent entities from what is about to be unloaded.

use bevy_ecs::{component::ComponentId, entity::EntityHashSet, prelude::*};
use bevy_lifespan_core::Remains;
use bevy_lifespan_core::internal::{
    catch_and_report, move_to_tail, owned_with_links, walk_down, walk_up,
};

use crate::{
    level::{self, Persistent},
    lookup::entities_with,
    membership,
};

/// Below this many, Bevy's search of a list for each is as fast as reordering it.
const WORTH_REORDERING: usize = 8;

/// Frees the persistent entities, with all that they own, from the entities that are `going`.
/// Returns whether any of those stays after all.
pub(super) fn rescue_persistent(world: &mut World, going: &[Entity]) -> bool {
    if entities_with::<Persistent>(world).next().is_none() {
        return false;
    }
    let kept = kept_among(world, going);
    if kept.is_empty() {
        return false;
    }
    let (staying, ending): (Vec<_>, Vec<_>) = going.iter().partition(|&it| kept.contains(it));
    let ending = walk_down(world, ending, |member| !kept.contains(&member));
    let cuts: Vec<_> = (ending.iter())
        .flat_map(|&owner| owned_with_links(world, owner).map(move |cut| (owner, cut)))
        .filter(|(_, (member, _))| kept.contains(member))
        .collect();

    for cuts in cuts.chunk_by(|a, b| (a.0, a.1.1) == (b.0, b.1.1)) {
        let (owner, (_, link)) = cuts[0];
        let members: Vec<_> = cuts.iter().map(|&(_, (member, _))| member).collect();
        // A hook of an earlier cut may have changed the list.
        let is_current = |world: &World| {
            let listed = owned_with_links(world, owner).filter(|it| it.1 == link);
            (listed.map(|it| it.0).filter(|it| kept.contains(it))).eq(members.iter().copied())
        };
        if members.len() >= WORTH_REORDERING && is_current(world) {
            move_to_tail(world, owner, link, &members);
        }
        members.into_iter().for_each(|it| unlink(world, it, link));
    }
    for &member in &staying {
        membership::leave(world, member);
    }
    !staying.is_empty()
}

/// The persistent entities in, above or below `going`, with what they own of the same.
fn kept_among(world: &World, going: &[Entity]) -> EntityHashSet {
    let below = walk_down(world, going.iter().copied(), |_| true);
    let around = walk_up(world, below.iter().copied(), |_| true);
    // What has died is not worth keeping.
    let lives = |&it: &Entity| world.get::<Remains>(it).is_none();
    let persistent = (around.iter().copied()).filter(|&it| world.get::<Persistent>(it).is_some());
    let persistent = persistent.filter(lives);
    let kept = walk_down(world, persistent, |member| around.contains(&member));
    kept.into_iter().collect()
}

pub(super) fn unlink(world: &mut World, member: Entity, link: ComponentId) {
    catch_and_report(world, "a hook of a persistent entity", |world| {
        if Some(link) == world.component_id::<ChildOf>() {
            level::move_under_root(world, member);
        } else if let Ok(mut member) = world.get_entity_mut(member) {
            member.remove_by_id(link);
        }
    });
}
