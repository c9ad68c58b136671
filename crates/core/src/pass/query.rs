#![expect(
    unsafe_code,
    reason = "a system parameter that fetches by row; see `PassIter`"
)]

use core::any::type_name;
use std::sync::Arc;

use bevy_ecs::{
    archetype::ArchetypeGeneration,
    change_detection::Tick,
    prelude::*,
    query::{
        FilteredAccess, IterQueryData, QueryData, QueryEntityError, QueryFilter, QuerySingleError,
        ROQueryItem, ReadOnlyQueryData,
    },
    system::{
        ReadOnlySystemParam, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError,
    },
    world::unsafe_world_cell::UnsafeWorldCell,
};
use bevy_utils::prelude::DebugName;
use fixedbitset::FixedBitSet;

use super::{Group, Pass, PassIter, PassParIter, PassSlot, iter::Source};
use crate::{order::Probe, storage::hidden};

/// A [`Query`] over the entities of the current pass of group `G`. Use it by its names
/// `Initializing`, `Entering` and `Destroying`.
///
/// Its cost follows the size of the pass, not of the world. It reads only what `D` and `F` name.
/// Outside their groups, `Initializing` and `Destroying` are empty.
pub struct PassQuery<'w, 's, G: Group, D: QueryData, F: QueryFilter = ()> {
    pass: Arc<Pass<G>>,
    query: Query<'w, 's, D, F>,
    fetch: &'s FetchState<D, F>,
    world: UnsafeWorldCell<'w>,
    last_run: Tick,
    this_run: Tick,
}

#[doc(hidden)]
pub struct PassQueryState<G: Group, D: QueryData, F: QueryFilter> {
    slot: PassSlot<G>,
    query: QueryState<D, F>,
    fetch: FetchState<D, F>,
}

/// Copies of what `QueryState` keeps private.
struct FetchState<D: QueryData, F: QueryFilter> {
    data: D::State,
    filter: F::State,
    matched: FixedBitSet,
    generation: ArchetypeGeneration,
}

impl<'s, G: Group, D: QueryData, F: QueryFilter> PassQuery<'_, 's, G, D, F> {
    /// Iterates in the order of the pass, which is the same on every run.
    pub fn iter(&self) -> PassIter<'_, 's, D::ReadOnly, F> {
        // SAFETY: the system has the query's access, and `&self` rules out a writer.
        unsafe { PassIter::new(self.source(), 0..self.pass.entities().len()) }
    }

    /// Like [`Self::iter`], with write access.
    pub fn iter_mut(&mut self) -> PassIter<'_, 's, D, F>
    where
        D: IterQueryData,
    {
        // SAFETY: the system has the query's access, and `&mut self` rules out other users.
        unsafe { PassIter::new(self.source(), 0..self.pass.entities().len()) }
    }

    /// Iterates in parallel.
    pub fn par_iter(&self) -> PassParIter<'_, 's, D::ReadOnly, F> {
        // SAFETY: as in `iter`.
        unsafe { PassParIter::new(self.source()) }
    }

    /// Iterates in parallel, with write access.
    pub fn par_iter_mut(&mut self) -> PassParIter<'_, 's, D, F>
    where
        D: IterQueryData,
    {
        // SAFETY: as in `iter_mut`.
        unsafe { PassParIter::new(self.source()) }
    }

    /// The item of `entity`. One that is not in the pass counts as not matching.
    pub fn get(&self, entity: Entity) -> Result<ROQueryItem<'_, 's, D>, QueryEntityError> {
        self.require_in_pass(entity)?;
        self.query.get(entity)
    }

    /// Like [`Self::get`], with write access.
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_, 's>, QueryEntityError> {
        self.require_in_pass(entity)?;
        self.query.get_mut(entity)
    }

    /// The only item.
    pub fn single(&self) -> Result<ROQueryItem<'_, 's, D>, QuerySingleError> {
        only::<Self, _>(self.iter())
    }

    /// Like [`Self::single`], with write access.
    pub fn single_mut(&mut self) -> Result<D::Item<'_, 's>, QuerySingleError>
    where
        D: IterQueryData,
    {
        only::<Self, _>(self.iter_mut())
    }

    /// Whether `entity` is in the pass and matches.
    pub fn contains(&self, entity: Entity) -> bool {
        self.get(entity).is_ok()
    }

    /// Whether no entity of the pass matches.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// How many entities of the pass match.
    pub fn count(&self) -> usize {
        self.iter().count()
    }

    /// What the pass knows about `entity`, whether or not it matches.
    pub(crate) fn detail(&self, entity: Entity) -> Option<G::Detail> {
        self.pass.detail(entity)
    }

    pub(crate) fn detailed(&self) -> impl Iterator<Item = (ROQueryItem<'_, 's, D>, G::Detail)> {
        with_details(self.iter(), &self.pass.details)
    }

    pub(crate) fn detailed_mut(&mut self) -> impl Iterator<Item = (D::Item<'_, 's>, G::Detail)>
    where
        D: IterQueryData,
    {
        // SAFETY: as in `iter_mut`.
        let items = unsafe { PassIter::<D, F>::new(self.source(), 0..self.pass.details.len()) };
        with_details(items, &self.pass.details)
    }

    fn require_in_pass(&self, entity: Entity) -> Result<(), QueryEntityError> {
        let archetype = self.world.entities().get_spawned(entity)?.archetype_id;
        match self.pass.position(entity) {
            Some(_) => Ok(()),
            None => Err(QueryEntityError::QueryDoesNotMatch(entity, archetype)),
        }
    }

    fn source(&self) -> Source<'_, 's, D::State, F::State> {
        Source {
            world: self.world,
            rows: &self.pass.rows,
            data: &self.fetch.data,
            filter: &self.fetch.filter,
            matched: &self.fetch.matched,
            last_run: self.last_run,
            this_run: self.this_run,
        }
    }
}

