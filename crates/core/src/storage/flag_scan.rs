//! Finds the enabled flags of a type, in the tables that were written.

use bevy_ecs::{archetype::Archetype, change_detection::Tick, prelude::*};

use super::{
    chunks,
    entity_row::{self, EntityRow},
    hidden,
};
use crate::enableable::Enableable;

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
    skips_hidden: bool,
}

impl<T: Enableable> FlagScan<T> {
    pub fn new(world: &mut World) -> Self {
        Self {
            query: hidden::including_hidden(world, QueryState::new),
            last_scan: None,
            audit_from: 0,
            audit_due: false,
            skips_hidden: false,
        }
    }

    /// One that passes over the tables in which all are hidden, whose flags may stay enabled for
    /// long. The caller rewinds it when an entity is shown.
    pub fn skipping_hidden(world: &mut World) -> Self {
        Self {
            skips_hidden: true,
            ..Self::new(world)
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
    pub fn scan(&mut self, world: &mut World, flagged: &mut Vec<EntityRow>) {
        let last_scan = self.last_scan;
        self.skip_writes_so_far(world);
        let audit_rows = if core::mem::take(&mut self.audit_due) {
            AUDIT_ROWS
        } else {
            0
        };
        let audited = self.audit_from..self.audit_from + audit_rows;
        let mut rows_before = 0;
        for table in tables(&mut self.query, world, last_scan) {
            if self.skips_hidden && table.is_all_hidden(world) {
                continue;
            }
            let flags = table.flags;
            let in_table = |row: usize| row.saturating_sub(rows_before).min(flags.len());
            let audited = in_table(audited.start)..in_table(audited.end);
            if table.is_touched || chunks::any(&flags[audited], T::is_enabled) {
                table.collect(world, flags, T::is_enabled, flagged);
            }
            rows_before += flags.len();
        }
        self.audit_from = if audited.end < rows_before {
            audited.end
        } else {
            0
        };
    }

    /// Appends the entities that have gained a `T` since the last scan, whatever its value.
    pub fn scan_added(&mut self, world: &mut World, added: &mut Vec<EntityRow>) {
        let last_scan = self.last_scan;
        self.skip_writes_so_far(world);
        let now = world.change_tick().get();
        // Simpler than `is_newer_than`, so that it vectorises.
        let oldest = last_scan.map_or(u32::MAX, |last| now.wrapping_sub(last.get()));
        let is_new = |tick: &Tick| now.wrapping_sub(tick.get()) < oldest;
        for table in tables(&mut self.query, world, last_scan).filter(|table| table.is_touched) {
            table.collect(world, table.added, is_new, added);
        }
    }

    /// How many entities have gained a `T` so far: those that have one, and those that lost it.
    pub fn ever_added(&mut self, world: &World) -> u64 {
        let present = tables(&mut self.query, world, None).map(|table| table.entities.len());
        let removals =
            (world.component_id::<T>()).and_then(|id| world.removed_components().get(id));
        let removed = removals.map_or(0, |all| all.oldest_message_count() + all.len());
        (present.sum::<usize>() + removed) as u64
    }

    /// Whether it has scanned, and no flag was written since.
    pub fn is_up_to_date(&mut self, world: &World) -> bool {
        self.last_scan.is_some()
            && tables(&mut self.query, world, self.last_scan).all(|table| !table.is_touched)
    }

    /// Has the next scan pass over what was written until now.
    pub fn skip_writes_so_far(&mut self, world: &mut World) {
        // This ends the tick, or a write later in it would look as old as the scan.
        self.last_scan = Some(world.increment_change_tick());
    }
}

/// The flags of one table.
struct FlagTable<'a, T> {
    entities: &'a [Entity],
    flags: &'a [T],
    added: &'a [Tick],
    /// The archetype of its first row.
    archetype: &'a Archetype,
    /// Whether a flag was written since the last scan.
    is_touched: bool,
}

/// The tables that have flags, and are not empty.
fn tables<'a, T: Enableable>(
    query: &'a mut QueryState<(Entity, Ref<'static, T>)>,
    world: &'a World,
    since: Option<Tick>,
) -> impl Iterator<Item = FlagTable<'a, T>> {
    let now = world.read_change_tick();
    let column = world.component_id::<T>();
    let tables = (query.query(world).contiguous_iter_inner())
        .expect("flags are table components, and the query has no default filters");
    tables.filter_map(move |(entities, flags)| {
        let first = EntityRow::find(world, *entities.first()?)?;
        let summary = column.and_then(|column| first.table(world).get_summary_tick(column));
        Some(FlagTable {
            entities,
            added: flags.added_ticks_slice(),
            flags: flags.into_inner(),
            archetype: &world.archetypes()[first.archetype],
            is_touched: (summary.zip(since))
                .is_none_or(|(summary, since)| summary.get().is_newer_than(since, now)),
        })
    })
}

impl<T> FlagTable<'_, T> {
    fn is_all_hidden(&self, world: &World) -> bool {
        let table = &world.storages().tables[self.archetype.table_id()];
        entity_row::fills(self.archetype, table) && hidden::is_hidden(world, self.archetype)
    }

    /// Appends the rows at which `test` holds for `column`, which is one of this table's.
    fn collect<V>(
        &self,
        world: &World,
        column: &[V],
        test: impl Fn(&V) -> bool,
        found: &mut Vec<EntityRow>,
    ) {
        let table = &world.storages().tables[self.archetype.table_id()];
        if entity_row::fills(self.archetype, table) {
            let (archetype, start) = (self.archetype.id(), found.len());
            chunks::each_matching(column, test, |row| {
                found.push(EntityRow {
                    entity: Entity::PLACEHOLDER,
                    archetype,
                    row: entity_row::table_row(row),
                });
            });
            // In a loop of its own, so that the waits for memory overlap.
            for at in &mut found[start..] {
                at.entity = self.entities[at.row.index()];
            }
        } else {
            let find = |row: usize| EntityRow::find(world, self.entities[row]);
            chunks::each_matching(column, test, |row| found.extend(find(row)));
        }
    }
}
