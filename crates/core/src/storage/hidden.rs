//! Entities that Bevy's `Disabled`, or another disabling component, hides from queries.

use core::panic::AssertUnwindSafe;

use bevy_ecs::{
    archetype::Archetype, component::ComponentId, entity_disabling::DefaultQueryFilters,
    lifecycle::RemovedComponentEntity, message::MessageCursor, prelude::*,
};

/// Runs `build` so that the query states that it makes see hidden entities.
///
/// Unlike a filter that allows each disabling component, this keeps a query dense when one of
/// them is a sparse set, and covers those that are registered later.
pub fn including_hidden<T>(world: &mut World, build: impl FnOnce(&mut World) -> T) -> T {
    let swap = |world: &mut World, filters: &mut DefaultQueryFilters| {
        if let Some(mut current) = world.get_resource_mut::<DefaultQueryFilters>() {
            core::mem::swap(current.bypass_change_detection(), filters);
        }
    };
    let mut filters = DefaultQueryFilters::empty();
    swap(world, &mut filters);
    // A query whose accesses conflict panics here, and the app may go on.
    let built = std::panic::catch_unwind(AssertUnwindSafe(|| build(world)));
    swap(world, &mut filters);
    built.unwrap_or_else(|payload| std::panic::resume_unwind(payload))
}

/// Whether the entities of `archetype` are hidden.
pub fn is_hidden(world: &World, archetype: &Archetype) -> bool {
    (world.get_resource::<DefaultQueryFilters>())
        .is_some_and(|filters| filters.disabling_ids().any(|id| archetype.contains(id)))
}

/// Notices when a disabling component is removed from any entity.
#[derive(Default)]
pub(crate) struct ShownEntities(Vec<MessageCursor<RemovedComponentEntity>>);

impl ShownEntities {
    pub fn any_since_last_call(&mut self, world: &World) -> bool {
        let Some(filters) = world.get_resource::<DefaultQueryFilters>() else {
            return false;
        };
        self.0
            .resize_with(filters.disabling_ids().count(), Default::default);
        let mut any = false;
        for (id, cursor) in filters.disabling_ids().zip(&mut self.0) {
            any |= any_removed(world, id, cursor);
        }
        any
    }
}

/// Whether any entity has lost the component since the last call with this cursor.
pub(crate) fn any_removed(
    world: &World,
    component: ComponentId,
    cursor: &mut MessageCursor<RemovedComponentEntity>,
) -> bool {
    (world.removed_components().get(component)).is_some_and(|removals| {
        let any = !cursor.is_empty(removals) || cursor.missed_messages(removals) > 0;
        cursor.clear(removals);
        any
    })
}
