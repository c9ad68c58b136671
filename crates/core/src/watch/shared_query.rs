//! One query state for all watches of a type. It is most of a watch's memory, and a game may have a
//! watch for each entity.

use core::any::{Any, TypeId};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy_ecs::{
    entity_disabling::DefaultQueryFilters,
    prelude::*,
    query::{QueryData, QueryFilter},
};
use bevy_platform::collections::HashMap;

/// By type, and by how many disabling components there were: a state keeps those that it began with.
#[derive(Resource, Default)]
struct SharedQueries(HashMap<(TypeId, usize), Arc<dyn Any + Send + Sync>>);

pub(super) struct SharedQuery<D: QueryData, F: QueryFilter>(Mutex<QueryState<D, F>>);

impl<D: QueryData + 'static, F: QueryFilter + 'static> SharedQuery<D, F> {
    pub fn of(world: &mut World) -> Arc<Self> {
        let filters = world.get_resource::<DefaultQueryFilters>();
        let disablers = filters.map_or(0, |filters| filters.disabling_ids().count());
        let key = (TypeId::of::<Self>(), disablers);
        let known = (world.get_resource::<SharedQueries>()).and_then(|all| all.0.get(&key));
        if let Some(known) = known.and_then(|known| known.clone().downcast::<Self>().ok()) {
            return known;
        }
        let new: Arc<Self> = Arc::new(Self(Mutex::new(QueryState::new(world))));
        let erased: Arc<dyn Any + Send + Sync> = new.clone();
        (world.get_resource_or_init::<SharedQueries>().0).insert(key, erased);
        new
    }

    /// A predicate that panics leaves the state whole.
    pub fn lock(&self) -> MutexGuard<'_, QueryState<D, F>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
