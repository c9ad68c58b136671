//! Which memory is a subscene's.

use bevy_ecs::prelude::*;

use crate::{
    membership::Memberships,
    memory::MemoryId,
    record::{Record, Remembering},
    source::Origin,
    stable_id::{StableHasher, StableId, StableIds},
    subscene::SubScene,
};

/// Gives `subscene` the memory that its `SubScene` asks for, or none. Call it while it is empty of
/// what an earlier source brought.
pub(crate) fn choose_memory(world: &mut World, subscene: Entity) {
    let Some(scene) = world.get::<SubScene>(subscene) else {
        return;
    };
    if !scene.remember {
        Record::get_mut(world, subscene).memory = None;
        return;
    }
    let source = source_name(scene).map_or(0, |name| StableHasher::of_text(&name) as u32);
    let id = StableId::of(world, subscene).unwrap_or_else(|| {
        let free = id_by_source(world, subscene).filter(|id| id.entity(world).is_none());
        let id = free.unwrap_or_else(|| StableIds::next(world, None).single_use());
        id.give_to(world, subscene);
        // Those that joined before it had an id got none.
        for member in Vec::from_iter(Memberships::all_members(world, subscene)) {
            crate::stable_id::name_joiner(&mut world.into(), subscene, member);
        }
        world.flush();
        id
    });
    let id = MemoryId {
        subscene: id,
        source,
    };
    Record::get_mut(world, subscene).memory = Some(Remembering::new(id));
}

/// The id by which a subscene takes up the memory of an earlier one with its source and placement.
pub(super) fn id_by_source(world: &World, subscene: Entity) -> Option<StableId> {
    let scene = world.get::<SubScene>(subscene)?;
    let mut hasher = StableHasher::default();
    match &scene.source.0 {
        Origin::Code(_) => return None,
        Origin::Text(text) => hasher.bytes(&**text),
        Origin::Bytes(bytes) => hasher.bytes(bytes),
        _ => hasher.bytes(source_name(scene)?),
    };
    #[cfg(feature = "bevy_transform")]
    {
        let at = scene.placement();
        let numbers = [
            &at.translation.to_array()[..],
            &at.rotation.to_array(),
            &at.scale.to_array(),
        ];
        for number in numbers.concat() {
            hasher.number((number + 0.0).to_bits().into());
        }
    }
    Some(StableId::derive([hasher.finish()]))
}

/// `None` for a source that is its own content. Any other such source counts as an edit of it.
fn source_name(scene: &SubScene) -> Option<String> {
    match scene.source.0 {
        Origin::Code(_) | Origin::Text(_) | Origin::Bytes(_) => None,
        // The same on each platform.
        _ => Some(scene.source.to_string().replace('\\', "/")),
    }
}
