//! Keeps what the machine knows of the world in step with the `DirtySet`.

use bevy_ecs::{
    component::ComponentId,
    entity::{EntityHashSet, EntityIndexSet},
    prelude::*,
};
use bevy_platform::collections::HashSet;

use super::{
    index::{Dependants, Dependency, MatchIndex},
    inherited::Inherited,
};
use crate::{
    binding::{BindingKind, Target},
    dirty::{Change, DirtySet},
    element::{BehaviorStatus, Behaviors, Element},
    hierarchy::{awaits_initialization, children_of, parent_of, visit_down},
    interests::{Interest, Interests},
};

/// How many of the uninitialized entities one round reads.
const AUDITED: usize = 16;

/// It is right from a call of [`Self::refresh`] until users' code next runs.
#[derive(Default)]
pub(super) struct Caches {
    pub inherited: Inherited,
    pub matches: MatchIndex,
    pub dependants: Dependants,
    pub usability: Usability,
    audit_from: usize,
}

/// The entities that nothing can bind to for now.
#[derive(Default)]
pub(super) struct Usability {
    /// Those with elements or bound components that were found to wait for their birth.
    pub uninitialized: EntityIndexSet,
    /// Those that died since the last round began, as far as behaviors care.
    dying: EntityIndexSet,
}

impl Usability {
    /// Whether a binding can use `entity`. If its birth is what is missing, that is waited for.
    pub fn allows(&mut self, world: &World, target: &Target, entity: Entity) -> bool {
        let found = world.get_entity(entity).ok();
        let Some(found) = found.filter(|&e| target.matches(e) && !self.dying.contains(&entity))
        else {
            return false;
        };
        if awaits_initialization(found) {
            self.uninitialized.insert(entity);
            return false;
        }
        let status = Element::new(entity, target.main().id).status(world);
        status.is_none_or(BehaviorStatus::wants_attachment)
    }
}

impl Caches {
    /// Works the changes in the `DirtySet` out into the entities that they concern.
    pub fn refresh(&mut self, world: &mut World) {
        if world.resource::<DirtySet>().is_expanded() {
            return;
        }
        let mut dirty = core::mem::take(&mut *world.resource_mut::<DirtySet>());
        self.expand(world, &mut dirty);
        world.resource_mut::<DirtySet>().entities = dirty.entities;
    }

    pub fn note_dying(&mut self, world: &mut World, dying: impl Iterator<Item = Entity>) {
        let interests = world.resource::<Interests>();
        let mut changes = Vec::new();
        for entity in dying.filter_map(|entity| world.get_entity(entity).ok()) {
            let known = changes.len();
            changes.extend((interests.bound_of(entity)).map(|id| (entity.id(), id, Change::State)));
            if changes.len() > known || entity.contains::<Behaviors>() {
                self.usability.dying.insert(entity.id());
            }
        }
        (world.resource_mut::<DirtySet>().targets).append(&mut changes);
    }

    /// Looks anew at the dead that are still there, which no observer reports.
    pub fn release_dying(&mut self, world: &mut World) {
        if !self.usability.dying.is_empty() {
            let mut dirty = core::mem::take(&mut *world.resource_mut::<DirtySet>());
            for entity in core::mem::take(&mut self.usability.dying) {
                invalidate_whole(world, entity, &mut dirty);
            }
            *world.resource_mut::<DirtySet>() = dirty;
        }
    }

    /// Reads a few of the uninitialized, a different stretch each time. No pass reports one that
    /// was despawned, or whose flag was switched off by hand.
    pub fn audit_uninitialized(&mut self, world: &mut World) {
        let waiting = &self.usability.uninitialized;
        for _ in 0..waiting.len().min(AUDITED) {
            self.audit_from = (self.audit_from + 1) % waiting.len();
            let entity = waiting[self.audit_from];
            if !world.get_entity(entity).is_ok_and(awaits_initialization) {
                world.resource_mut::<DirtySet>().initialized.push(entity);
            }
        }
    }

