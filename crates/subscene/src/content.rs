//! What a source has been read into: checked, and ready to enter the world.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{InitializeEntity, InitializeSubSceneEntity, internal::EntityDraft};
use bevy_reflect::Reflect;

use crate::{
    error::LoadError,
    level::{Level, Levels, Persistent},
    membership::{InSubScene, Memberships},
};

/// The sections of one subscene. There is always a section 0.
pub(crate) struct Content {
    pub sections: BTreeMap<u32, Section>,
    /// The resources that section 0 brings.
    pub resources: Vec<ResourceClaim>,
}

pub(crate) struct Section {
    pub entities: usize,
    pub spawner: Box<dyn Spawner>,
}

pub(crate) struct ResourceClaim {
    pub type_path: &'static str,
    pub line: Option<usize>,
}

/// Puts one section into the world.
pub(crate) trait Spawner: Send + Sync {
    /// Does what needs the world but changes nothing in it. Returns whether that is finished.
    fn prepare(&mut self, _world: &World) -> Result<bool, LoadError> {
        Ok(true)
    }

    /// The models of its entities, as far as they are known before those enter.
    #[cfg(feature = "bevy_world_serialization")]
    fn models(&self) -> Vec<crate::models::Model> {
        Vec::new()
    }

    fn spawn(self: Box<Self>, world: &mut World, entry: &mut Entry) -> Result<(), LoadError>;
}

/// One section on its way into the world.
pub(crate) struct Entry<'a> {
    pub place: Place,
    /// Filled by section 0, and read by the others.
    pub anchors: &'a mut Anchors,
    pub spawned: Vec<Entity>,
    pub intake: &'a mut dyn Intake,
}

/// Takes the members of a section from its source into the world.
pub(crate) trait Intake {
    /// Empties `draft`. The member may wait for [`Self::flush`].
    fn add(&mut self, world: &mut World, key: u64, entity: Entity, draft: &mut EntityDraft);

    fn flush(&mut self, _world: &mut World) {}

    /// Runs once `members`, with all that they have brought along, are in. Returns those that are
    /// to be taken out again.
    fn finish(&mut self, _world: &mut World, _members: &[Entity]) -> Vec<Entity> {
        Vec::new()
    }

    /// The entities that it has spawned itself.
    fn joiners(&self) -> &[Entity] {
        &[]
    }

    /// Runs if the section has entered. Returns what was remembered of members that it lacks.
    fn commit(self: Box<Self>, _world: &mut World) -> Vec<String> {
        Vec::new()
    }
}

/// Lets each member in at once, as its source describes it.
impl Intake for Place {
    fn add(&mut self, world: &mut World, _: u64, entity: Entity, draft: &mut EntityDraft) {
        self.complete(world, draft);
        draft.insert(world, entity);
    }
}

impl Entry<'_> {
    /// Hands over all components of a reserved entity, after those of its owners. `key` names the
    /// member in its section, and should stay the same when the source is edited.
    pub fn add(&mut self, world: &mut World, key: u64, entity: Entity, draft: &mut EntityDraft) {
        self.intake.add(world, key, entity, draft);
    }

    /// Call it after the last [`Self::add`]. Afterwards the members are in the world, apart from
    /// those that the subscene remembers as gone.
    pub fn flush(&mut self, world: &mut World) {
        self.intake.flush(world);
    }

    /// Spawns the members without their components, so that they can name one another.
    pub fn reserve(&mut self, world: &mut World, entities: usize) -> Vec<Entity> {
        (world.resource_mut::<Memberships>()).expect(self.place.membership, entities);
        let members = core::iter::repeat_n((), entities);
        let members: Vec<_> = world.spawn_batch(members).collect();
        self.spawned.extend(&members);
        members
    }
}

/// Where the entities of a section go.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub membership: InSubScene,
    /// For a subscene that `SubScene::at` has placed.
    pub placer: Option<Placer>,
}

/// Moves a member of the given subscene to where that is placed.
#[derive(Clone, Copy)]
pub(crate) struct Placer {
    pub draft: fn(&mut World, Entity, &mut EntityDraft),
    /// For a topmost member whose components Bevy has inserted.
    #[cfg(feature = "bevy_scene")]
    pub inserted: fn(&mut EntityWorldMut, Entity),
}

impl Place {
    /// Whether topmost members become children of the subscene, which a hook may have despawned.
    pub fn is_under_level(self, world: &World) -> bool {
        world.get::<Level>(self.membership.subscene).is_some()
    }

    /// Adds what makes an entity a member, so that its hooks see that too.
    pub fn complete(self, world: &mut World, draft: &mut EntityDraft) {
        if let Some(placer) = self.placer {
            (placer.draft)(world, self.membership.subscene, draft);
        }
        if draft.get::<InSubScene>().is_none() {
            draft.push(world, self.membership);
        }
        let has_other_flag = draft.adds::<InitializeEntity>(world);
        if has_other_flag {
            draft.push(world, InitializeEntity::DISABLED);
        }
        if has_other_flag || draft.adds::<InitializeSubSceneEntity>(world) {
            draft.push(world, InitializeSubSceneEntity::default());
        }
        if !draft.adds::<ChildOf>(world) {
            if draft.adds::<Persistent>(world) {
                let root = Levels::ensure_root(world);
                draft.push(world, ChildOf(root));
            } else if self.is_under_level(world) {
                draft.push(world, ChildOf(self.membership.subscene));
            }
        }
    }
}

/// The entities of section 0 that other sections name, by their key in the source.
#[derive(Reflect, Clone, Debug, Default)]
#[type_path = "bevy_lifespan"]
pub(crate) struct Anchors(pub BTreeMap<u64, Entity>);

impl Anchors {
    pub fn get(&self, key: u64) -> Entity {
        self.0.get(&key).copied().unwrap_or(Entity::PLACEHOLDER)
    }
}
