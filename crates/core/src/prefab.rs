//! Templates that are stamped into the world.

mod observed;
mod stamp;

use std::sync::Arc;

use bevy_ecs::{
    bundle::{BundleId, NoBundleEffect},
    prelude::*,
};

use crate::{
    buffer::{PhaseWriter, Placeholder},
    draft::EntityDraft,
    initialize::InitializeEntity,
    ownership::LinkedTo,
};
use stamp::{Owners, Stamp};

/// A template of entities: a root, with children and linked parts.
///
/// A prefab is a value and lives outside the world, so gameplay never sees it. Keep it in a
/// resource or a component; cloning is cheap. Every entity of an instance comes out with
/// `InitializeEntity` enabled, and holds clones of the template's components, so handles to
/// shared resources stay shared. Hooks and observers see each entity once, with its overrides, its
/// references and its owner.
#[derive(Clone)]
pub struct Prefab(Arc<Template>);

#[derive(Clone)]
struct Template {
    /// Owners come before what they own.
    parts: Vec<Part>,
    references: Vec<Reference>,
}

#[derive(Clone)]
struct Part {
    bundle: Arc<dyn Stamp>,
    owner: Option<(usize, Tie)>,
}

#[derive(Clone, Copy)]
enum Tie {
    Child,
    Linked,
}

/// What `Prefab::insert_with` was given.
trait BuildReference: Send + Sync {
    fn register(&self, world: &mut World) -> BundleId;
    fn insert(&self, world: &mut World, entity: Entity, parts: &PrefabParts);
    fn draft(&self, world: &mut World, draft: &mut EntityDraft, parts: &PrefabParts);
}

impl<B: Bundle, F: Fn(&PrefabParts) -> B + Send + Sync> BuildReference for F {
    fn register(&self, world: &mut World) -> BundleId {
        world.register_bundle::<B>().id()
    }

    fn insert(&self, world: &mut World, entity: Entity, parts: &PrefabParts) {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.insert(self(parts));
        }
    }

    fn draft(&self, world: &mut World, draft: &mut EntityDraft, parts: &PrefabParts) {
        draft.push_with_effect(world, self(parts));
    }
}

/// Components that name other parts, and so are built for each instance.
#[derive(Clone)]
struct Reference {
    part: usize,
    /// The parts of the prefab that it was written for, which may since have been nested.
    scope: core::ops::Range<usize>,
    build: Arc<dyn BuildReference>,
}

/// Names one entity of a [`Prefab`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PrefabPart(usize);

impl PrefabPart {
    /// The prefab's root.
    pub const ROOT: Self = Self(0);
}

/// The entities of one instance of a [`Prefab`].
#[derive(Debug)]
pub struct PrefabParts<'a> {
    entities: &'a [Entity],
}

impl PrefabParts<'_> {
    /// The entity that `part` became.
    ///
    /// # Panics
    ///
    /// If the prefab has no such part.
    pub fn get(&self, part: PrefabPart) -> Entity {
        *self.entities.get(part.0).expect(FOREIGN_PART)
    }
}

const FOREIGN_PART: &str = "this `PrefabPart` is from another prefab. Use one that this prefab's `add_child` or \
     `add_linked` returned";

impl Prefab {
    /// A prefab of one entity.
    pub fn new(bundle: impl Bundle<Effect: NoBundleEffect> + Clone) -> Self {
        let root = Part {
            bundle: Arc::new(bundle),
            owner: None,
        };
        Self(Arc::new(Template {
            parts: vec![root],
            references: Vec::new(),
        }))
    }

    /// How many entities one instance has.
    pub fn entity_count(&self) -> usize {
        self.0.parts.len()
    }

    /// Adds `child` under the root, and returns the name of its root here.
    pub fn add_child(&mut self, child: Prefab) -> PrefabPart {
        self.add(&child, Tie::Child)
    }

    /// Adds `member`, `LinkedTo` the root, and returns the name of its root here.
    pub fn add_linked(&mut self, member: Prefab) -> PrefabPart {
        self.add(&member, Tie::Linked)
    }

    /// [`Self::add_child`], for a chain of calls.
    #[must_use]
    pub fn with_child(mut self, child: Prefab) -> Self {
        self.add_child(child);
        self
    }

    /// [`Self::add_linked`], for a chain of calls.
    #[must_use]
    pub fn with_linked(mut self, member: Prefab) -> Self {
        self.add_linked(member);
        self
    }

