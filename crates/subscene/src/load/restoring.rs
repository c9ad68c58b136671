//! What a restore asks of the loader.

use bevy_ecs::prelude::*;

use super::{Loader, fetch::HeldAssets};
use crate::{format::SubSceneMemory, membership::Memberships, subscene::SubScene};

impl Loader {
    /// Unloads `subscene` and keeps it from loading. Returns whether it is empty.
    pub fn claim(&mut self, world: &mut World, subscene: Entity) -> bool {
        self.busy.insert(subscene);
        self.on_record(world, subscene, |loader, world, entity, record| {
            record.is_claimed = true;
            loader.step(world, entity, record);
        });
        self.records
            .get(&subscene)
            .is_none_or(|record| !record.memory.emptying)
    }

    /// Lets a claimed subscene follow its own flags again.
    pub fn end_claim(&mut self, subscene: Entity) {
        if let Some(record) = self.records.get_mut(&subscene) {
            record.is_claimed = false;
            self.busy.insert(subscene);
        }
    }

    /// Takes a restored subscene up where the save left it.
    pub fn resume(&mut self, world: &mut World, subscene: Entity, memory: SubSceneMemory) {
        self.busy.insert(subscene);
        self.on_record(world, subscene, |_, world, entity, record| {
            if !memory.ready {
                record
                    .awaited
                    .add(world, Memberships::all_members(world, entity));
            }
            // The restored members do not wait for these, so a failure is the server's to report.
            if let Some(scene) = world.get::<SubScene>(entity).filter(|_| memory.loaded) {
                record.assets = HeldAssets::start(world, &scene.preload).unwrap_or_default();
            }
            record.memory = memory;
            record.is_claimed = false;
            record.error = None;
        });
    }
}