fn with_details<'w, 's, D: IterQueryData, F: QueryFilter, T: Copy>(
    mut items: PassIter<'w, 's, D, F>,
    details: &'w [T],
) -> impl Iterator<Item = (D::Item<'w, 's>, T)> {
    core::iter::from_fn(move || {
        items
            .next_with_position()
            .map(|(at, item)| (item, details[at]))
    })
}

fn only<Q, T>(mut items: impl Iterator<Item = T>) -> Result<T, QuerySingleError> {
    match (items.next(), items.next()) {
        (Some(item), None) => Ok(item),
        (None, _) => Err(QuerySingleError::NoEntities(DebugName::type_name::<Q>())),
        _ => Err(QuerySingleError::MultipleEntities(
            DebugName::type_name::<Q>(),
        )),
    }
}

impl<'a, 's, G: Group, D: QueryData, F: QueryFilter> IntoIterator
    for &'a PassQuery<'_, 's, G, D, F>
{
    type Item = ROQueryItem<'a, 's, D>;
    type IntoIter = PassIter<'a, 's, D::ReadOnly, F>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, 's, G: Group, D: IterQueryData, F: QueryFilter> IntoIterator
    for &'a mut PassQuery<'_, 's, G, D, F>
{
    type Item = D::Item<'a, 's>;
    type IntoIter = PassIter<'a, 's, D, F>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

// SAFETY: the access is that of the inner `Query`. `init_access` checks that the copied
// states fetch nothing else.
unsafe impl<G: Group, D: QueryData + 'static, F: QueryFilter + 'static> SystemParam
    for PassQuery<'_, '_, G, D, F>
{
    type State = PassQueryState<G, D, F>;
    type Item<'w, 's> = PassQuery<'w, 's, G, D, F>;

    fn init_state(world: &mut World) -> Self::State {
        G::set_up(world);
        // Who is in a pass is settled when it begins, so hiding changes nothing after that.
        hidden::including_hidden(world, |world| PassQueryState {
            slot: PassSlot::of(world),
            query: Query::<D, F>::init_state(world),
            fetch: FetchState {
                data: D::init_state(world),
                filter: F::init_state(world),
                matched: FixedBitSet::new(),
                generation: ArchetypeGeneration::initial(),
            },
        })
    }

    fn init_access(
        state: &Self::State,
        meta: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        Query::<D, F>::init_access(&state.query, meta, access, world);
        let mut fetched = FilteredAccess::matches_everything();
        let mut filtered = FilteredAccess::matches_everything();
        D::update_component_access(&state.fetch.data, &mut fetched);
        F::update_component_access(&state.fetch.filter, &mut filtered);
        fetched.extend(&filtered);
        assert!(
            fetched == *state.query.component_access(),
            "`{}` asks for other components each time it is set up, which a pass cannot serve",
            type_name::<(D, F)>(),
        );
    }

    fn apply(_: &mut Self::State, _: &SystemMeta, world: &mut World) {
        Probe::report::<G>(world);
    }

    unsafe fn get_param<'w, 's>(
        state: &'s mut Self::State,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        this_run: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        let PassQueryState { slot, query, fetch } = state;
        let pass = (slot.current())
            .ok_or_else(|| SystemParamValidationError::invalid::<Self>(G::NO_PASS))?;
        pass.note_read();
        D::update_archetypes(&mut fetch.data, world);
        F::update_archetypes(&mut fetch.filter, world);
        if fetch.generation != world.archetypes().generation() {
            fetch.generation = world.archetypes().generation();
            query.update_archetypes_unsafe_world_cell(world);
            fetch.matched.grow(world.archetypes().len());
            fetch
                .matched
                .extend(query.matched_archetypes().map(|id| id.index()));
        }
        Ok(PassQuery {
            pass,
            // SAFETY: the caller's contract is the same for `Query`.
            query: unsafe { Query::get_param(query, meta, world, this_run) }?,
            fetch,
            world,
            last_run: meta.get_last_run(),
            this_run,
        })
    }
}

// SAFETY: the data is read-only, and so is every filter.
unsafe impl<G: Group, D: ReadOnlyQueryData + 'static, F: QueryFilter + 'static> ReadOnlySystemParam
    for PassQuery<'_, '_, G, D, F>
{
}
