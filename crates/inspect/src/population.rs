use bevy_ecs::{archetype::ArchetypeId, prelude::*};
use bevy_lifespan_core::{DestroyEntity, Remains};

/// Counts the participating entities, hidden ones too but no remains, without visiting them.
#[derive(Default)]
pub(crate) struct Population {
    archetypes: Vec<ArchetypeId>,
    seen: usize,
}

impl Population {
    pub fn count(&mut self, world: &World) -> usize {
        let Some(flag) = world.component_id::<DestroyEntity>() else {
            return 0;
        };
        let remains = world.component_id::<Remains>();
        let all = world.archetypes();
        let new = all.iter().skip(self.seen);
        let participating = new.filter(|archetype| {
            archetype.contains(flag) && remains.is_none_or(|id| !archetype.contains(id))
        });
        self.archetypes
            .extend(participating.map(|archetype| archetype.id()));
        self.seen = all.len();
        let sizes = self.archetypes.iter().map(|&id| all[id].len() as usize);
        sizes.sum()
    }
}
