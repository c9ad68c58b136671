//! Ownership by archetype, so that an entity which owns nothing costs no search.

use bevy_ecs::{archetype::ArchetypeId, component::ComponentId, prelude::*};

use super::{
    ghost::Ghost,
    links::OutlivesOwner,
    lists::{EditableList, EditableLists},
    relations::{Relation, lists_of},
};
use crate::linger::{Linger, Remains};

/// What holds for every entity of an archetype.
pub(crate) struct ArchetypeOwnership {
    pub owns: Vec<Relation>,
    /// The editable lists that it is a member in.
    pub member_in: Vec<EditableList>,
    pub has_ghost: bool,
    pub outlives_owner: bool,
    pub has_linger: bool,
    pub is_remains: bool,
}

#[derive(Default)]
pub(crate) struct OwnershipTable {
    archetypes: Vec<ArchetypeOwnership>,
    /// How many components and editable lists the world had when the table was filled.
    registered: (usize, usize),
}

impl OwnershipTable {
    pub fn update(&mut self, world: &World) {
        let editable = EditableLists::of(world);
        // Bevy shows a list as a relationship only once its link is registered too.
        let registered = (world.components().num_registered(), editable.len());
        if core::mem::replace(&mut self.registered, registered) != registered {
            self.archetypes.clear();
        }
        for archetype in world.archetypes().iter().skip(self.archetypes.len()) {
            let has = |id: Option<ComponentId>| id.is_some_and(|id| archetype.contains(id));
            self.archetypes.push(ArchetypeOwnership {
                owns: lists_of(world, archetype).collect(),
                member_in: (editable.iter().copied())
                    .filter(|list| archetype.contains(list.link))
                    .collect(),
                has_ghost: has(world.component_id::<Ghost>()),
                outlives_owner: has(world.component_id::<OutlivesOwner>()),
                has_linger: has(world.component_id::<Linger>()),
                is_remains: has(world.component_id::<Remains>()),
            });
        }
    }

    #[inline]
    pub fn of(&self, archetype: ArchetypeId) -> &ArchetypeOwnership {
        &self.archetypes[archetype.index()]
    }
}
