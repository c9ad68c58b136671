//! Asks for memory before it is needed. Removing a row touches three arrays for each column, and
//! in a large world would wait for each of them in turn. Nothing here changes a result.

#![expect(
    unsafe_code,
    reason = "a frame that despawns scattered rows takes 10 to 30% less time"
)]

use bevy_ecs::prelude::*;

use super::entity_row::EntityRow;

/// How many entities to ask for at once: their rows fit the nearest caches.
pub(crate) const BLOCK: usize = 64;

/// Looks `entities` up in a loop so short that their waits for memory overlap.
#[inline]
pub(crate) fn locations(world: &World, entities: impl Iterator<Item = Entity>) {
    let spawned = entities.filter_map(|entity| EntityRow::find(world, entity));
    core::hint::black_box(spawned.count());
}

/// Asks for what it takes to remove `entities` from their tables.
pub(crate) fn removals(world: &World, entities: impl Iterator<Item = Entity> + Clone) {
    locations(world, entities.clone());
    let found = entities.filter_map(|entity| EntityRow::find(world, entity));
    if let Some(first) = found.clone().next() {
        gap_fillers(world, first, BLOCK);
    }
    found.for_each(|at| row(world, at));
}

/// Hands out entities to remove, and asks for each one's row a few removals before its turn, so
/// that the waits overlap the work.
pub(crate) struct Lookahead<I> {
    upcoming: I,
    block: Vec<EntityRow>,
    next: usize,
    is_scattered: bool,
}

impl<I: Iterator<Item = EntityRow>> Lookahead<I> {
    const DISTANCE: usize = 4;

    pub fn new(upcoming: I) -> Self {
        Self {
            upcoming,
            block: Vec::with_capacity(BLOCK),
            next: 0,
            is_scattered: false,
        }
    }

    #[inline]
    pub fn next(&mut self, world: &World) -> Option<Entity> {
        if self.next == self.block.len() {
            self.refill(world)?;
        }
        if self.is_scattered
            && let Some(&ahead) = self.block.get(self.next + Self::DISTANCE)
        {
            row(world, ahead);
        }
        self.next += 1;
        Some(self.block[self.next - 1].entity)
    }

    fn refill(&mut self, world: &World) -> Option<()> {
        self.next = 0;
        self.block.clear();
        self.block.extend(self.upcoming.by_ref().take(BLOCK));
        let (&first, last) = self.block.first().zip(self.block.last())?;
        locations(world, self.block.iter().map(|at| at.entity));
        // The processor fetches neighbouring rows by itself.
        self.is_scattered = first.archetype != last.archetype
            || first.row.index().abs_diff(last.row.index()) > 2 * self.block.len();
        if self.is_scattered {
            gap_fillers(world, first, self.block.len());
            (self.block.iter().take(Self::DISTANCE)).for_each(|&at| row(world, at));
        }
        Some(())
    }
}

/// Looks up the last rows of a table, which move into the gaps that removals leave.
fn gap_fillers(world: &World, removed: EntityRow, removals: usize) {
    let last_first = removed.table(world).entities().iter().rev();
    locations(world, last_first.take(removals).copied());
}

#[inline]
fn row(world: &World, at: EntityRow) {
    let (table, row) = (at.table(world), at.row);
    let Some(entity) = table.entities().get(row.index()) else {
        return;
    };
    line(entity);
    // Its row in the archetype is the same, unless the table is shared.
    let in_archetype = world.archetypes()[at.archetype].entities().as_ptr();
    line(in_archetype.wrapping_add(row.index()));
    for column in table.iter_columns() {
        // SAFETY: the row is in the table, as the look-up above has just shown. Nothing is read.
        unsafe {
            line(column.get_data_unchecked(row).as_ptr());
            line(column.get_added_tick_unchecked(row));
            line(column.get_changed_tick_unchecked(row));
        }
    }
}

/// Asks for the memory at `address`, which need not be valid.
#[inline]
pub(crate) fn line<T>(address: *const T) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: the target has SSE, and a prefetch never faults.
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    let _ = address;
}
