//! Finds direct despawns among Bevy's removals of components, which needs no observer.

use core::marker::PhantomData;

use bevy_ecs::{
    change_detection::Tick, entity::EntityIndexSet, lifecycle::RemovedComponentEntity,
    message::MessageCursor, prelude::*,
};
use bevy_lifespan_core::{DestroyEntity, Remains};
use fixedbitset::FixedBitSet;

use super::event::TraceEventKind;

/// Entities by their index alone, so each must be taken out when it goes.
#[derive(Clone, Default)]
pub(super) struct IndexSet(FixedBitSet);

impl IndexSet {
    #[inline]
    pub fn insert(&mut self, entity: Entity) {
        self.0.grow_and_insert(entity.index_u32() as usize);
    }

    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.0.contains(entity.index_u32() as usize)
    }

    /// Returns whether it was there.
    #[inline]
    pub fn take(&mut self, entity: Entity) -> bool {
        let was_there = self.contains(entity);
        if was_there {
            self.0.remove(entity.index_u32() as usize);
        }
        was_there
    }
}

/// The despawns of entities that had a `T`.
pub(super) struct Removals<T> {
    cursor: MessageCursor<RemovedComponentEntity>,
    /// The entities that the lifecycle is despawning.
    pub expected: IndexSet,
    component: PhantomData<T>,
}

impl<T> Clone for Removals<T> {
    fn clone(&self) -> Self {
        Self {
            cursor: self.cursor.clone(),
            expected: self.expected.clone(),
            component: PhantomData,
        }
    }
}

impl<T: Component> Removals<T> {
    fn new(world: &World) -> Self {
        Self {
            cursor: Self::all(world).map_or_else(Default::default, Messages::get_cursor_current),
            expected: IndexSet::default(),
            component: PhantomData,
        }
    }

    fn all(world: &World) -> Option<&Messages<RemovedComponentEntity>> {
        (world.removed_components()).get(world.component_id::<T>()?)
    }

    fn read_unexpected(&mut self, world: &World) -> Vec<Entity> {
        let Some(all) = Self::all(world) else {
            return Vec::new();
        };
        let removed = self.cursor.read(all).cloned().map(Entity::from);
        // One that lives has only lost the component.
        let is_direct =
            |&e: &Entity| !self.expected.take(e) && !world.entities().contains_spawned(e);
        removed.filter(is_direct).collect()
    }
}

#[derive(Clone)]
pub(super) struct DirectDespawns {
    pub participants: Removals<DestroyEntity>,
    pub remains: Removals<Remains>,
    last_read: Tick,
}

impl DirectDespawns {
    pub fn new(world: &World) -> Self {
        Self {
            participants: Removals::new(world),
            remains: Removals::new(world),
            last_read: world.read_change_tick(),
        }
    }

    /// Those since the last call. Remains have had their clean-up, so anyone may despawn them.
    pub fn read(&mut self, world: &World) -> Vec<(Entity, TraceEventKind)> {
        let since = core::mem::replace(&mut self.last_read, world.read_change_tick());
        let remains = EntityIndexSet::from_iter(self.remains.read_unexpected(world));
        let mut living = self.participants.read_unexpected(world);
        living.retain(|entity| !remains.contains(entity));
        let entities = world.entities();
        let mut transition = None;
        let describe = |entity| {
            let transition = transition.get_or_insert_with(|| transition_ticks(world, since));
            let tick = entities.entity_get_spawn_or_despawn_tick(entity);
            let kind = TraceEventKind::DirectDespawn {
                location: (entities.entity_get_spawned_or_despawned_by(entity))
                    .into_option()
                    .flatten(),
                in_state_transition: (transition.as_ref().zip(tick))
                    .is_some_and(|(ticks, tick)| ticks.contains(&ticks_after(since, tick))),
            };
            (entity, kind)
        };
        let remains = (remains.into_iter()).map(|entity| (entity, TraceEventKind::RemainsRemoved));
        living.into_iter().map(describe).chain(remains).collect()
    }
}

fn ticks_after(since: Tick, tick: Tick) -> u32 {
    tick.get().wrapping_sub(since.get())
}

/// The change ticks, counted from `since`, during which Bevy's `StateTransition` has run.
///
/// The schedule is found by its name, so that this needs neither `bevy_state` nor debug names.
fn transition_ticks(world: &World, since: Tick) -> Option<core::ops::RangeInclusive<u32>> {
    let schedules = world.get_resource::<Schedules>()?;
    let (_, transition) =
        (schedules.iter()).find(|(label, _)| format!("{label:?}") == "StateTransition")?;
    let now = ticks_after(since, world.read_change_tick());
    let runs_of = |schedule: &Schedule| -> Vec<u32> {
        (schedule.systems().into_iter().flatten())
            .map(|(_, system)| ticks_after(since, system.get_last_run()))
            .filter(|&run| run < now)
            .collect()
    };
    let runs = runs_of(transition);
    let (&first, &last) = runs.iter().min().zip(runs.iter().max())?;
    // Its commands are applied after its last system, and before the next schedule's first.
    let others = schedules.iter().flat_map(|(_, other)| runs_of(other));
    Some(first + 1..=others.filter(|&run| run > last).min().unwrap_or(now))
}
