use bevy_ecs::prelude::*;

use crate::{
    death::Death,
    pass::{Group, Sealed},
};

/// The entities that have entered and not left. It exists only once a system takes `Entering` or
/// `Leaving`, and is kept beside the entities so that no clone or save can copy it.
#[derive(Resource, Default)]
pub(crate) struct Presence {
    /// By entity index. One that was despawned unnoticed differs from its successor's generation.
    entered: Vec<Option<Entity>>,
    pub has_entering_system: bool,
}

impl Presence {
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.entered.get(entity.index_u32() as usize) == Some(&Some(entity))
    }

    /// Returns whether `entity` is new.
    #[inline]
    pub fn insert(&mut self, entity: Entity) -> bool {
        let index = entity.index_u32() as usize;
        if index >= self.entered.len() {
            self.entered.resize(index + 1, None);
        }
        self.entered[index].replace(entity) != Some(entity)
    }

    #[inline]
    pub fn remove(&mut self, entity: Entity) {
        if let Some(slot) = self.entered.get_mut(entity.index_u32() as usize) {
            slot.take_if(|known| *known == entity);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        self.entered.iter().copied().flatten()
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
