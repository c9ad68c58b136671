use bevy_ecs::{change_detection::Tick, prelude::*};

use crate::{
    enableable::Enableable,
    hidden,
    rows::{self, CHUNK},
};

/// Rows of untouched tables that one audit reads.
const AUDIT_ROWS: usize = 4096;

/// Finds the entities whose `T` is enabled, reading only the tables written since last time.
///
/// A caller that leaves a flag enabled and wants to see it again calls [`Self::rewind`].
pub(crate) struct FlagScan<T: Enableable> {
    query: QueryState<(Entity, Ref<'static, T>)>,
    /// `None` reads every table.
    last_scan: Option<Tick>,
    audit_from: usize,
    audit_due: bool,
}

impl<T: Enableable> FlagScan<T> {
    pub fn new(world: &mut World) -> Self {
        Self {
            query: hidden::including_hidden(world, QueryState::new),
            last_scan: None,
            audit_from: 0,
            audit_due: false,
        }
    }

    /// Has the next scan read every table.
    pub fn rewind(&mut self) {
        self.last_scan = None;
    }

    /// Has the next scan also read a few untouched rows, a different stretch each time.
    ///
    /// `MutUntyped::as_mut` and `bypass_change_detection` leave a table looking untouched. The
    /// audit makes such a flag late instead of lost.
    pub fn audit(&mut self) {
        self.audit_due = true;
    }

    /// Appends the flagged entities, hidden ones too, in table and row order.
    pub fn scan(&mut self, world: &mut World, flagged: &mut Vec<Entity>) {
        let last_scan = self.last_scan;
        self.skip_writes_so_far(world);
        let audit_rows = if core::mem::take(&mut self.audit_due) {
            AUDIT_ROWS
        } else {
            0
        };
        let audited = self.audit_from..self.audit_from + audit_rows;
        let mut rows_before = 0;
        for (entities, flags, is_touched) in tables(&mut self.query, world, last_scan) {
            let in_table = |row: usize| row.saturating_sub(rows_before).min(flags.len());
            if is_touched || any_enabled(&flags[in_table(audited.start)..in_table(audited.end)]) {
                collect_enabled(entities, flags, flagged);
            }
            rows_before += flags.len();
        }
        self.audit_from = if audited.end < rows_before {
            audited.end
        } else {
            0
        };
    }

    /// Runs `write`, which enables no flag, without making the next scan read its tables.
    pub fn unnoticed(&mut self, world: &mut World, write: impl FnOnce(&mut World)) {
        let last_scan = self.last_scan;
        let others_wrote = tables(&mut self.query, world, last_scan).any(|(.., touched)| touched);
        write(world);
        if !others_wrote {
            self.skip_writes_so_far(world);
        }
    }

    /// Ends the current tick, or a write later in it would look as old as the scan.
    fn skip_writes_so_far(&mut self, world: &mut World) {
        self.last_scan = Some(world.increment_change_tick());
    }
}

/// Each table's entities and flags, and whether a flag was written after `since`.
fn tables<'a, T: Enableable>(
    query: &'a mut QueryState<(Entity, Ref<'static, T>)>,
    world: &'a World,
    since: Option<Tick>,
) -> impl Iterator<Item = (&'a [Entity], &'a [T], bool)> {
    let now = world.read_change_tick();
    let column = world.component_id::<T>();
    let tables = (query.query(world).contiguous_iter_inner())
        .expect("flags are table components, and the query has no default filters");
    tables.map(move |(entities, flags)| {
        let summary = entities.first().and_then(|&entity| {
            let table = world.entities().get_spawned(entity).ok()?.table_id;
            world
                .storages()
                .tables
                .get(table)?
                .get_summary_tick(column?)
        });
        let is_touched = (summary.zip(since))
            .is_none_or(|(summary, since)| summary.get().is_newer_than(since, now));
        (entities, flags.into_inner(), is_touched)
    })
}

#[inline]
fn any_enabled<T: Enableable>(flags: &[T]) -> bool {
    // `any` would stop early, and so not vectorise.
    flags
        .iter()
        .fold(false, |any, flag| any | flag.is_enabled())
}

fn collect_enabled<T: Enableable>(entities: &[Entity], flags: &[T], flagged: &mut Vec<Entity>) {
    let (chunks, rest) = flags.as_chunks::<CHUNK>();
    let (entity_chunks, last_entities) = entities.as_chunks::<CHUNK>();
    for (flags, entities) in chunks.iter().zip(entity_chunks) {
        if any_enabled(flags) {
            flagged.extend(rows::matching(flags, T::is_enabled).map(|row| entities[row]));
        }
    }
    flagged.extend(rows::matching(rest, T::is_enabled).map(|row| last_entities[row]));
}
