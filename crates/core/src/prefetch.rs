//! Asks for memory before it is needed. Removing a row touches three arrays for each column, and
//! in a large world would wait for each of them in turn. Nothing here changes a result.

#![expect(
    unsafe_code,
    reason = "a frame that despawns scattered rows takes 10 to 30% less time"
)]

use bevy_ecs::prelude::*;

/// How many entities to ask for at once: their rows fit the nearest caches.
pub(crate) const BLOCK: usize = 64;

/// Looks `entities` up in a loop so short that their waits for memory overlap.
#[inline]
pub(crate) fn locations(world: &World, entities: impl Iterator<Item = Entity>) {
    let spawned = entities.filter(|&entity| world.entities().contains_spawned(entity));
    core::hint::black_box(spawned.count());
}

/// Asks for what it takes to remove `entities` from their tables.
pub(crate) fn removals(world: &World, entities: impl Iterator<Item = Entity> + Clone) {
    locations(world, entities.clone());
    let first = entities.clone().next();
    if let Some(Ok(first)) = first.map(|entity| world.entities().get_spawned(entity)) {
        // A table's last rows fill the gaps.
        let table = world.storages().tables[first.table_id].entities();
        locations(
            world,
            table
                .iter()
                .rev()
                .zip(entities.clone())
                .map(|(&last, _)| last),
        );
    }
    entities.for_each(|entity| row(world, entity));
}

#[inline]
fn row(world: &World, entity: Entity) {
    let Ok(location) = world.entities().get_spawned(entity) else {
        return;
    };
    let (table, row) = (
        &world.storages().tables[location.table_id],
        location.table_row,
    );
    line(&world.archetypes()[location.archetype_id].entities()[location.archetype_row.index()]);
    line(&table.entities()[row.index()]);
    for column in table.iter_columns() {
        // SAFETY: the row is in the table, as the index above has just shown. Nothing is read.
        unsafe {
            line(column.get_data_unchecked(row).as_ptr());
            line(column.get_added_tick_unchecked(row));
            line(column.get_changed_tick_unchecked(row));
        }
    }
}

#[inline]
fn line<T>(address: *const T) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: the target has SSE, and a prefetch never faults.
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    let _ = address;
}
