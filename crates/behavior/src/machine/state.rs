//! What the machine keeps between its runs.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{
    Remains,
    internal::{Driver, FlagWrites, flag_writes},
};

use super::caches::Caches;
use crate::{
    dirty::DirtySet,
    element::{Behaviors, Element, Ending},
    flags::EntityEnabled,
    hierarchy::entities_with,
};

/// How often a round tears down and starts again before it leaves the rest to the next.
pub(super) const PASSES: usize = 16;

pub(super) struct Machine {
    pub caches: Caches,
    /// Entities to check for what must be torn down.
    pub to_tear_down: Vec<Entity>,
    /// Entities to check for what can start.
    pub to_start: Vec<Entity>,
    /// Entities whose bindings are resolved again in the next round.
    pub to_relink: Vec<Entity>,
    /// Initialized entities whose elements could not load, as in a full pause.
    pub postponed: Vec<Entity>,
    /// The count of births, and whether the pause was full, when `postponed` was last tried.
    pub postponed_since: (u64, bool),
    pub setting_up: Vec<Element>,
    /// Errors wait until the states are whole again, since a handler may panic.
    pub errors: Vec<(&'static str, BevyError)>,
    entity_flags: FlagWrites,
    /// Entities whose `EntityEnabled` was written. They are checked in the next pass.
    pub switched: Vec<Entity>,
    pub was_in_editor: bool,
    pub has_worked: bool,
    /// A loop that lasts for many rounds is one fault, and gets one warning.
    pub is_looping: bool,
}

impl Driver for Machine {
    const NAME: &'static str = "a behavior's change of state";

    /// Its lists are half used. The states are not, so looking at them all is enough.
    fn recover(&mut self, world: &mut World) {
        self.caches.release_dying(world);
        invalidate_all(world);
    }
}

impl Machine {
    pub fn new(world: &mut World) -> Self {
        Self {
            caches: Caches::default(),
            to_tear_down: Vec::new(),
            to_start: Vec::new(),
            to_relink: Vec::new(),
            postponed: Vec::new(),
            postponed_since: (0, false),
            setting_up: Vec::new(),
            errors: Vec::new(),
            entity_flags: flag_writes::<EntityEnabled>(world),
            switched: Vec::new(),
            was_in_editor: false,
            has_worked: false,
            is_looping: false,
        }
    }

    /// Moves the dirty entities to both lists. Returns whether any of them has behaviors.
    pub fn gather(&mut self, world: &mut World) -> bool {
        self.caches.refresh(world);
        let mut entities = core::mem::take(&mut world.resource_mut::<DirtySet>().entities);
        entities.retain(|&entity| world.get::<Behaviors>(entity).is_some());
        for &entity in &entities {
            // What is inserted on remains ends before it has loaded, and so gets no callback.
            if world.get::<Remains>(entity).is_some() {
                end_with_entity(world, entity);
            }
        }
        self.to_tear_down.extend(&entities);
        self.to_start.extend(&entities);
        !entities.is_empty()
    }

    /// No observer sees a write to a flag, so this comes before the flags of ancestors are trusted.
    pub fn read_entity_flags(&mut self, world: &mut World) {
        let known = self.switched.len();
        (self.entity_flags)(world, &mut self.switched);
        (self.caches.inherited).forget_switches(world, &self.switched[known..]);
    }
}

pub(super) fn invalidate_all(world: &mut World) {
    let behaviors = world.register_component::<Behaviors>();
    let all: Vec<_> = entities_with(world, behaviors).collect();
    world.resource_mut::<DirtySet>().entities.extend(all);
}

/// Has every element of `entity` destroyed in the next teardown. Returns whether it has any.
pub(super) fn end_with_entity(world: &mut World, entity: Entity) -> bool {
    let Some(mut all) = world.get_mut::<Behaviors>(entity) else {
        return false;
    };
    for status in &mut all.0 {
        status.ending = Some(Ending::WithEntity);
    }
    true
}
