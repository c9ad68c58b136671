#![expect(
    unsafe_code,
    reason = "fetching by row is 1.5 times as fast as `Query::iter_many_unique_mut`, which looks \
              up each id, even with everything in the cache"
)]

use core::ops::Range;

use bevy_ecs::{
    archetype::{ArchetypeEntity, ArchetypeId},
    change_detection::Tick,
    prelude::*,
    query::{IterQueryData, QueryFilter},
    storage::TableRow,
    world::unsafe_world_cell::UnsafeWorldCell,
};
use fixedbitset::FixedBitSet;

use super::Rows;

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
    /// The run that holds the next position, and where the fetches stop being set for it.
    run: usize,
    run_end: usize,
    run_matches: bool,
    run_entities: &'w [ArchetypeEntity],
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
            run_matches: false,
            run_entities: &[],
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
            let rows = self.source.rows;
            let entity = rows.entities[position];
            let row = match self
                .run_entities
                .get(rows.archetype_rows[position] as usize)
            {
                Some(found) if found.id() == entity => {
                    self.run_matches.then_some(found.table_row())
                }
                _ => self.follow(entity),
            };
            let Some(row) = row else { continue };
            let Source { data, filter, .. } = self.source;
            // SAFETY: both fetches are set for the matched archetype that holds `entity` at
            // `row`. A pass lists an entity once, so no two items alias.
            let item = unsafe {
                F::filter_fetch(filter, &mut self.filter, entity, row)
                    .then(|| D::fetch(data, &mut self.data, entity, row))
            };
            if let Some(item) = item.flatten() {
                return Some((position, item));
            }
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
        self.run_entities = self.source.world.archetypes()[run.archetype].entities();
        self.run_matches = self.set_archetype(run.archetype);
        let may_yield = self.run_matches || rows.may_move;
        if !may_yield {
            self.positions.start = self.run_end;
        }
        may_yield
    }

    /// Finds by its id an entity whose row has moved since the pass began.
    #[inline(always)]
    fn follow(&mut self, entity: Entity) -> Option<TableRow> {
        core::hint::cold_path();
        let location = self.source.world.entities().get_spawned(entity).ok()?;
        self.run_end = 0;
        self.set_archetype(location.archetype_id)
            .then_some(location.table_row)
    }

    #[inline(always)]
    fn set_archetype(&mut self, id: ArchetypeId) -> bool {
        let source = self.source;
        if !source.matched.contains(id.index()) {
            return false;
        }
        let archetype = &source.world.archetypes()[id];
        // SAFETY: the query matches this archetype, and only the fetches read its table.
        unsafe {
            let table = &source.world.storages().tables[archetype.table_id()];
            D::set_archetype(&mut self.data, source.data, archetype, table);
            F::set_archetype(&mut self.filter, source.filter, archetype, table);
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

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.positions.len()))
    }
}
