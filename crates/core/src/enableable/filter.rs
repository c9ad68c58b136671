#![expect(
    unsafe_code,
    reason = "Bevy's query traits are unsafe to implement, and a row filter has no other form"
)]

use core::marker::PhantomData;

use bevy_ecs::{
    archetype::Archetype,
    change_detection::Tick,
    component::{ComponentId, Components},
    prelude::*,
    query::{FilteredAccess, FilteredAccessSet, QueryData, QueryFilter, ReadFetch, WorldQuery},
    storage::{Table, TableRow},
    world::unsafe_world_cell::UnsafeWorldCell,
};

use super::flag::Enableable;

/// Selects entities whose `T` is enabled.
///
/// Like [`Changed`], this tests each row: it works inside [`Or`], it reads `T`, and it does not
/// make two queries disjoint.
///
/// See [`Enableable`] for an example.
pub struct WithEnabled<T>(PhantomData<T>);

/// Selects entities that have `T`, disabled. It is the counterpart of [`WithEnabled`].
///
/// See [`Enableable`] for an example.
pub struct WithDisabled<T>(PhantomData<T>);

macro_rules! flag_filter {
    ($filter:ident, $wanted:literal) => {
        // SAFETY: every method is that of `&T`, which declares the read that it makes.
        unsafe impl<T: Enableable> WorldQuery for $filter<T> {
            type Fetch<'w> = ReadFetch<'w, T>;
            type State = ComponentId;

            const IS_DENSE: bool = <&T>::IS_DENSE;

            fn shrink_fetch<'long: 'short, 'short>(
                fetch: Self::Fetch<'long>,
            ) -> Self::Fetch<'short> {
                <&T>::shrink_fetch(fetch)
            }

            #[inline]
            unsafe fn init_fetch<'w>(
                world: UnsafeWorldCell<'w>,
                state: &ComponentId,
                last_run: Tick,
                this_run: Tick,
            ) -> Self::Fetch<'w> {
                // SAFETY: the caller's contract is the same for `&T`.
                unsafe { <&T>::init_fetch(world, state, last_run, this_run) }
            }

            #[inline]
            unsafe fn set_archetype<'w>(
                fetch: &mut Self::Fetch<'w>,
                state: &ComponentId,
                archetype: &'w Archetype,
                table: &'w Table,
            ) {
                // SAFETY: the caller's contract is the same for `&T`.
                unsafe { <&T>::set_archetype(fetch, state, archetype, table) }
            }

            #[inline]
            unsafe fn set_table<'w>(
                fetch: &mut Self::Fetch<'w>,
                state: &ComponentId,
                table: &'w Table,
            ) {
                // SAFETY: the caller's contract is the same for `&T`.
                unsafe { <&T>::set_table(fetch, state, table) }
            }

            fn update_component_access(state: &ComponentId, access: &mut FilteredAccess) {
                <&T>::update_component_access(state, access);
            }

            fn init_nested_access(
                _: &ComponentId,
                _: Option<&str>,
                _: &mut FilteredAccessSet,
                _: UnsafeWorldCell,
            ) {
            }

            fn init_state(world: &mut World) -> ComponentId {
                <&T>::init_state(world)
            }

            fn get_state(components: &Components) -> Option<ComponentId> {
                <&T>::get_state(components)
            }

            fn matches_component_set(
                state: &ComponentId,
                contains: &impl Fn(ComponentId) -> bool,
            ) -> bool {
                contains(*state)
            }

            fn update_archetypes(_: &mut ComponentId, _: UnsafeWorldCell) {}
        }

        // SAFETY: the filter only reads, and says that it depends on the row.
        unsafe impl<T: Enableable> QueryFilter for $filter<T> {
            const IS_ARCHETYPAL: bool = false;

            #[inline]
            unsafe fn filter_fetch(
                state: &ComponentId,
                fetch: &mut Self::Fetch<'_>,
                entity: Entity,
                row: TableRow,
            ) -> bool {
                // SAFETY: the caller's contract is the same for `&T`.
                unsafe { <&T as QueryData>::fetch(state, fetch, entity, row) }
                    .is_some_and(|flag| flag.is_enabled() == $wanted)
            }
        }
    };
}

flag_filter!(WithEnabled, true);
flag_filter!(WithDisabled, false);
