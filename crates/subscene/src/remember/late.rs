//! Identifies the members that Bevy has spawned during an insert, and that so have had no draft.

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_lifespan_core::internal::owners_of;

use super::{
    commit::Entered,
    identify::{as_owner, identify},
    live::LiveValues,
};
use crate::{memory::Identity, stable_id::StableHasher};

pub(super) struct Late {
    pub entity: Entity,
    /// The member at the top of those that brought it along.
    pub spawner: Option<Entity>,
}

/// What a member passes on to the late ones that it owns.
#[derive(Clone, Copy)]
struct Owner {
    key: u64,
    content: u64,
    spawner: Entity,
    /// How many of those have been met. Their place among them is part of their key.
    owned: u64,
}

/// Those of `members` that have not `entered` with a draft, and their identities. `keys` has the
/// source's own keys for those that it left for Bevy to fill.
pub(super) fn identify_late(
    world: &World,
    members: &[Entity],
    entered: &[Entered],
    keys: &EntityHashMap<u64>,
) -> (Vec<Late>, Vec<Identity>) {
    let owner = |key, content, spawner| Owner {
        key,
        content,
        spawner,
        owned: 0,
    };
    // The slot outlasts an edit of the source, which the key and the content may not.
    let by_slot = |it: &Entered| (it.entity, owner(it.slot.into(), it.slot.into(), it.entity));
    let mut known: EntityHashMap<_> = entered.iter().map(by_slot).collect();
    let registry = world.resource::<AppTypeRegistry>().read();
    let mut live = LiveValues::new(world, &registry);
    let (mut late, mut identities) = (Vec::new(), Vec::new());
    for member in members.iter().filter_map(|&it| world.get_entity(it).ok()) {
        let entity = member.id();
        if known.contains_key(&entity) {
            continue;
        }
        let above = owners_of(world, entity).find_map(|(it, _)| {
            let above = known.get_mut(&it)?;
            above.owned += 1;
            Some(*above)
        });
        let key = match above {
            Some(above) => StableHasher::of_numbers([above.key, above.owned]),
            None => keys.get(&entity).copied().unwrap_or_default(),
        };
        let components = live.described(member).into_iter();
        let identity = identify(
            key,
            components,
            above.iter().map(|it| it.content),
            &registry,
        );
        let spawner = above.map(|above| above.spawner);
        known.insert(
            entity,
            owner(key, as_owner(&identity), spawner.unwrap_or(entity)),
        );
        late.push(Late { entity, spawner });
        identities.push(identity);
    }
    (late, identities)
}