    /// Gives `part` components that name other parts. In each instance they name its own:
    /// `ship.insert_with(PrefabPart::ROOT, move |parts| MainGun(parts.get(gun)))`.
    ///
    /// # Panics
    ///
    /// If the prefab has no such part.
    pub fn insert_with<B: Bundle>(
        &mut self,
        part: PrefabPart,
        build: impl Fn(&PrefabParts) -> B + Send + Sync + 'static,
    ) -> &mut Self {
        let template = Arc::make_mut(&mut self.0);
        assert!(part.0 < template.parts.len(), "{FOREIGN_PART}");
        template.references.push(Reference {
            part: part.0,
            scope: 0..template.parts.len(),
            build: Arc::new(build),
        });
        self
    }

    fn add(&mut self, other: &Prefab, tie: Tie) -> PrefabPart {
        let template = Arc::make_mut(&mut self.0);
        let offset = template.parts.len();
        template.parts.extend(other.0.parts.iter().map(|part| {
            Part {
                bundle: part.bundle.clone(),
                owner: Some(
                    part.owner
                        .map_or((0, tie), |(owner, tie)| (owner + offset, tie)),
                ),
            }
        }));
        template
            .references
            .extend(other.0.references.iter().map(|reference| Reference {
                part: reference.part + offset,
                scope: reference.scope.start + offset..reference.scope.end + offset,
                build: reference.build.clone(),
            }));
        PrefabPart(offset)
    }

    /// Spawns one instance, with `overrides` on its root.
    pub(crate) fn instantiate<B: Bundle>(&self, world: &mut World, overrides: B) -> Entity {
        if self.needs_drafts::<B>(world) {
            return self.spawn_drafted(world, overrides);
        }
        let root = self.stamp(world, 1)[0];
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
        if self.needs_drafts::<B>(world) {
            let spawn = |overrides| self.spawn_drafted(world, overrides);
            return overrides.into_iter().map(spawn).collect();
        }
        let roots = self.stamp(world, overrides.len());
        if has_components::<B>(world) {
            // An observer may have despawned a root, which leaves nothing to override.
            let _ = world.try_insert_batch(roots.iter().copied().zip(overrides));
        }
        roots
    }

    /// Stamping is faster, but adds references and overrides afterwards. Returns whether a hook or
    /// an observer could tell.
    fn needs_drafts<B: Bundle>(&self, world: &mut World) -> bool {
        let Template { parts, references } = &*self.0;
        if references.is_empty() && !has_components::<B>(world) {
            return false;
        }
        let is_observed = |bundle, world: &World| observed::is_observed(world, bundle);
        is_observed(world.register_bundle::<B>().id(), world)
            || observed::are_own_components_observed(world)
            || (parts.iter()).any(|part| is_observed(part.bundle.register(world), world))
            || (references.iter()).any(|each| is_observed(each.build.register(world), world))
    }

    fn spawn_drafted(&self, world: &mut World, overrides: impl Bundle) -> Entity {
        let count = self.entity_count();
        let entities: Vec<_> = world.spawn_batch(core::iter::repeat_n((), count)).collect();
        let mut drafts: Vec<_> = entities.iter().map(|_| EntityDraft::default()).collect();
        draft_instance(self, world, &entities, &mut drafts);
        drafts[0].push_with_effect(world, overrides);
        for ((part, draft), &entity) in self.0.parts.iter().zip(&mut drafts).zip(&entities) {
            let is_gone =
                |(owner, _): (usize, Tie)| !world.entities().contains_spawned(entities[owner]);
            if part.owner.is_some_and(is_gone) {
                // An observer has despawned its owner, which would have taken it along.
                let _ = world.try_despawn(entity);
            }
            draft.insert(world, entity);
        }
        entities[0]
    }

    /// Spawns each part for all instances at once, and returns the roots.
    fn stamp(&self, world: &mut World, instances: usize) -> Vec<Entity> {
        let mut columns: Vec<Vec<Entity>> = Vec::with_capacity(self.0.parts.len());
        for part in &self.0.parts {
            let owners = match part.owner {
                None => Owners::None(instances),
                Some((owner, Tie::Child)) => Owners::Parents(&columns[owner]),
                Some((owner, Tie::Linked)) => Owners::Linked(&columns[owner]),
            };
            columns.push(part.bundle.stamp(world, owners));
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
        part.bundle.draft(world, draft);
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

impl core::fmt::Debug for Prefab {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Prefab")
            .field("parts", &self.0.parts.len())
            .finish_non_exhaustive()
    }
}

impl PhaseWriter {
    /// Spawns an instance of `prefab`. `overrides` adds to or replaces its root's components.
    pub fn instantiate(&mut self, prefab: &Prefab, overrides: impl Bundle) -> Placeholder {
        let prefab = prefab.clone();
        self.record_spawn(move |playback| Some(prefab.instantiate(playback.world, overrides)))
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
            self.queue(move |world: &mut World| drop(prefab.instantiate_batch(world, overrides)));
        }
    }
}
