//! Spawns instances of a prefab.

use bevy_ecs::{bundle::NoBundleEffect, prelude::*};

use super::{
    loaded::Loaded,
    loaded_stamp::LoadedStamp,
    observed,
    stamp::Owners,
    template::{Prefab, PrefabParts, Reference, Template, Tie},
};
use crate::{
    buffer::{PhaseWriter, Placeholder, Playback},
    draft::EntityDraft,
    initialize::InitializeEntity,
    ownership::{LinkedEntityGroup, LinkedTo},
};

/// For fewer instances of a file, the look-ups of its stamp cost more than they save.
const FEWEST_LOADED_TO_STAMP: usize = 4;

/// The stamps of the files in a prefab, in the order of its parts.
struct Stamps<'a>(Vec<LoadedStamp<'a>>);

impl Prefab {
    /// Spawns one instance, with `overrides` on its root.
    pub(crate) fn instantiate<B: Bundle>(&self, world: &mut World, overrides: B) -> Entity {
        let Some(stamps) = self.stamps::<B>(world, 1) else {
            let push = |world: &mut World, root: &mut EntityDraft| {
                root.push_with_effect(world, overrides);
            };
            return Drafted::new(self).spawn(world, push);
        };
        let root = self.stamp(world, stamps, 1)[0];
        if let Ok(mut root) = world.get_entity_mut(root) {
            root.insert(overrides);
        }
        root
    }

    pub(crate) fn instantiate_batch<B: Bundle<Effect: NoBundleEffect>>(
        &self,
        world: &mut World,
        overrides: Vec<B>,
    ) -> Vec<Entity> {
        let Some(stamps) = self.stamps::<B>(world, overrides.len()) else {
            let mut drafted = Drafted::new(self);
            let spawn = |overrides| drafted.spawn(world, |world, root| root.push(world, overrides));
            return overrides.into_iter().map(spawn).collect();
        };
        let roots = self.stamp(world, stamps, overrides.len());
        if has_components::<B>(world) {
            // An observer may have despawned a root, which leaves nothing to override.
            let _ = world.try_insert_batch(roots.iter().copied().zip(overrides));
        }
        roots
    }

    /// Stamping is faster than drafts, but adds references and overrides afterwards. Returns `None`
    /// if a hook or an observer could tell.
    fn stamps<B: Bundle>(&self, world: &mut World, instances: usize) -> Option<Stamps<'_>> {
        let Template {
            parts, references, ..
        } = &*self.0;
        let mut stamps = Vec::new();
        for (at, part) in parts.iter().enumerate() {
            if let Some(file) = part.loaded.as_ref().filter(|it| it.scope.start == at) {
                if instances < FEWEST_LOADED_TO_STAMP {
                    return None;
                }
                stamps.push(LoadedStamp::new(world, &parts[file.scope.clone()], at)?);
            }
        }
        if stamps.is_empty() && references.is_empty() && !has_components::<B>(world) {
            return Some(Stamps(stamps));
        }
        let is_observed = |bundle, world: &World| observed::is_observed(world, bundle);
        let is_observed = is_observed(world.register_bundle::<B>().id(), world)
            || observed::are_own_components_observed(world)
            || (parts.iter()).any(|part| is_observed(part.bundle.register(world), world))
            || (references.iter()).any(|each| is_observed(each.build.register(world), world));
        (!is_observed).then_some(Stamps(stamps))
    }

    /// Spawns each part for all instances at once, and returns the roots.
    fn stamp(&self, world: &mut World, stamps: Stamps, instances: usize) -> Vec<Entity> {
        let mut columns: Vec<Vec<Entity>> = Vec::with_capacity(self.0.parts.len());
        let mut files = stamps.0.into_iter();
        while let Some(part) = self.0.parts.get(columns.len()) {
            let owners = match part.owner {
                None => Owners::None(instances),
                Some((owner, Tie::Child)) => Owners::Parents(&columns[owner]),
                Some((owner, Tie::Linked)) => Owners::Linked(&columns[owner]),
            };
            match part.loaded.as_ref().and_then(|_| files.next()) {
                Some(mut file) => columns.extend(file.stamp(world, owners)),
                None => columns.push(part.bundle.stamp(world, owners)),
            }
        }
        if !self.0.references.is_empty() {
            let mut entities = Vec::with_capacity(columns.len());
            for instance in 0..instances {
                entities.clear();
                entities.extend(columns.iter().map(|column| column[instance]));
                for reference in &self.0.references {
                    let parts = reference.parts(&entities);
                    (reference.build).insert(world, entities[reference.part], &parts);
                }
            }
        }
        columns.swap_remove(0)
    }
}

/// Spawns instances with one insert for each entity, and keeps its memory between them.
struct Drafted<'a> {
    prefab: &'a Prefab,
    entities: Vec<Entity>,
    drafts: Vec<EntityDraft>,
    /// For each part, how many children and linked members its lists should have room for.
    lists: Vec<[usize; 2]>,
}

