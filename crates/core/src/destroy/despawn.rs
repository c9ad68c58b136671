use core::cell::Cell;

use bevy_ecs::{entity::EntityIndexMap, entity_disabling::Disabled, prelude::*};

use super::{Relations, Sentence, Sentences, walk::Walk};
use crate::{
    contain::contain,
    death::Doomed,
    destroy_flag::DestroyEntity,
    initialize::{InitializeEntity, InitializeSubSceneEntity},
    prefetch::Lookahead,
};

const WHAT: &str = "a despawn hook or observer";

/// Below this many members of one living owner, Bevy's search for each is as fast as a rebuild.
const WORTH_REORDERING: usize = 8;

/// Removes the doomed entities in linear time and without recursion.
pub(super) fn despawn_doomed(world: &mut World, walk: &Walk) {
    // Owners go first, so that their members find no list to edit. The rest go from the last row
    // up, so that no doomed row is moved into a gap.
    let owns_nothing = |doomed: &&Doomed| walk.traits.of(doomed.archetype).owns.is_empty();
    let order = (walk.owners()).chain(walk.doomed.iter().rev().filter(owns_nothing));

    if walk.has_members {
        move_to_tails(world, walk, order.clone().rev());
    }
    for owner in walk.owners() {
        for list in &walk.traits.of(owner.archetype).owns {
            contain(world, WHAT, |world| list.release(world, owner.entity));
        }
    }
    unlink_spared(world, walk);

    let mut order = Lookahead::new(order.map(Doomed::located));
    // A hook or observer that panics must not leave the rest to be served again.
    loop {
        let current = Cell::new(None);
        contain(world, WHAT, |world| {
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
        despawn_or_retire(world, interrupted);
    }
}

/// Tries again after a panic. What still cannot go is hidden, and leaves the lifecycle.
#[cold]
fn despawn_or_retire(world: &mut World, entity: Entity) {
    let attempts: [fn(EntityWorldMut); 3] = [
        |entity| entity.despawn(),
        |mut entity| _ = entity.insert(Disabled),
        |mut entity| {
            _ = entity.remove::<(InitializeEntity, InitializeSubSceneEntity, DestroyEntity)>()
        },
    ];
    for attempt in attempts {
        contain(world, WHAT, |world| {
            _ = world.get_entity_mut(entity).map(attempt)
        });
    }
}

/// Bevy searches a living owner's list from its end, so the first to go must be last in it.
fn move_to_tails<'a>(
    world: &mut World,
    walk: &Walk,
    last_to_go_first: impl Iterator<Item = &'a Doomed>,
) {
    let Some(Relations(relations)) = world.get_resource::<Relations>() else {
        return;
    };
    let mut tails: Vec<EntityIndexMap<Vec<Entity>>> = Vec::new();
    for doomed in last_to_go_first {
        for &index in &walk.traits.of(doomed.archetype).member_in {
            if let Some(owner) = (relations[index].owner_of)(world, doomed.entity)
                && !walk.is_doomed(owner)
            {
                tails.resize_with(relations.len(), Default::default);
                tails[index].entry(owner).or_default().push(doomed.entity);
            }
        }
    }
    for (index, tails) in tails.iter().enumerate() {
        let move_to_tail = world.resource::<Relations>().0[index].move_to_tail;
        for (&owner, tail) in tails
            .iter()
            .filter(|(_, tail)| tail.len() >= WORTH_REORDERING)
        {
            move_to_tail(world, owner, tail, &walk.visited);
        }
    }
}

fn unlink_spared(world: &mut World, walk: &Walk) {
    for spared in walk
        .spared
        .iter()
        .filter(|spared| !walk.is_doomed(spared.entity))
    {
        contain(world, WHAT, |world| {
            if let Ok(mut entity) = world.get_entity_mut(spared.entity) {
                entity.remove_by_id(spared.link);
            }
        });
        if let Some(death) = spared.owed {
            world
                .get_resource_or_init::<Sentences>()
                .list
                .push(Sentence {
                    entity: spared.entity,
                    reason: death.reason,
                    origin: death.origin,
                    ends_ghost: true,
                });
        }
    }
}
