//! Finds the flags of a type that were written, whatever their value.

use bevy_ecs::{change_detection::Tick, prelude::*};

use super::{chunks::each_matching, hidden::including_hidden};

/// Appends the entities whose flag was written since the last call.
pub type FlagWrites = Box<dyn FnMut(&mut World, &mut Vec<Entity>) + Send + Sync>;

/// Finds writes to `T`, reading only the tables that have one. `T` needs a summary tick.
pub fn flag_writes<T: Component>(world: &mut World) -> FlagWrites {
    flag_writes_on::<T, T>(world)
}

/// [`flag_writes`] among the entities that have a `C`, which must be a table component.
pub fn flag_writes_on<T: Component, C: Component>(world: &mut World) -> FlagWrites {
    let mut query = including_hidden(world, QueryState::<(Entity, Ref<T>), With<C>>::new);
    let column = world.register_component::<T>();
    let mut last_scan = world.increment_change_tick();
    Box::new(move |world, written| {
        // This ends the tick, or a write later in it would look as old as the scan.
        let since = core::mem::replace(&mut last_scan, world.increment_change_tick());
        // Simpler than `is_newer_than`, so that it vectorises.
        let age = |tick: &Tick| last_scan.get().wrapping_sub(tick.get());
        let is_new = |tick: &Tick| age(tick) < age(&since);
        let tables = (query.query(world).contiguous_iter_inner())
            .expect("flags are table components, and the query has no default filters");
        for (entities, flags) in tables {
            let summary = entities.first().and_then(|&entity| {
                let table = world.entities().get_spawned(entity).ok()?.table_id;
                world.storages().tables.get(table)?.get_summary_tick(column)
            });
            if summary.is_some_and(|summary| is_new(&summary.get())) {
                let ticks = flags.changed_ticks_slice();
                each_matching(ticks, is_new, |row| written.push(entities[row]));
            }
        }
    })
}
