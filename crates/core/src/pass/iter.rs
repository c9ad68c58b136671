#![expect(
    unsafe_code,
    reason = "fetching by row is 1.5 times as fast as `Query::iter_many_unique_mut`, which looks \
              up each id, even with everything in the cache"
)]

use core::{ops::Range, sync::atomic::Ordering};

use bevy_ecs::{
    archetype::ArchetypeId,
    change_detection::Tick,
    prelude::*,
    query::{IterQueryData, QueryFilter},
    storage::TableRow,
    world::unsafe_world_cell::UnsafeWorldCell,
};
use fixedbitset::FixedBitSet;

use super::list::Rows;

/// What is needed to fetch a query's items for the rows of a pass.
pub(super) struct Source<'w, 's, DataState, FilterState> {
    pub world: UnsafeWorldCell<'w>,
    pub rows: &'w Rows,
    pub data: &'s DataState,
    pub filter: &'s FilterState,
    /// The archetypes that the query matches.
    pub matched: &'s FixedBitSet,
    pub last_run: Tick,
    pub this_run: Tick,
}

impl<D, F> Clone for Source<'_, '_, D, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D, F> Copy for Source<'_, '_, D, F> {}

/// Iterates over the entities of a pass that match a query.
pub struct PassIter<'w, 's, D: IterQueryData, F: QueryFilter> {
    source: Source<'w, 's, D::State, F::State>,
    data: D::Fetch<'w>,
    filter: F::Fetch<'w>,
    positions: Range<usize>,
    /// The run that holds the next position, and its end.
    run: usize,
    run_end: usize,
    /// The archetype that the fetches are set for, and the entities of its table.
    set_for: Option<(ArchetypeId, &'w [Entity])>,
    /// Whether each entity is taken from its row, and not compared with it. That spares a query
    /// which has no use for the id a wait for memory.
    trusts_rows: bool,
}

// All of it is inlined, so that the iterator can live in registers.
impl<'w, 's, D: IterQueryData, F: QueryFilter> PassIter<'w, 's, D, F> {
    /// # Safety
    ///
    /// `source.world` must grant the access of `D` and `F` to the entities at `positions` for
    /// `'w`, with nothing else writing them, or reading them where `D` writes. The states and
    /// `matched` must be those of `D` and `F` in that world.
    #[inline(always)]
    pub(super) unsafe fn new(
        source: Source<'w, 's, D::State, F::State>,
        positions: Range<usize>,
    ) -> Self {
        let Source {
            world,
            last_run,
            this_run,
            ..
        } = source;
        Self {
            // SAFETY: the caller vouches for the world and the states.
            data: unsafe { D::init_fetch(world, source.data, last_run, this_run) },
            // SAFETY: as above.
            filter: unsafe { F::init_fetch(world, source.filter, last_run, this_run) },
            run: (source.rows.runs).partition_point(|run| run.end as usize <= positions.start),
            run_end: 0,
            set_for: None,
            trusts_rows: Self::IS_DENSE && source.rows.are_in_place.load(Ordering::Relaxed),
            positions,
            source,
        }
    }

    /// The next item, with its position in the pass.
    #[inline(always)]
    pub(crate) fn next_with_position(&mut self) -> Option<(usize, D::Item<'w, 's>)> {
        loop {
            let position = self.positions.next()?;
            if position >= self.run_end && !self.enter_run(position) {
                continue;
            }
            let found = self.locate(position);
            // SAFETY: `locate` has found it there.
            let fetch = |(entity, row)| unsafe { self.fetch(entity, row) };
            if let Some(item) = found.and_then(fetch) {
                return Some((position, item));
            }
        }
    }

    /// The entity at `position` of the current run, and its row in what the fetches are set for.
    #[inline(always)]
    fn locate(&mut self, position: usize) -> Option<(Entity, TableRow)> {
        let row = self.source.rows.table_rows[position];
        if self.trusts_rows {
            return Some((self.entity_at(row)?, row));
        }
        let entity = self.source.rows.entities[position];
        if self.is_at(entity, row) {
            return Some((entity, row));
        }
        Some((entity, self.follow(entity)?))
    }

    #[inline(always)]
    fn entity_at(&self, row: TableRow) -> Option<Entity> {
        self.set_for?.1.get(row.index()).copied()
    }

