use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_platform::collections::HashMap;

use super::{BindingKind, Link, Slot, Target};
use crate::{
    element::{BehaviorStatus, Element},
    hierarchy::{ancestors, descendants, entities_with, is_unborn, scene_of},
};

/// The usable entities that match a target, by scene, each list by entity index.
type Matches = HashMap<Option<Entity>, Vec<Entity>>;

/// Finds what bindings bind to. It is stale once users' code has run.
pub(crate) struct Resolver<'a> {
    world: &'a World,
    dying: &'a EntityHashSet,
    matches: HashMap<Target, Matches>,
}

impl<'a> Resolver<'a> {
    pub fn new(world: &'a World, dying: &'a EntityHashSet) -> Self {
        Self {
            world,
            dying,
            matches: HashMap::new(),
        }
    }

    /// A link for each slot of the element.
    pub fn links(&mut self, entity: Entity, status: &BehaviorStatus) -> Vec<Link> {
        let current = |index| (status.links.get(index)).filter(|_| status.has_attachment());
        let slots = status.ty.slots.iter().enumerate();
        slots
            .map(|(index, slot)| self.link(entity, slot, current(index)))
            .collect()
    }

    fn link(&mut self, entity: Entity, slot: &Slot, current: Option<&Link>) -> Link {
        let (world, dying, target) = (self.world, self.dying, &slot.target);
        let matches = |&other: &Entity| world.get_entity(other).is_ok_and(|e| target.matches(e));
        let usable = |&other: &Entity| is_usable(world, dying, target, other);
        // The nearest match is the one meant, even while it cannot be used.
        let nearest = |found: &mut dyn Iterator<Item = Entity>| {
            let mut found = found.filter(matches);
            if slot.is_many {
                Link::Many(Box::new(found.filter(usable).collect()))
            } else {
                Link::One(found.next().filter(usable))
            }
        };
        match target.kind {
            BindingKind::Own => nearest(&mut core::iter::once(entity)),
            BindingKind::Ancestor => nearest(&mut ancestors(world, entity)),
            BindingKind::Descendant => nearest(&mut descendants(world, entity)),
            _ => {
                let listed = self.listed(entity, target);
                let mut others = listed.iter().copied().filter(|&other| other != entity);
                if slot.is_many {
                    return Link::Many(Box::new(others.collect()));
                }
                // A second match must not take the place of one that still serves.
                let kept = current.and_then(|link| link.iter().next()).filter(|kept| {
                    (listed.binary_search_by_key(&kept.index_u32(), |e| e.index_u32()))
                        .is_ok_and(|index| listed[index] == *kept)
                });
                Link::One(kept.or_else(|| others.next()))
            }
        }
    }

    /// The matches of a target that does not depend on the hierarchy.
    fn listed(&mut self, entity: Entity, target: &Target) -> &[Entity] {
        let (world, dying) = (self.world, self.dying);
        let by_scene = target.kind.is_by_scene();
        let scene = |entity| by_scene.then(|| scene_of(world, entity)).flatten();
        let matches = self.matches.entry(*target).or_insert_with(|| {
            let mut found: Vec<_> = entities_with(world, target.tag.unwrap_or(target.main()).id)
                .filter(|&other| target.matches(world.entity(other)))
                .filter(|&other| is_usable(world, dying, target, other))
                .collect();
            found.sort_unstable_by_key(|other| other.index_u32());
            let mut matches = Matches::new();
            for other in found {
                matches.entry(scene(other)).or_default().push(other);
            }
            matches
        });
        let goes_outward = target.kind == BindingKind::SceneManager;
        let outer = |inner: &Option<Entity>| inner.filter(|_| goes_outward).map(scene);
        core::iter::successors(Some(scene(entity)), outer)
            .take(world.entities().len() as usize + 1)
            .find_map(|scene| matches.get(&scene))
            .map_or(&[], Vec::as_slice)
    }
}

fn is_usable(world: &World, dying: &EntityHashSet, target: &Target, entity: Entity) -> bool {
    !dying.contains(&entity)
        && !is_unborn(world.entity(entity))
        && (Element::new(entity, target.main().id).status(world))
            .is_none_or(BehaviorStatus::is_willing)
}
