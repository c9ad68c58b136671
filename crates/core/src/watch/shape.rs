//! What the answer of a watched query depends on.

use bevy_ecs::{
    archetype::Archetype,
    component::{ComponentId, StorageType},
    prelude::*,
    query::{AccessFilters, FilteredAccess, FilteredAccessSet, QueryData, QueryFilter, WorldQuery},
};

/// Watches of one shape are concerned by the same changes.
#[derive(PartialEq)]
pub(super) struct Shape {
    /// A match passes one of these.
    filters: Vec<AccessFilters>,
    /// The components whose presence matters.
    pub tested: Vec<ComponentId>,
    /// The components whose values matter. `None` if change ticks cannot tell, as for a query that
    /// reads other entities.
    pub read: Option<Vec<ComponentId>>,
}

impl Shape {
    /// `query` is `D` and `F`, with whatever every watch adds to them.
    pub fn of<D: QueryData, F: QueryFilter>(
        world: &mut World,
        query: &QueryState<impl QueryData, impl QueryFilter>,
        has_predicate: bool,
    ) -> Self {
        let reads_data = has_predicate || !D::IS_ARCHETYPAL;
        let mut values = FilteredAccess::default();
        if !F::IS_ARCHETYPAL {
            add_access::<F>(world, &mut values);
        }
        // Such a filter goes by something other than components, as `Spawned` does.
        let is_opaque = !F::IS_ARCHETYPAL && !values.access().has_any_read();
        if reads_data {
            add_access::<D>(world, &mut values);
        }
        let mut all = FilteredAccessSet::default();
        query.init_access(None, &mut all, world.as_unsafe_world_cell_readonly());
        let is_nested = (reads_data || !F::IS_ARCHETYPAL) && all.filtered_accesses().len() > 1;

        let read = values.access().reads().as_finite_set();
        let read: Option<Vec<_>> = read.map(|read| read.iter().collect());
        let access = query.component_access();
        let mut tested: Vec<_> = (access.with_filters().chain(access.without_filters()))
            .chain(values.access().archetypal().iter())
            .chain(read.iter().flatten().copied())
            .collect();
        tested.sort_unstable();
        tested.dedup();
        let is_in_table = |&id: &ComponentId| {
            let info = world.components().get_info(id);
            info.is_some_and(|info| info.storage_type() == StorageType::Table)
        };
        Self {
            filters: access.filter_sets().to_vec(),
            tested,
            read: read.filter(|read| !is_opaque && !is_nested && read.iter().all(is_in_table)),
        }
    }

    /// Whether each match has some component that is asked for, whose removal Bevy records.
    pub fn requires_a_component(&self) -> bool {
        self.filters.iter().all(|filter| !filter.with().is_clear())
    }

    /// Whether the archetype has all that is asked for, whatever else it has.
    pub fn is_covered_by(&self, archetype: &Archetype) -> bool {
        self.filters.iter().any(|filter| has_all(archetype, filter))
    }

    pub fn can_match(&self, archetype: &Archetype) -> bool {
        self.filters.iter().any(|filter| {
            has_all(archetype, filter) && !filter.without().iter().any(|id| archetype.contains(id))
        })
    }
}

fn has_all(archetype: &Archetype, filter: &AccessFilters) -> bool {
    filter.with().iter().all(|id| archetype.contains(id))
}

fn add_access<Q: WorldQuery>(world: &mut World, all: &mut FilteredAccess) {
    let mut access = FilteredAccess::default();
    Q::update_component_access(&Q::init_state(world), &mut access);
    all.extend_access(&access);
}
