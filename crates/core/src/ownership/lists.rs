//! The lists of members that we can edit, which makes removing many members linear.

use bevy_ecs::{
    component::ComponentId,
    prelude::*,
    relationship::{Relationship, RelationshipSourceCollection},
};

/// The relationships that were given to `register_ownership`.
#[derive(Resource, Default)]
pub(crate) struct EditableLists(Vec<EditableList>);

#[derive(Clone, Copy)]
pub(crate) struct EditableList {
    pub list: ComponentId,
    pub link: ComponentId,
    pub owner_of: fn(&World, Entity) -> Option<Entity>,
    clear: fn(&mut World, Entity),
    /// Moves these members, for which the test holds, to the end of an owner's list.
    pub move_to_tail: fn(&mut World, Entity, &[Entity], &dyn Fn(Entity) -> bool),
}

impl EditableLists {
    pub fn of(world: &World) -> &[EditableList] {
        world.get_resource::<Self>().map_or(&[], |all| &all.0)
    }

    pub fn register<T: RelationshipTarget>(world: &mut World) {
        let editable = EditableList {
            list: world.register_component::<T>(),
            link: world.register_component::<T::Relationship>(),
            owner_of: |world, member| Some(world.get::<T::Relationship>(member)?.get()),
            clear: |world, owner| {
                if let Some(mut list) = world.get_mut::<T>(owner) {
                    list.collection_mut_risky().clear();
                }
            },
            move_to_tail: |world, owner, tail, is_in_tail| {
                if let Some(mut list) = world.get_mut::<T>(owner) {
                    let list = list.collection_mut_risky();
                    let others: Vec<_> = list.iter().filter(|&e| !is_in_tail(e)).collect();
                    list.clear();
                    list.extend_from_iter(others.into_iter().chain(tail.iter().copied()));
                }
            },
        };
        let mut all = world.get_resource_or_init::<Self>();
        if all.0.iter().all(|known| known.list != editable.list) {
            all.0.push(editable);
        }
    }

    /// Makes `owner` let go of the members in `list`, so that despawning it does not recurse.
    pub fn release(world: &mut World, owner: Entity, list: ComponentId) {
        if let Some(editable) = Self::of(world).iter().find(|known| known.list == list) {
            (editable.clear)(world, owner);
        } else if let Ok(mut owner) = world.get_entity_mut(owner) {
            owner.remove_by_id(list);
        }
    }
}

/// Bevy searches a list from its end. This puts `members` there, so that removing their `link` to
/// `owner`, in their order, takes linear time.
pub fn move_to_tail(world: &mut World, owner: Entity, link: ComponentId, members: &[Entity]) {
    if let Some(&editable) = EditableLists::of(world).iter().find(|it| it.link == link) {
        let tail: Vec<_> = members.iter().rev().copied().collect();
        let set: bevy_ecs::entity::EntityHashSet = members.iter().copied().collect();
        (editable.move_to_tail)(world, owner, &tail, &|member| set.contains(&member));
    }
}
