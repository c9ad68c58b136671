use bevy_ecs::{archetype::ArchetypeId, component::ComponentId, prelude::*};
use bevy_lifespan_subscene::InSubScene;

use super::{event::TraceEvent, names::Names};

/// Reads what events say of an entity. Runs of one archetype that has none of it cost no look-up.
pub(super) struct Details<'w> {
    world: &'w World,
    wanted: [Option<ComponentId>; 2],
    last: Option<(ArchetypeId, bool)>,
}

impl<'w> Details<'w> {
    pub fn new(world: &'w World) -> Self {
        Self {
            world,
            wanted: [
                world.component_id::<Name>(),
                world.component_id::<InSubScene>(),
            ],
            last: None,
        }
    }

    #[inline]
    pub fn fill(&mut self, event: &mut TraceEvent, entity: Entity, names: &mut Names) {
        event.entity = Some(entity);
        if self.has_any(entity) {
            event.name = self.world.get(entity).map(|name| names.share(name));
            event.subscene = self.world.get::<InSubScene>(entity).map(|of| of.subscene);
        }
    }

    #[inline]
    fn has_any(&mut self, entity: Entity) -> bool {
        let Ok(location) = self.world.entities().get_spawned(entity) else {
            return false;
        };
        match self.last {
            Some((id, has_any)) if id == location.archetype_id => has_any,
            _ => {
                let archetype = &self.world.archetypes()[location.archetype_id];
                let has_any = (self.wanted.iter().flatten()).any(|&id| archetype.contains(id));
                self.last.insert((archetype.id(), has_any)).1
            }
        }
    }
}
