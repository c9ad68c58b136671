//! Finds the rows of a column that were written, for a component of unknown type.

#![expect(
    unsafe_code,
    reason = "Bevy's safe way to a change tick by id is a lookup for each entity, which costs more \
              than the query that it would spare"
)]

use core::cell::UnsafeCell;

use bevy_ecs::{change_detection::Tick, component::ComponentId, prelude::*, storage::TableId};

use crate::storage::chunks::{self, CHUNK};

/// Whether `column` of `table` may have been written after `since`.
pub(super) fn may_be_written(
    world: &World,
    table: TableId,
    column: ComponentId,
    since: Tick,
) -> bool {
    let column = world.storages().tables[table].get_column(column);
    column.is_some_and(|column| {
        (column.get_summary_tick())
            .is_none_or(|summary| summary.get().is_newer_than(since, world.read_change_tick()))
    })
}

/// Appends the entities whose `column` was written after `since`. It stops early, with `false`,
/// once `written` is longer than `limit`.
pub(super) fn written_since(
    world: &mut World,
    (table, column): (TableId, ComponentId),
    since: Tick,
    limit: usize,
    written: &mut Vec<Entity>,
) -> bool {
    if !may_be_written(world, table, column, since) {
        return true;
    }
    let now = world.change_tick().get();
    let age = now.wrapping_sub(since.get());
    // SAFETY: the world is borrowed exclusively, so nothing writes the tick.
    let is_new = |tick: &UnsafeCell<Tick>| now.wrapping_sub(unsafe { *tick.get() }.get()) < age;
    let table = &world.storages().tables[table];
    let ticks = table
        .get_changed_ticks_slice_for(column)
        .unwrap_or_default();
    for (ticks, entities) in ticks.chunks(CHUNK).zip(table.entities().chunks(CHUNK)) {
        if chunks::any(ticks, is_new) {
            written.extend(chunks::matching(ticks, is_new).map(|row| entities[row]));
            if written.len() > limit {
                return false;
            }
        }
    }
    true
}
