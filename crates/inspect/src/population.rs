use bevy_ecs::{archetype::ArchetypeId, prelude::*};
use bevy_lifespan_core::DestroyEntity;

/// Counts the participating entities, hidden ones too, without visiting them.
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
        let all = world.archetypes();
        let new = all.iter().skip(self.seen);
        let participating = new.filter(|archetype| archetype.contains(flag));
        self.archetypes
            .extend(participating.map(|archetype| archetype.id()));
        self.seen = all.len();
        let sizes = self.archetypes.iter().map(|&id| all[id].len() as usize);
        sizes.sum()
    }
}
