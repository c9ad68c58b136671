use core::{cell::RefCell, fmt, ops::Range};
use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{
    Prefab,
    internal::{EntityDraft, draft_instance},
};

use super::drafts::SectionDrafts;
use crate::{
    content::{Anchors, Content, Entry, Section, Spawner},
    error::{LoadError, LoadErrorKind},
};

/// Describes a subscene in code. See `SceneSource::code`.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// let lamp = Prefab::new(Name::new("lamp"));
/// let street = SceneSource::code(move |scene: &mut SceneBuilder| {
///     let road = scene.spawn(Name::new("road"));
///     let lamp = scene.instantiate(&lamp, Name::new("broken lamp"));
///     scene.insert_with(lamp, move |ids| ChildOf(ids.get(road)));
///     Ok(())
/// });
/// game.world_mut().swap_level(street);
/// assert_eq!(game.step().world().resource::<LifecycleStats>().births, 1);
/// ```
pub struct SceneBuilder {
    sections: BTreeMap<u32, CodeSection>,
    current: u32,
    anchors: BTreeSet<u32>,
    error: Option<LoadError>,
}

impl fmt::Debug for SceneBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SceneBuilder")
            .field("section", &self.current)
            .finish_non_exhaustive()
    }
}

/// Names an entity that a [`SceneBuilder`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SceneEntity {
    section: u32,
    slot: u32,
}

/// Gives the real entity for a [`SceneEntity`] of the same section or of section 0.
#[derive(Debug)]
pub struct SceneEntities<'a> {
    section: u32,
    members: &'a [Entity],
    anchors: &'a Anchors,
    /// Set while the closure is only being checked.
    asked: Option<RefCell<Vec<SceneEntity>>>,
}

impl SceneEntities<'_> {
    /// The entity that `entity` became. One from any other section fails the load.
    pub fn get(&self, entity: SceneEntity) -> Entity {
        if let Some(asked) = &self.asked {
            asked.borrow_mut().push(entity);
        }
        if entity.section != self.section {
            return self.anchors.get(entity.slot.into());
        }
        self.members
            .get(entity.slot as usize)
            .copied()
            .unwrap_or(Entity::PLACEHOLDER)
    }
}

/// Describes the entity in one slot. An instance also gets the ids and the drafts of its parts.
type Describe = dyn FnOnce(&mut World, &SceneEntities, &[Entity], &mut [EntityDraft]) + Send + Sync;

#[derive(Default)]
struct CodeSection {
    /// For each slot, where its entities are among all of the section. An instance has several.
    slots: Vec<Range<usize>>,
    steps: Vec<(u32, Box<Describe>)>,
    anchors: BTreeSet<u32>,
}

impl CodeSection {
    fn entities(&self) -> usize {
        self.slots.last().map_or(0, |last| last.end)
    }
}

impl SceneBuilder {
    pub(super) fn new() -> Self {
        Self {
            sections: BTreeMap::from([(0, CodeSection::default())]),
            current: 0,
            anchors: BTreeSet::new(),
            error: None,
        }
    }

    /// Puts what is spawned from here on into `section`. At first that is section 0.
    pub fn section(&mut self, section: u32) -> &mut Self {
        self.current = section;
        self.sections.entry(section).or_default();
        self
    }

    /// Adds an entity.
    pub fn spawn(&mut self, bundle: impl Bundle) -> SceneEntity {
        let entity = self.reserve(1);
        self.push(entity, |_| bundle);
        entity
    }

    /// Adds an entity whose components name others:
    /// `scene.spawn_with(move |ids| (Door, ChildOf(ids.get(house))))`.
    ///
    /// `build` is also called once beforehand, to check what it names.
    pub fn spawn_with<B: Bundle>(
        &mut self,
        build: impl Fn(&SceneEntities) -> B + Send + Sync + 'static,
    ) -> SceneEntity {
        let entity = self.reserve(1);
        self.insert_with(entity, build);
        entity
    }