    /// Whether the fetches can read `entity` at `row`. A query that reads sparse sets depends on
    /// the archetype, which a table does not tell.
    #[inline(always)]
    fn is_at(&self, entity: Entity, row: TableRow) -> bool {
        Self::IS_DENSE && self.entity_at(row) == Some(entity)
    }

    const IS_DENSE: bool = D::IS_DENSE && F::IS_DENSE;

    /// # Safety
    ///
    /// `entity` must be at `row` of what the fetches are set for, and be fetched only once.
    #[inline(always)]
    unsafe fn fetch(&mut self, entity: Entity, row: TableRow) -> Option<D::Item<'w, 's>> {
        let Source { data, filter, .. } = self.source;
        // SAFETY: the caller vouches for the row. A pass lists an entity once, so no items alias.
        unsafe {
            if !F::filter_fetch(filter, &mut self.filter, entity, row) {
                return None;
            }
            D::fetch(data, &mut self.data, entity, row)
        }
    }

    /// Sets the fetches for the run at `position`, or skips the run and returns `false`.
    #[inline(always)]
    fn enter_run(&mut self, position: usize) -> bool {
        let rows = self.source.rows;
        while rows.runs[self.run].end as usize <= position {
            self.run += 1;
        }
        let run = rows.runs[self.run];
        self.run_end = run.end as usize;
        let may_yield = self.set_archetype(run.archetype) || rows.may_move;
        if !may_yield {
            self.positions.start = self.run_end;
        }
        may_yield
    }

    /// Finds `entity` by its id, and sets the fetches for it.
    #[inline(always)]
    fn follow(&mut self, entity: Entity) -> Option<TableRow> {
        if Self::IS_DENSE {
            core::hint::cold_path();
        }
        let location = self.source.world.entities().get_spawned(entity).ok()?;
        self.set_archetype(location.archetype_id)
            .then_some(location.table_row)
    }

    /// Returns whether the query matches the archetype. If not, the fetches stay as they are.
    #[inline(always)]
    fn set_archetype(&mut self, id: ArchetypeId) -> bool {
        let source = self.source;
        if self.set_for.is_some_and(|(current, _)| current == id) {
            return true;
        }
        if !source.matched.contains(id.index()) {
            return false;
        }
        let archetype = &source.world.archetypes()[id];
        // SAFETY: the query matches this archetype, and so, if it is dense, every row of its
        // table. Only the fetches read the table's components.
        unsafe {
            let table = &source.world.storages().tables[archetype.table_id()];
            if Self::IS_DENSE {
                D::set_table(&mut self.data, source.data, table);
                F::set_table(&mut self.filter, source.filter, table);
            } else {
                D::set_archetype(&mut self.data, source.data, archetype, table);
                F::set_archetype(&mut self.filter, source.filter, archetype, table);
            }
            self.set_for = Some((id, table.entities()));
        }
        true
    }
}

impl<'w, 's, D: IterQueryData, F: QueryFilter> Iterator for PassIter<'w, 's, D, F> {
    type Item = D::Item<'w, 's>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.next_with_position().map(|(_, item)| item)
    }

    /// After the first item of a run, the rest need only the test of their row.
    #[inline(always)]
    fn fold<B, Visit: FnMut(B, Self::Item) -> B>(mut self, mut all: B, mut visit: Visit) -> B {
        while let Some(item) = self.next() {
            all = visit(all, item);
            let rest = self.positions.start..self.run_end.min(self.positions.end);
            let rows = self.source.rows;
            if self.trusts_rows {
                self.positions.start = rest.end;
                for &row in &rows.table_rows[rest] {
                    // SAFETY: the entity is the one at that row, and its position is used up.
                    let item = self
                        .entity_at(row)
                        .and_then(|it| unsafe { self.fetch(it, row) });
                    if let Some(item) = item {
                        all = visit(all, item);
                    }
                }
                continue;
            }
            for (&entity, &row) in (rows.entities[rest.clone()].iter()).zip(&rows.table_rows[rest])
            {
                if !self.is_at(entity, row) {
                    break;
                }
                self.positions.start += 1;
                // SAFETY: `is_at` has found it there, and its position is used up.
                if let Some(item) = unsafe { self.fetch(entity, row) } {
                    all = visit(all, item);
                }
            }
        }
        all
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.positions.len()))
    }
}
