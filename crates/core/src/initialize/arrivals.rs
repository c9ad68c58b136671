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
    stats::LifecycleStats,
    storage::{EntityRow, FlagScan, recycle},
};

pub(super) struct Arrivals {
    pub spawned: FlagScan<InitializeEntity>,
    pub loaded: FlagScan<InitializeSubSceneEntity>,
    found: Vec<EntityRow>,
    /// Those that hiding or a full pause keeps out.
    held_back: Vec<Entity>,
    was_fully_paused: bool,
    /// How many flags had been added or renewed in all, when the last search ended.
    flags_added: Option<u64>,
}

impl Arrivals {
    pub fn new(world: &mut World) -> Self {
        Self {
            spawned: FlagScan::new(world),
            loaded: FlagScan::new(world),
            found: Vec::new(),
            held_back: Vec::new(),
            was_fully_paused: false,
            flags_added: None,
        }
    }

    /// Looks again at those that were held back, if that may have ended.
    pub fn retry_held_back(&mut self, world: &World, any_shown: bool) {
        let is_paused = is_fully_paused(world);
        let has_resumed = core::mem::replace(&mut self.was_fully_paused, is_paused) && !is_paused;
        if any_shown || has_resumed {
            let held_back = core::mem::take(&mut self.held_back).into_iter();
            (self.found).extend(held_back.filter_map(|entity| EntityRow::find(world, entity)));
        }
    }

    /// Whether any entity could enter now. It is kept for a later pass.
    pub fn any_can_enter(&mut self, world: &mut World) -> bool {
        if !world.contains_resource::<Presence>() {
            return false;
        }
        self.search(world, None);
        let presence = world.resource::<Presence>();
        let can_enter =
            |at: &EntityRow| !presence.contains(at.entity) && can_initialize(world, at.archetype);
        let any = self.found.iter().any(can_enter);
        // Rows go stale, so they are looked up again as if a pause had ended.
        self.was_fully_paused |= any;
        (self.held_back).extend(self.found.drain(..).map(|at| at.entity));
        any
    }

    /// Lets in those of `rows` that have not entered, and returns how many that were.
    pub fn admit_only(
        &mut self,
        world: &mut World,
        rows: &[EntityRow],
        pass: &mut Pass<EnteringPass>,
    ) -> usize {
        let Some(mut presence) = world.get_resource_mut::<Presence>() else {
            return 0;
        };
        let presence = &mut *presence;
        let before = pass.entities().len();
        for new in rows.split(|at| !presence.insert(at.entity)) {
            pass.extend(new, ());
        }
        pass.entities().len() - before
    }

    /// Lets in what is about to be `initialized`, and then all others that can enter.
    pub fn admit_all(
        &mut self,
        world: &mut World,
        initialized: &[EntityRow],
        pass: &mut Pass<EnteringPass>,
    ) {
        if !world.contains_resource::<Presence>() {
            return;
        }
        let admitted = self.admit_only(world, initialized, pass);
        let are_all_new = self.held_back.is_empty() && self.found.is_empty();
        self.search(world, are_all_new.then_some(admitted as u64));

        let mut found = core::mem::take(&mut self.found);
        for run in found.chunk_by(|a, b| a.archetype == b.archetype) {
            if can_initialize(world, run[0].archetype) {
                self.admit_only(world, run, pass);
                continue;
            }
            // Those that died while they waited must not pile up.
            if self.held_back.len() + run.len() > self.held_back.capacity() {
                (self.held_back).retain(|&entity| world.entities().contains_spawned(entity));
                self.held_back.reserve(self.held_back.len() + run.len());
            }
            self.held_back.extend(run.iter().map(|at| at.entity));
        }
        recycle(&mut found);
        self.found = found;
    }

    /// Finds the entities that have gained a flag. If as many are `known` as flags were added, there
    /// is no other, and no table is read.
    fn search(&mut self, world: &mut World, known: Option<u64>) {
        let reuses = world.get_resource::<LifecycleStats>().map(|s| s.reuses);
        let added = self.spawned.ever_added(world) + self.loaded.ever_added(world);
        let added = added + reuses.unwrap_or(0);
        let expected = self.flags_added.replace(added).zip(known);
        if expected.is_some_and(|(before, known)| before + known == added) {
            self.loaded.skip_writes_so_far(world);
            self.spawned.skip_writes_so_far(world);
        } else {
            self.loaded.scan_added(world, &mut self.found);
            self.spawned.scan_added(world, &mut self.found);
        }
    }
}
