//! Finds the entities that are to enter: those that have an initialize flag, on or off.

use bevy_ecs::prelude::*;

use super::{
    barrier::can_initialize,
    flags::{InitializeEntity, InitializeSubSceneEntity},
};
use crate::{
    pass::Pass,
    pause::is_fully_paused,
    presence::{EnteringPass, Presence},
    storage::{EntityRow, FlagScan, recycle},
};

pub(super) struct Arrivals {
    pub spawned: FlagScan<InitializeEntity>,
    pub loaded: FlagScan<InitializeSubSceneEntity>,
    found: Vec<EntityRow>,
    /// Those that hiding or a full pause keeps out.
    held_back: Vec<Entity>,
    was_fully_paused: bool,
}

impl Arrivals {
    pub fn new(world: &mut World) -> Self {
        Self {
            spawned: FlagScan::new(world),
            loaded: FlagScan::new(world),
            found: Vec::new(),
            held_back: Vec::new(),
            was_fully_paused: false,
        }
    }

    /// Looks for new flags, and at those that were held back if that may have ended.
    pub fn search(&mut self, world: &mut World, any_shown: bool) {
        if !world.contains_resource::<Presence>() {
            return;
        }
        let is_paused = is_fully_paused(world);
        let has_resumed = core::mem::replace(&mut self.was_fully_paused, is_paused) && !is_paused;
        if any_shown || has_resumed {
            let held_back = core::mem::take(&mut self.held_back).into_iter();
            (self.found).extend(held_back.filter_map(|entity| EntityRow::find(world, entity)));
        }
        self.loaded.scan_added(world, &mut self.found);
        self.spawned.scan_added(world, &mut self.found);
    }

    /// Whether the search has found one that can enter now. It is kept for a later pass.
    pub fn any_can_enter(&mut self, world: &World) -> bool {
        let Some(presence) = world.get_resource::<Presence>() else {
            return false;
        };
        let can_enter =
            |at: &EntityRow| !presence.contains(at.entity) && can_initialize(world, at.archetype);
        let any = self.found.iter().any(can_enter);
        // Rows go stale, so they are looked up again as if a pause had ended.
        self.was_fully_paused |= any;
        self.held_back
            .extend(self.found.drain(..).map(|at| at.entity));
        any
    }

    /// Lets in what the search found and what is about to be `initialized`, each entity once.
    pub fn admit(
        &mut self,
        world: &mut World,
        initialized: &[EntityRow],
        pass: &mut Pass<EnteringPass>,
    ) {
        let Some(mut presence) = world.get_resource_mut::<Presence>() else {
            return;
        };
        let mut entered = core::mem::take(&mut *presence);
        pass.reserve(initialized.len().max(self.found.len()));
        for &at in initialized.iter().filter(|at| entered.insert(at.entity)) {
            pass.push(at, ());
        }
        for run in self.found.chunk_by(|a, b| a.archetype == b.archetype) {
            if can_initialize(world, run[0].archetype) {
                (run.iter().filter(|at| entered.insert(at.entity)))
                    .for_each(|&at| pass.push(at, ()));
                continue;
            }
            // Those that died while they waited must not pile up.
            if self.held_back.len() + run.len() > self.held_back.capacity() {
                (self.held_back).retain(|&entity| world.entities().contains_spawned(entity));
                self.held_back.reserve(self.held_back.len() + run.len());
            }
            self.held_back.extend(run.iter().map(|at| at.entity));
        }
        recycle(&mut self.found);
        *world.resource_mut::<Presence>() = entered;
    }
}
