//! The loop that counts tables of timers down.

use core::panic::Location;

use bevy_ecs::{
    change_detection::{ContiguousComponentTicksMut, Tick},
    prelude::*,
};
use bevy_tasks::ComputeTaskPool;

use super::countdown::Countdown;
use crate::{
    death::DestroyReason,
    destroy_flag::DestroyEntity,
    enableable::Enableable,
    storage::chunks::{self, CHUNK},
};

/// Fewer timers than this take less time than it does to wake a thread.
const WORTH_THREADS: usize = 1 << 19;

/// The most rows that one task counts.
const TASK_ROWS: usize = 1 << 16;

/// Takes `seconds` off the `rows` timers of `tables`, and marks the rows that have run out.
pub(super) fn tables<'w, T: Countdown>(
    tables: impl Iterator<Item = (ContiguousMut<'w, T>, ContiguousMut<'w, DestroyEntity>)>,
    rows: usize,
    seconds: f32,
) {
    let tables = tables.map(|(timers, flags)| (Column::new(timers), Column::new(flags)));
    let pool = ComputeTaskPool::try_get().filter(|pool| pool.thread_num() > 1);
    let Some(pool) = pool.filter(|_| rows >= WORTH_THREADS) else {
        for (mut timers, mut flags) in tables {
            for stretch in timers.stretches(usize::MAX) {
                stretch.count(seconds, |row| flags.expire(row));
            }
        }
        return;
    };
    let (mut timers, mut flags): (Vec<_>, Vec<_>) = tables.unzip();
    let expired = pool.scope(|scope| {
        for (table, timers) in timers.iter_mut().enumerate() {
            for stretch in timers.stretches(TASK_ROWS) {
                scope.spawn(async move {
                    let mut rows = Vec::new();
                    stretch.count(seconds, |row| rows.push(row));
                    (table, rows)
                });
            }
        }
    });
    for (table, rows) in expired {
        rows.into_iter().for_each(|row| flags[table].expire(row));
    }
}

/// A column whose change ticks we write ourselves, along with the values. That is faster than a
/// pass of their own, and than Bevy's call for each row.
struct Column<'w, T> {
    values: &'w mut [T],
    ticks: ContiguousComponentTicksMut<'w>,
    has_changed: bool,
}

impl<'w, T> Column<'w, T> {
    fn new(column: ContiguousMut<'w, T>) -> Self {
        let (values, ticks) = ContiguousMut::bypass_change_detection_split(column);
        Self {
            values,
            ticks,
            has_changed: false,
        }
    }

    #[inline]
    fn mark_changed(&mut self, row: usize) {
        if core::mem::replace(&mut self.has_changed, true) {
            self.ticks.changed_mut()[row] = self.ticks.this_run();
            (self.ticks.changed_by_mut()).map(|by| by[row] = Location::caller());
        } else {
            // Bevy's way also marks the column, if it has a summary.
            let row = row as u32;
            (self.ticks.reborrow().slice(row..row + 1)).mark_all_as_changed();
        }
    }

    /// Cuts it into stretches of at most `rows`. Each must then be counted.
    fn stretches(&mut self, rows: usize) -> impl Iterator<Item = Stretch<'_, T>> {
        if !self.values.is_empty() {
            self.mark_changed(0);
        }
        (self.ticks.changed_by_mut()).map(|by| by.fill(Location::caller()));
        let now = self.ticks.this_run();
        let parts = (self.values.chunks_mut(rows)).zip(self.ticks.changed_mut().chunks_mut(rows));
        parts
            .enumerate()
            .map(move |(index, (timers, changed))| Stretch {
                first_row: index * rows,
                timers,
                changed,
                now,
            })
    }
}

impl Column<'_, DestroyEntity> {
    #[inline]
    fn expire(&mut self, row: usize) {
        if !self.values[row].is_enabled() {
            self.values[row].mark(DestroyReason::Timer);
            self.mark_changed(row);
        }
    }
}

/// Neighbouring timers of one table.
struct Stretch<'a, T> {
    first_row: usize,
    timers: &'a mut [T],
    changed: &'a mut [Tick],
    now: Tick,
}

impl<T: Countdown> Stretch<'_, T> {
    fn count(self, seconds: f32, expire: impl FnMut(usize)) {
        #[cfg(target_arch = "x86_64")]
        #[expect(
            unsafe_code,
            reason = "a frame of light churn takes 5 to 10% less time"
        )]
        if std::is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2.
            return unsafe { self.count_with_avx2(seconds, expire) };
        }
        self.count_rows(seconds, expire);
    }

    /// The same loop, with the same results, compiled for wider registers.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn count_with_avx2(self, seconds: f32, expire: impl FnMut(usize)) {
        self.count_rows(seconds, expire);
    }

    #[inline(always)]
    fn count_rows(self, seconds: f32, mut expire: impl FnMut(usize)) {
        let (chunks, rest) = self.timers.as_chunks_mut::<CHUNK>();
        let (changed, rest_changed) = self.changed.as_chunks_mut::<CHUNK>();
        let mut first = self.first_row;
        for (timers, changed) in chunks.iter_mut().zip(changed) {
            changed.fill(self.now);
            chunk(timers, seconds, |row| expire(first + row));
            first += CHUNK;
        }
        rest_changed.fill(self.now);
        chunk(rest, seconds, |row| expire(first + row));
    }
}

/// Inlined, so that the loops over a whole chunk have a known length.
#[inline(always)]
fn chunk<T: Countdown>(timers: &mut [T], seconds: f32, expire: impl FnMut(usize)) {
    // Of the times that can be left, only zero borrows into the sign bit. This vectorises better
    // than a comparison.
    let borrows = timers.iter_mut().fold(0, |all, timer| {
        all | count_down(timer, seconds).to_bits().wrapping_sub(1)
    });
    if borrows.cast_signed() < 0 {
        chunks::matching(timers, |timer| timer.remaining() == 0.0).for_each(expire);
    }
}

/// Returns the time that is left: positive, or exactly zero.
#[inline]
pub(super) fn count_down<T: Countdown>(timer: &mut T, seconds: f32) -> f32 {
    let left = timer.remaining() - seconds;
    let left = if left > 0.0 { left } else { 0.0 };
    timer.set_remaining(left);
    left
}
