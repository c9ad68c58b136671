//! Takes a plan's entities out of the world, in linear time and without recursion.

use core::cell::Cell;

use bevy_ecs::{component::ComponentId, entity_disabling::Disabled, prelude::*};
use bevy_platform::hash::FixedHasher;
use fixedbitset::FixedBitSet;
use indexmap::IndexMap;

use super::{forced::ForcedDestroy, plan::DestroyPlan, request::DestroyRequests};
use crate::{
    death::{CleanupStatus, DestroyEntry},
    destroy_flag::DestroyEntity,
    errors::catch_and_report,
    initialize::{InitializeEntity, InitializeSubSceneEntity},
    ownership::EditableLists,
    presence::{Copies, Presence},
    reactions::{Reaction, reaction_to},
    storage::prefetch::Lookahead,
};

const WHAT: &str = "a despawn hook or observer";

/// Below this many members of one living owner, Bevy's search for each is as fast as a rebuild.
const WORTH_REORDERING: usize = 8;

/// Marks an entity that stays in the world, hidden, because its despawn kept panicking.
#[derive(Component, Clone, Copy, Debug)]
pub struct DespawnFailed;

/// Starting an observer again takes about as long as this many despawns take to call it, and a
/// little more for each archetype.
const WORTH_STOPPING_OBSERVER: usize = 128;

pub(super) fn remove(world: &mut World, plan: &DestroyPlan) {
    let stops_observer = plan.entries().len() > WORTH_STOPPING_OBSERVER + world.archetypes().len()
        && leaves_nothing_to_copy(world, plan);
    if stops_observer {
        Copies::stop_observing(world);
    }
    despawn(world, plan);
    if stops_observer {
        Copies::observe(world);
    }
}

/// Whether all of the plan have left already, and no hook or observer could despawn another.
fn leaves_nothing_to_copy(world: &World, plan: &DestroyPlan) -> bool {
    let Some(presence) = world.get_resource::<Presence>() else {
        return false;
    };
    let mut checked = FixedBitSet::with_capacity(world.archetypes().len());
    plan.entries().iter().all(|entry| {
        let components = || world.archetypes()[entry.archetype].iter_components();
        (entry.status == CleanupStatus::CleanedUp || !presence.contains(entry.entity))
            && (checked.put(entry.archetype.index())
                || components().all(|id| reaction_to(world, id) == Reaction::None))
    })
}

fn despawn(world: &mut World, plan: &DestroyPlan) {
    // Owners go first, so that their members find no list to edit. The rest go from the last row
    // up, so that no dying row is moved into a gap.
    let lists_of = |entry: &DestroyEntry| &plan.ownership().of(entry.archetype).owns;
    let owns_nothing = |entry: &&DestroyEntry| lists_of(entry).is_empty();
    let order = (plan.owners()).chain(plan.entries().iter().rev().filter(owns_nothing));

    if plan.has_members() {
        move_to_tails(world, plan, order.clone().rev());
    }
    for owner in plan.owners() {
        for relation in lists_of(owner) {
            catch_and_report(world, WHAT, |world| {
                EditableLists::release(world, owner.entity, relation.list);
            });
        }
    }
    unlink_survivors(world, plan);

    let mut order = Lookahead::new(order.map(DestroyEntry::row));
    // A hook or observer that panics must not leave the rest to be cleaned up again.
    loop {
        let current = Cell::new(None);
        catch_and_report(world, WHAT, |world| {
            while let Some(entity) = order.next(world) {
                current.set(Some(entity));
                // It may be gone already, by a hook or an observer.
                let _ = world.try_despawn(entity);
            }
            current.set(None);
        });
        let Some(interrupted) = current.get() else {
            return;
        };
        despawn_or_hide(world, interrupted);
    }
}

/// Tries again after a panic. What still cannot go is hidden, and leaves the lifecycle.
#[cold]
fn despawn_or_hide(world: &mut World, entity: Entity) {
    let attempts: [fn(EntityWorldMut); 4] = [
        |entity| entity.despawn(),
        |mut entity| _ = entity.insert(DespawnFailed),
        |mut entity| _ = entity.insert(Disabled),
        |mut entity| {
            _ = entity.remove::<(InitializeEntity, InitializeSubSceneEntity, DestroyEntity)>()
        },
    ];
    for attempt in attempts {
        catch_and_report(world, WHAT, |world| {
            _ = world.get_entity_mut(entity).map(attempt)
        });
    }
}

/// Bevy searches a living owner's list from its end, so the first to go must be last in it.
fn move_to_tails<'a>(
    world: &mut World,
    plan: &DestroyPlan,
    last_to_go_first: impl Iterator<Item = &'a DestroyEntry>,
) {
    let mut tails = IndexMap::<(ComponentId, Entity), (_, Vec<Entity>), FixedHasher>::default();
    for entry in last_to_go_first {
        for list in &plan.ownership().of(entry.archetype).member_in {
            if let Some(owner) = (list.owner_of)(world, entry.entity)
                && !plan.contains(owner)
            {
                let tail = tails.entry((list.list, owner));
                let (_, tail) = tail.or_insert_with(|| (list.move_to_tail, Vec::new()));
                tail.push(entry.entity);
            }
        }
    }
    for ((_, owner), (move_to_tail, tail)) in tails {
        if tail.len() >= WORTH_REORDERING {
            move_to_tail(world, owner, &tail, &|member| plan.contains(member));
        }
    }
}

pub(super) fn unlink_survivors(world: &mut World, plan: &DestroyPlan) {
    for survivor in plan.survivors() {
        catch_and_report(world, WHAT, |world| {
            if let Ok(mut entity) = world.get_entity_mut(survivor.entity) {
                entity.remove_by_id(survivor.link);
            }
        });
        if let Some(death) = survivor.postponed {
            let forced = ForcedDestroy::new(survivor.entity, death.reason, death.origin);
            (world.get_resource_or_init::<DestroyRequests>()).extend([forced.even_if_ghost()]);
        }
    }
}
