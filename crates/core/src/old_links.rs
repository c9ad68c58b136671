//! Keeps a link in a bundle from reaching a life that began after the bundle was recorded.
//!
//! A bundle cannot be read before it is inserted. So the link is made and then removed, as Bevy does
//! with one that names a despawned entity.

use bevy_ecs::prelude::*;

use crate::{
    life::Pooled,
    ownership::{is_link, target_of},
};

/// The serial of the last step that gave pools the chance of a reuse.
#[derive(Resource, Default)]
pub(crate) struct LastReuse(pub u64);

/// Finds the links to old lives in what one system run has recorded.
#[derive(Clone, Copy)]
pub(crate) struct OldLinks {
    recorded_at: u64,
}

impl OldLinks {
    /// `None` if there can be none, because nothing has been reused since `recorded_at`.
    #[inline]
    pub fn since(world: &World, recorded_at: u64) -> Option<Self> {
        let last = world.get_resource::<LastReuse>()?;
        (last.0 > recorded_at).then_some(Self { recorded_at })
    }

    /// Removes those that a `B` has just brought to each of `entities`. Returns how many that were.
    pub fn cut<B: Bundle>(self, world: &mut World, entities: &[Entity]) -> usize {
        let bundle = world.register_bundle::<B>().id();
        let named = (world.bundles().get(bundle)).map_or(&[][..], |it| it.explicit_components());
        let links: Vec<_> = (named.iter().copied().filter(|&id| is_link(world, id))).collect();
        let mut cut = 0;
        for link in links {
            // A batch may have left the commands that enter its links in their lists.
            world.flush();
            for &entity in entities {
                if target_of(world, entity, link)
                    .is_some_and(|it| Pooled::was_reused_since(world, it, self.recorded_at))
                {
                    world.entity_mut(entity).remove_by_id(link);
                    cut += 1;
                }
            }
        }
        cut
    }
}
