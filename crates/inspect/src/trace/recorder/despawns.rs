use bevy_ecs::{
    change_detection::Tick, lifecycle::RemovedComponentEntity, message::MessageCursor, prelude::*,
};
use bevy_lifespan_core::DestroyEntity;
use fixedbitset::FixedBitSet;

use super::take_bit;
use crate::trace::TraceEventKind;

/// Finds direct despawns among Bevy's removals of [`DestroyEntity`], which needs no observer.
#[derive(Clone)]
pub(super) struct Despawns {
    cursor: MessageCursor<RemovedComponentEntity>,
    /// The indices of the entities that the lifecycle is despawning.
    expected: FixedBitSet,
    last_read: Tick,
}

fn removals(world: &World) -> Option<&Messages<RemovedComponentEntity>> {
    (world.removed_components()).get(world.component_id::<DestroyEntity>()?)
}

impl Despawns {
    pub fn new(world: &World) -> Self {
        Self {
            cursor: removals(world).map_or_else(Default::default, Messages::get_cursor_current),
            expected: FixedBitSet::new(),
            last_read: world.read_change_tick(),
        }
    }

    #[inline]
    pub fn expect(&mut self, entity: Entity) {
        self.expected.grow_and_insert(entity.index_u32() as usize);
    }

    /// The direct despawns since the last call.
    pub fn read(&mut self, world: &World) -> Vec<(Entity, TraceEventKind)> {
        let since = core::mem::replace(&mut self.last_read, world.read_change_tick());
        let Some(removals) = removals(world) else {
            return Vec::new();
        };
        let entities = world.entities();
        let mut transition = None;
        let removed = self.cursor.read(removals).cloned().map(Entity::from);
        // One that lives has only lost the component.
        let direct =
            removed.filter(|&e| !take_bit(&mut self.expected, e) && !entities.contains_spawned(e));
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
        direct.map(describe).collect()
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
