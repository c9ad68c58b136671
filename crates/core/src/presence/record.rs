use bevy_ecs::{
    entity::{EntityGeneration, EntityIndex},
    prelude::*,
};

use crate::{
    death::Death,
    pass::{Group, Sealed},
};

/// The entities that have entered and not left. It exists only once a system takes `Entering` or
/// `Leaving`, and is kept beside the entities so that no clone or save can copy it.
#[derive(Resource, Default)]
pub(crate) struct Presence {
    /// By entity index, the [`key`] of the one that is present. An entity that was despawned
    /// unnoticed differs from its successor in that.
    entered: Vec<u32>,
    pub has_entering_system: bool,
}

/// The key of an index at which none is present.
const ABSENT: u32 = 0;

#[inline]
fn key(entity: Entity) -> u32 {
    entity.generation().to_bits().wrapping_add(1)
}

impl Presence {
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.entered.get(entity.index_u32() as usize) == Some(&key(entity))
    }

    /// In a loop so short that its waits for memory overlap.
    pub fn contains_all(&self, entities: impl Iterator<Item = Entity>) -> bool {
        entities.fold(true, |all, entity| all & self.contains(entity))
    }

    /// Returns whether `entity` is new.
    #[inline]
    pub fn insert(&mut self, entity: Entity) -> bool {
        let index = entity.index_u32() as usize;
        if index >= self.entered.len() {
            self.entered.resize(index + 1, ABSENT);
        }
        core::mem::replace(&mut self.entered[index], key(entity)) != key(entity)
    }

    #[inline]
    pub fn remove(&mut self, entity: Entity) {
        if self.contains(entity) {
            self.entered[entity.index_u32() as usize] = ABSENT;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        (0..).zip(&self.entered).filter_map(|(index, key)| {
            let generation = EntityGeneration::from_bits(key.checked_sub(1)?);
            let index = EntityIndex::from_raw_u32(index)?;
            Some(Entity::from_index_and_generation(index, generation))
        })
    }
}

/// The pass that `Leaving` reads: those of the destroy group's pass that have entered.
#[derive(Debug)]
pub struct LeavingPass;

impl Sealed for LeavingPass {}

impl Group for LeavingPass {
    type Detail = Death;

    const NO_PASS: &'static str = "`Leaving` works only while the destroy group runs. Add this \
        system to `DestroySystemGroup`, in an app that has `LifecyclePlugins`";

    fn set_up(world: &mut World) {
        world.init_resource::<Presence>();
    }
}