    /// Gives `entity` components that name others, later ones too. See [`Self::spawn_with`].
    pub fn insert_with<B: Bundle>(
        &mut self,
        entity: SceneEntity,
        build: impl Fn(&SceneEntities) -> B + Send + Sync + 'static,
    ) {
        let check = SceneEntities {
            section: entity.section,
            members: &[],
            anchors: &Anchors::default(),
            asked: Some(RefCell::default()),
        };
        drop(build(&check));
        for named in check
            .asked
            .unwrap_or_default()
            .into_inner()
            .into_iter()
            .chain([entity])
        {
            self.check_reference(entity.section, named);
        }
        self.push(entity, build);
    }

    /// Adds an instance of `prefab`, and returns its root. `overrides` adds to or replaces the
    /// root's components.
    pub fn instantiate(&mut self, prefab: &Prefab, overrides: impl Bundle) -> SceneEntity {
        let (root, prefab) = (self.reserve(prefab.entity_count()), prefab.clone());
        let describe: Box<Describe> = Box::new(move |world, _, entities, drafts| {
            draft_instance(&prefab, world, entities, drafts);
            drafts[0].push_with_effect(world, overrides);
        });
        self.add_step(root, describe);
        root
    }

    fn reserve(&mut self, entities: usize) -> SceneEntity {
        let section = self.sections.entry(self.current).or_default();
        let (slot, start) = (section.slots.len() as u32, section.entities());
        section.slots.push(start..start + entities);
        SceneEntity {
            section: self.current,
            slot,
        }
    }

    fn push<B: Bundle>(
        &mut self,
        entity: SceneEntity,
        build: impl FnOnce(&SceneEntities) -> B + Send + Sync + 'static,
    ) {
        let describe: Box<Describe> = Box::new(move |world, ids, _, drafts| {
            drafts[0].push_with_effect(world, build(ids));
        });
        self.add_step(entity, describe);
    }

    fn add_step(&mut self, entity: SceneEntity, describe: Box<Describe>) {
        let section = self.sections.entry(entity.section).or_default();
        section.steps.push((entity.slot, describe));
    }

    fn check_reference(&mut self, from: u32, to: SceneEntity) {
        let cause = if self
            .sections
            .get(&to.section)
            .is_none_or(|s| to.slot as usize >= s.slots.len())
        {
            "a `SceneEntity` is from another subscene's builder".to_owned()
        } else if to.section == from {
            return;
        } else if to.section == 0 {
            self.anchors.insert(to.slot);
            return;
        } else {
            format!(
                "an entity of section {from} names one of section {}. It may name only its own \
                 section and section 0",
                to.section
            )
        };
        self.error
            .get_or_insert(LoadError::new(LoadErrorKind::BadReference, cause));
    }

    pub(super) fn finish(mut self) -> Result<Content, LoadError> {
        if let Some(error) = self.error {
            return Err(error);
        }
        self.sections.entry(0).or_default().anchors = self.anchors;
        let sections = self.sections.into_iter().map(|(index, section)| {
            let entities = section.entities();
            let spawner = Box::new(section);
            (index, Section { entities, spawner })
        });
        Ok(Content {
            sections: sections.collect(),
            resources: Vec::new(),
        })
    }
}

impl Spawner for CodeSection {
    fn spawn(self: Box<Self>, world: &mut World, entry: &mut Entry) -> Result<(), LoadError> {
        let entities = entry.reserve(world, self.entities());
        let members: Vec<_> = self.slots.iter().map(|at| entities[at.start]).collect();
        let anchor = |&slot: &u32| (slot.into(), members[slot as usize]);
        entry.anchors.0.extend(self.anchors.iter().map(anchor));
        let ids = SceneEntities {
            section: entry.place.membership.section,
            members: &members,
            anchors: entry.anchors,
            asked: None,
        };
        let mut drafts = SectionDrafts::new(&entities);
        for (slot, describe) in self.steps {
            drafts.edit(self.slots[slot as usize].clone(), |entities, drafts| {
                describe(world, &ids, entities, drafts);
            });
        }
        let parts = |(slot, at): (u64, &Range<usize>)| (slot << 32..).take(at.len());
        let keys: Vec<_> = (0..).zip(&self.slots).flat_map(parts).collect();
        drafts.insert(world, entry, &keys);
        Ok(())
    }
}
