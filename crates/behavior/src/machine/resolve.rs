//! Finds what bindings bind to, and notes what each answer depends on.

use core::sync::atomic::Ordering;

use bevy_ecs::{entity::EntityIndexSet, prelude::*};
use bevy_platform::collections::HashMap;

use super::{
    caches::Caches,
    descendants::MatchesBelow,
    index::{Dependency, Scene},
};
use crate::{
    binding::{BindingKind, Link, ManyLink, Slot, Target},
    element::{BehaviorStatus, Element},
    hierarchy::descendants,
};

/// The most entities that a short search reads.
const SHORT: usize = 32;

/// How far a search may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Search {
    Whole,
    /// One that is long, and cannot end an attachment, is left to the next round. Otherwise each
    /// of many removals would repeat it.
    Short,
}

/// It needs fresh caches, and is stale once users' code has run.
pub(super) struct Resolver<'a> {
    world: &'a World,
    pub caches: &'a mut Caches,
    below: HashMap<Target, MatchesBelow>,
}

impl<'a> Resolver<'a> {
    pub fn new(world: &'a World, caches: &'a mut Caches) -> Self {
        Self {
            world,
            caches,
            below: HashMap::new(),
        }
    }

    /// A link for each slot of an element that has no attachment.
    pub fn links(&mut self, entity: Entity, status: &BehaviorStatus) -> Vec<Link> {
        let slots = status.ty.slots.iter();
        slots.map(|slot| self.link(entity, slot, None)).collect()
    }

    /// What the slot of an attached element finds now, unless the search is put off.
    pub fn relink(
        &mut self,
        entity: Entity,
        slot: &Slot,
        current: &Link,
        search: Search,
    ) -> Option<Link> {
        let can_wait = search == Search::Short
            && match current {
                Link::Many(many) => {
                    many.entities.len() > SHORT
                        && (!slot.is_required || self.still_has_one(entity, &slot.target, many))
                }
                Link::One(_) => {
                    slot.target.kind == BindingKind::Descendant
                        && !slot.is_required
                        && self.search_near(entity, &slot.target).is_none()
                }
            };
        (!can_wait).then(|| self.link(entity, slot, current.iter().next()))
    }

    /// Has an element that could not attach hear of any new match, which may serve it better.
    pub fn await_other_matches(&mut self, entity: Entity, status: &BehaviorStatus) {
        for (Slot { target, .. }, link) in status.ty.slots.iter().zip(&status.links) {
            if let Some(found) = link.iter().next()
                && let Some(scene) = self.caches.matches.scene_of(*target, found)
            {
                (self.caches.dependants).add(Dependency::Scene(*target, scene), entity);
            }
        }
    }

    fn link(&mut self, entity: Entity, slot: &Slot, current: Option<Entity>) -> Link {
        let (world, target) = (self.world, &slot.target);
        let nearest = match (target.kind, slot.is_many) {
            (BindingKind::Own, _) => {
                let is_usable = self.caches.usability.allows(world, target, entity);
                return Link::One(is_usable.then_some(entity));
            }
            (BindingKind::Ancestor, false) => self.caches.inherited.ancestor(world, entity, target),
            (BindingKind::Descendant, false) => {
                self.search_near(entity, target).unwrap_or_else(|| {
                    (self.below.entry(*target).or_default()).nearest(world, entity, target)
                })
            }
            (BindingKind::Ancestor, true) => {
                let all = self.ancestors(entity, target);
                return Link::many(all.into_iter().filter(|&e| self.uses(entity, target, e)));
            }
            (BindingKind::Descendant, true) => {
                let all = (self.below.entry(*target).or_default()).all(world, entity, target);
                return Link::many(all.into_iter().filter(|&e| self.uses(entity, target, e)));
            }
            _ => return self.link_from_index(entity, slot, current),
        };
        // The nearest match is the one meant, even while it cannot be used.
        Link::One(nearest.filter(|&found| self.uses(entity, target, found)))
    }

    /// Notes that `entity` depends on the relative `found`, and returns whether that is usable.
    fn uses(&mut self, entity: Entity, target: &Target, found: Entity) -> bool {
        (self.caches.dependants).add(Dependency::Entity(*target, found), entity);
        self.caches.usability.allows(self.world, target, found)
    }

    fn ancestors(&mut self, entity: Entity, target: &Target) -> EntityIndexSet {
        let (mut all, mut last) = (EntityIndexSet::new(), entity);
        while let Some(above) = self.caches.inherited.ancestor(self.world, last, target)
            && above != entity
            && all.insert(above)
        {
            last = above;
        }
        all
    }

    /// The nearest matching descendant, if a short search can tell.
    fn search_near(&self, entity: Entity, target: &Target) -> Option<Option<Entity>> {
        let mut below = descendants(self.world, entity);
        let found = (below.by_ref().take(SHORT)).find(|&below| target.is_on(self.world, below));
        (found.is_some() || below.next().is_none()).then_some(found)
    }

    fn link_from_index(&mut self, entity: Entity, slot: &Slot, current: Option<Entity>) -> Link {
        let target = slot.target;
        let scene = self.scene_with_matches(entity, target);
        let list = self.caches.matches.list(target, scene);
        let all = list.into_iter().flat_map(|list| list.values().copied());
        let mut others = all.filter(|&other| other != entity);
        let link = if slot.is_many {
            Link::many(others)
        } else {
            // A second match must not take the place of one that still serves.
            let is_listed =
                |kept: &Entity| list.and_then(|l| l.get(&kept.index_u32())) == Some(kept);
            Link::One(current.filter(is_listed).or_else(|| others.next()))
        };
        let dependency = match link {
            Link::One(Some(found)) => Dependency::Entity(target, found),
            _ => Dependency::Scene(target, scene),
        };
        self.caches.dependants.add(dependency, entity);
        link
    }

    /// The entity's scene, or for a scene manager the nearest around it that has one.
    fn scene_with_matches(&mut self, entity: Entity, target: Target) -> Scene {
        let (world, caches) = (self.world, &mut *self.caches);
        let by_scene = target.kind.is_by_scene();
        let mut scene = by_scene.then(|| caches.inherited.scene(world, entity))?;
        // Users can make a circle of subscenes.
        let mut passed = EntityIndexSet::new();
        while target.kind == BindingKind::SceneManager
            && caches.matches.list(target, scene).is_none()
            && let Some(inner) = scene.filter(|&inner| passed.insert(inner))
        {
            caches
                .dependants
                .add(Dependency::Scene(target, scene), entity);
            scene = caches.inherited.scene(world, inner);
        }
        scene
    }

    /// Whether one of `many` still serves. If so, `entity` hears when that one goes.
    fn still_has_one(&mut self, entity: Entity, target: &Target, many: &ManyLink) -> bool {
        let world = self.world;
        while let Some(&next) = many.entities.get_index(many.gone.load(Ordering::Relaxed)) {
            let status = Element::new(next, target.main().id).status(world);
            if self.uses(entity, target, next) && status.is_none_or(BehaviorStatus::has_attachment)
            {
                return true;
            }
            many.gone.fetch_add(1, Ordering::Relaxed);
        }
        false
    }
}
