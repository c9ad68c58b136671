//! What a prefab holds, and how one is built.

use core::ops::Range;
use std::sync::Arc;

use bevy_ecs::{
    bundle::{BundleId, NoBundleEffect},
    prelude::*,
};

use super::{
    loaded::{Loaded, LoadedPart},
    stamp::Stamp,
};
use crate::draft::EntityDraft;

/// A template of entities: a root, with children and linked parts.
///
/// A prefab is a value and lives outside the world, so gameplay never sees it. Keep it in a
/// resource or a component; cloning is cheap. Every entity of an instance comes out with
/// `InitializeEntity` enabled, and holds clones of the template's components, so handles to
/// shared resources stay shared. Hooks and observers see each entity once, with its overrides, its
/// references and its owner.
///
/// [`LifecycleWorldExt::instantiate`](crate::LifecycleWorldExt::instantiate) spawns an instance at
/// once, and [`PhaseWriter::instantiate`](crate::PhaseWriter::instantiate) does so when its buffer
/// plays. Overrides apply to the root alone.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component, Clone)]
/// struct Armor(u32);
///
/// let tank = Prefab::new(Armor(10)).with_child(Prefab::new(Name::new("turret")));
///
/// let mut game = Harness::default();
/// let heavy = game.world_mut().instantiate(&tank, Armor(50));
/// assert_eq!(game.world().get::<Armor>(heavy).unwrap().0, 50);
/// assert_eq!(game.step().world().resource::<LifecycleStats>().births, 2);
/// ```
#[derive(Clone)]
pub struct Prefab(pub(super) Arc<Template>);

#[derive(Clone)]
pub(super) struct Template {
    /// What reports call it.
    pub name: &'static str,
    /// Owners come before what they own.
    pub parts: Vec<Part>,
    pub references: Vec<Reference>,
}

#[derive(Clone)]
pub(super) struct Part {
    pub bundle: Arc<dyn Stamp>,
    pub owner: Option<(usize, Tie)>,
    /// What a part from a file has in place of a bundle.
    pub loaded: Option<Loaded>,
}

/// How a part belongs to its owner.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    /// By `ChildOf`.
    Child,
    /// By `LinkedTo`.
    Linked,
}

/// What `Prefab::insert_with` was given.
pub(super) trait BuildReference: Send + Sync {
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
pub(super) struct Reference {
    pub part: usize,
    /// The parts of the prefab that it was written for, which may since have been nested.
    pub scope: Range<usize>,
    pub build: Arc<dyn BuildReference>,
}

/// Names one entity of a [`Prefab`].
///
/// [`Prefab::add_child`] and [`Prefab::add_linked`] return one. It has a meaning only for the
/// prefab that returned it.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct MainGun(Entity);
///
/// let mut ship = Prefab::new(Name::new("ship"));
/// let gun = ship.add_child(Prefab::new(Name::new("gun")));
/// ship.insert_with(PrefabPart::ROOT, move |parts| MainGun(parts.get(gun)));
///
/// let mut game = Harness::default();
/// let flagship = game.world_mut().instantiate(&ship, ());
/// let its_gun = game.world().get::<MainGun>(flagship).unwrap().0;
/// assert_eq!(game.world().get::<ChildOf>(its_gun).unwrap().parent(), flagship);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PrefabPart(pub(super) usize);

impl PrefabPart {
    /// The prefab's root.
    pub const ROOT: Self = Self(0);
}

/// The entities of one instance of a [`Prefab`].
#[derive(Debug)]
pub struct PrefabParts<'a> {
    pub(super) entities: &'a [Entity],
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
        let name = core::any::type_name_of_val(&bundle);
        let root = Part {
            bundle: Arc::new(bundle),
            owner: None,
            loaded: None,
        };
        Self(Arc::new(Template {
            name,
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
        let shift = |scope: &Range<usize>| scope.start + offset..scope.end + offset;
        template.parts.extend(other.0.parts.iter().map(|part| {
            Part {
                bundle: part.bundle.clone(),
                owner: Some(
                    part.owner
                        .map_or((0, tie), |(owner, tie)| (owner + offset, tie)),
                ),
                loaded: part.loaded.as_ref().map(|loaded| Loaded {
                    components: loaded.components.clone(),
                    scope: shift(&loaded.scope),
                }),
            }
        }));
        template
            .references
            .extend(other.0.references.iter().map(|reference| Reference {
                part: reference.part + offset,
                scope: shift(&reference.scope),
                build: reference.build.clone(),
            }));
        PrefabPart(offset)
    }
}

/// A prefab of `parts`, each with its owner's position. The root comes first, and an owner before
/// what it owns. Reports call it `name`.
pub fn loaded_prefab<P: LoadedPart + 'static>(
    name: &'static str,
    parts: Vec<(Option<(usize, Tie)>, P)>,
) -> Prefab {
    let scope = 0..parts.len();
    let part = |(owner, components)| Part {
        bundle: Arc::new(()),
        owner,
        loaded: Some(Loaded {
            components: Arc::<P>::new(components),
            scope: scope.clone(),
        }),
    };
    Prefab(Arc::new(Template {
        name,
        parts: parts.into_iter().map(part).collect(),
        references: Vec::new(),
    }))
}

impl Template {
    pub fn has_loaded_parts(&self) -> bool {
        self.parts.iter().any(|part| part.loaded.is_some())
    }
}

impl core::fmt::Debug for Prefab {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Prefab")
            .field("parts", &self.0.parts.len())
            .finish_non_exhaustive()
    }
}