    fn expand(&mut self, world: &World, dirty: &mut DirtySet) {
        let interests = world.resource::<Interests>();
        self.dependants.prune(world);
        if !self.usability.uninitialized.is_empty() {
            for entity in core::mem::take(&mut dirty.initialized) {
                if self.usability.uninitialized.swap_remove(&entity) {
                    invalidate_whole(world, entity, dirty);
                }
            }
        }
        for entity in core::mem::take(&mut dirty.remains) {
            invalidate_whole(world, entity, dirty);
        }
        self.inherited.forget_moves(world, &dirty.moved);
        self.inherited.forget_switches(world, &dirty.switched);
        visit_subtrees(world, &dirty.switched, |entity| {
            dirty.entities.push(entity.id())
        });
        visit_subtrees(world, &dirty.moved, |entity| {
            let id = entity.id();
            dirty.entities.push(id);
            (dirty.targets).extend(
                interests
                    .bound_of(entity)
                    .map(|c| (id, c, Change::Position)),
            );
            // If it is a subscene, other managers may be around it now.
            for &target in &interests.by_scene {
                if target.kind == BindingKind::SceneManager {
                    let dependency = Dependency::Scene(target, Some(id));
                    self.dependants.invalidate(dependency, &mut dirty.entities);
                }
            }
        });
        let mut walked = HashSet::new();
        for &(entity, component, change) in &dirty.targets {
            for interest in interests.in_component(component) {
                self.apply(world, entity, change, interest, &mut dirty.entities);
                if change != Change::State && interest.target.is_on(world, entity) {
                    offer(world, entity, interest, &mut walked, &mut dirty.entities);
                }
            }
        }
    }

    /// Invalidates the bindings whose answer depended on `entity`.
    fn apply(
        &mut self,
        world: &World,
        entity: Entity,
        change: Change,
        &Interest { target, .. }: &Interest,
        dirty: &mut Vec<Entity>,
    ) {
        match target.kind {
            BindingKind::Own => return dirty.push(entity),
            BindingKind::Ancestor if change == Change::Presence => {
                self.inherited.forget_match(world, entity, &target);
            }
            BindingKind::Ancestor | BindingKind::Descendant => {}
            _ => {
                let is_usable = self.usability.allows(world, &target, entity);
                let by_scene = target.kind.is_by_scene();
                let scene =
                    is_usable.then(|| by_scene.then(|| self.inherited.scene(world, entity)));
                let scene = scene.map(Option::flatten);
                let old = self.matches.place(target, entity, scene);
                if old == scene && change == Change::Position {
                    return;
                }
                for scene in old.into_iter().chain(scene) {
                    (self.dependants).invalidate(Dependency::Scene(target, scene), dirty);
                }
            }
        }
        (self.dependants).invalidate(Dependency::Entity(target, entity), dirty);
    }

    /// What a binding that may have found this element depends on.
    pub fn dependencies_on(
        &self,
        interests: &Interests,
        Element { entity, component }: Element,
    ) -> impl Iterator<Item = Dependency> {
        interests
            .in_component(component)
            .iter()
            .flat_map(move |interest| {
                let scene = self.matches.scene_of(interest.target, entity);
                let in_scene = scene.map(|scene| Dependency::Scene(interest.target, scene));
                in_scene
                    .into_iter()
                    .chain([Dependency::Entity(interest.target, entity)])
            })
    }
}

/// Invalidates the relatives for which the new match `entity` may be nearer than what they have.
fn offer(
    world: &World,
    entity: Entity,
    interest: &Interest,
    walked: &mut HashSet<(Target, Entity)>,
    dirty: &mut Vec<Entity>,
) {
    let target = interest.target;
    // Returns whether the walk goes on past `relative`.
    let mut visit = |relative| {
        dirty.push(relative);
        (interest.wants_all || !target.is_on(world, relative)) && walked.insert((target, relative))
    };
    match target.kind {
        BindingKind::Ancestor => visit_down(world, children_of(world, entity).to_vec(), visit),
        BindingKind::Descendant => {
            let mut next = parent_of(world, entity);
            while let Some(above) = next.filter(|&above| visit(above)) {
                next = parent_of(world, above);
            }
        }
        _ => {}
    }
}

/// Has the entity's elements checked, and its bound components taken for new.
fn invalidate_whole(world: &World, entity: Entity, dirty: &mut DirtySet) {
    if let Ok(found) = world.get_entity(entity) {
        let change = |component: ComponentId| (entity, component, Change::Presence);
        (dirty.targets).extend(world.resource::<Interests>().bound_of(found).map(change));
        dirty.entities.push(entity);
    }
}

/// Visits `roots` and their descendants. Only a leaf can come twice.
fn visit_subtrees(world: &World, roots: &[Entity], mut visit: impl FnMut(EntityRef)) {
    let mut parents = EntityHashSet::new();
    visit_down(world, roots.iter().copied(), |entity| {
        let Ok(found) = world.get_entity(entity) else {
            return false;
        };
        let is_new = !found.contains::<Children>() || parents.insert(entity);
        if is_new {
            visit(found);
        }
        is_new
    });
}
