use core::{cell::RefCell, fmt};
use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{LifecycleWorldExt, Prefab};

use crate::{
    content::{Anchors, Content, Entry, Section, Spawner},
    error::{LoadError, LoadErrorKind},
};

/// Describes a subscene in code. See `SceneSource::code`.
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

type Step = Box<dyn FnOnce(&mut World, &SceneEntities) + Send + Sync>;
type Instance = Box<dyn FnOnce(&mut World) -> Entity + Send + Sync>;

#[derive(Default)]
struct CodeSection {
    slots: u32,
    /// By the slot of their root.
    instances: Vec<(u32, Instance)>,
    /// The entities of the instances, besides their roots.
    parts: usize,
    steps: Vec<Step>,
    anchors: BTreeSet<u32>,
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
        let entity = self.reserve();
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
        let entity = self.reserve();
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
        let (root, prefab) = (self.reserve(), prefab.clone());
        let section = self.sections.entry(self.current).or_default();
        section.parts += prefab.entity_count() - 1;
        let instance = Box::new(move |world: &mut World| world.instantiate(&prefab, overrides));
        section.instances.push((root.slot, instance));
        root
    }

    fn reserve(&mut self) -> SceneEntity {
        let section = self.sections.entry(self.current).or_default();
        section.slots += 1;
        SceneEntity {
            section: self.current,
            slot: section.slots - 1,
        }
    }

    fn push<B: Bundle>(
        &mut self,
        entity: SceneEntity,
        build: impl FnOnce(&SceneEntities) -> B + Send + Sync + 'static,
    ) {
        let steps = &mut self.sections.entry(entity.section).or_default().steps;
        steps.push(Box::new(move |world, ids| {
            // An observer may have despawned it already.
            if let Ok(mut entity) = world.get_entity_mut(ids.get(entity)) {
                entity.insert(build(ids));
            }
        }));
    }

    fn check_reference(&mut self, from: u32, to: SceneEntity) {
        let cause = if self
            .sections
            .get(&to.section)
            .is_none_or(|s| to.slot >= s.slots)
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
            let entities = section.slots as usize + section.parts;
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
        let mut plain = entry
            .reserve(world, self.slots as usize - self.instances.len())
            .into_iter();
        let mut instances = self.instances.into_iter().peekable();
        let mut members = Vec::with_capacity(self.slots as usize);
        for slot in 0..self.slots {
            let root = instances
                .next_if(|&(at, _)| at == slot)
                .map(|(_, spawn)| spawn(world));
            entry.spawned.extend(root);
            members.extend(root.or_else(|| plain.next()));
        }
        let anchors = self
            .anchors
            .iter()
            .map(|&slot| (slot.into(), members[slot as usize]));
        entry.anchors.0.extend(anchors);
        let ids = SceneEntities {
            section: entry.membership.section,
            members: &members,
            anchors: entry.anchors,
            asked: None,
        };
        for step in self.steps {
            step(world, &ids);
        }
        Ok(())
    }
}