impl<'a> Drafted<'a> {
    fn new(prefab: &'a Prefab) -> Self {
        let parts = &prefab.0.parts;
        let mut lists = vec![[0; 2]; parts.len()];
        // As in a scene file, an owner comes with its lists, which saves it a move between tables.
        if prefab.0.has_loaded_parts() {
            for (owner, tie) in parts.iter().filter_map(|part| part.owner) {
                lists[owner][tie as usize] += 1;
            }
        }
        Self {
            prefab,
            entities: Vec::with_capacity(parts.len()),
            drafts: parts.iter().map(|_| EntityDraft::default()).collect(),
            lists,
        }
    }

    /// Returns the root.
    fn spawn(
        &mut self,
        world: &mut World,
        push_overrides: impl FnOnce(&mut World, &mut EntityDraft),
    ) -> Entity {
        let (parts, entities) = (&self.prefab.0.parts, &mut self.entities);
        entities.clear();
        entities.extend(parts.iter().map(|_| world.entity_allocator().alloc()));
        draft_instance(self.prefab, world, entities, &mut self.drafts);
        push_overrides(world, &mut self.drafts[0]);
        // Only now, so that a `Clone` which panics leaves no empty entities.
        for &entity in &*entities {
            (world.spawn_empty_at(entity)).expect("its id was just allocated");
        }
        for (at, (part, draft)) in parts.iter().zip(&mut self.drafts).enumerate() {
            let (entity, [children, linked]) = (entities[at], self.lists[at]);
            let is_gone =
                |(owner, _): (usize, Tie)| !world.entities().contains_spawned(entities[owner]);
            if part.owner.is_some_and(is_gone) {
                // An observer has despawned its owner, which would have taken it along.
                let _ = world.try_despawn(entity);
            }
            push_list::<Children>(world, entity, draft, children);
            push_list::<LinkedEntityGroup>(world, entity, draft, linked);
            draft.insert(world, entity);
        }
        entities[0]
    }
}

fn push_list<L: RelationshipTarget>(
    world: &mut World,
    entity: Entity,
    draft: &mut EntityDraft,
    members: usize,
) {
    // To replace a list would unlink those that have joined already.
    let is_bare = |it: EntityRef| it.archetype().component_count() == 0;
    if members > 0 && draft.get::<L>().is_none() && world.get_entity(entity).is_ok_and(is_bare) {
        draft.push(world, L::with_capacity(members));
    }
}

impl Reference {
    fn parts<'a>(&self, instance: &'a [Entity]) -> PrefabParts<'a> {
        let entities = &instance[self.scope.clone()];
        PrefabParts { entities }
    }
}

fn has_components<B: Bundle>(world: &mut World) -> bool {
    let bundle = world.register_bundle::<B>();
    !bundle.explicit_components().is_empty()
}

/// Fills one draft for each part of an instance whose ids are `entities`, the root first.
pub fn draft_instance(
    prefab: &Prefab,
    world: &mut World,
    entities: &[Entity],
    drafts: &mut [EntityDraft],
) {
    for (part, draft) in prefab.0.parts.iter().zip(&mut *drafts) {
        match &part.loaded {
            Some(Loaded { components, scope }) => {
                for (at, &id) in components.ids(world).iter().enumerate() {
                    if let Some(value) = components.build(at, world, &entities[scope.clone()]) {
                        draft.push_boxed(world, id, value);
                    }
                }
            }
            None => part.bundle.draft(world, draft),
        }
        draft.push(world, InitializeEntity::default());
        match part.owner {
            Some((owner, Tie::Child)) => draft.push(world, ChildOf(entities[owner])),
            Some((owner, Tie::Linked)) => draft.push(world, LinkedTo(entities[owner])),
            None => {}
        }
    }
    for reference in &prefab.0.references {
        let parts = reference.parts(entities);
        (reference.build).draft(world, &mut drafts[reference.part], &parts);
    }
}

fn play_instance<B: Bundle>(playback: &mut Playback, prefab: &Prefab, overrides: B) -> Entity {
    let root = prefab.instantiate(playback.world, overrides);
    playback.drop_old_links::<B>(&[root]);
    root
}

impl PhaseWriter {
    /// Spawns an instance of `prefab`. `overrides` adds to or replaces its root's components.
    pub fn instantiate(&mut self, prefab: &Prefab, overrides: impl Bundle) -> Placeholder {
        let prefab = prefab.clone();
        self.record_spawn(move |playback| Some(play_instance(playback, &prefab, overrides)))
    }

    /// Spawns an instance for each of `overrides`. This is the fastest way to spawn many.
    pub fn instantiate_batch<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        prefab: &Prefab,
        overrides: impl IntoIterator<Item = B>,
    ) {
        let overrides: Vec<B> = overrides.into_iter().collect();
        if !overrides.is_empty() {
            let prefab = prefab.clone();
            self.record(move |playback| {
                let roots = prefab.instantiate_batch(playback.world, overrides);
                playback.world.flush();
                playback.drop_old_links::<B>(&roots);
            });
        }
    }
}
