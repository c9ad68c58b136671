//! Frees the solver's place of a body that was despawned at rest.
//!
//! Avian takes the loss of `Sleeping` or of being disabled for a waking, even in a despawn, and
//! gives the body a place that it never frees. Each restore would leak some.

use std::mem;

use bevy::{
    ecs::{entity::Entities, entity_disabling::Disabled},
    prelude::*,
};

use super::avian::{
    dynamics::solver::solver_body::{SolverBodies, SolverBodyIndex},
    prelude::*,
};

#[derive(Resource, Default)]
pub(super) struct MayHaveLeaked(bool);

pub(super) fn build(app: &mut App) {
    app.init_resource::<MayHaveLeaked>().add_observer(
        |_: On<Despawn<(Sleeping, RigidBodyDisabled, Disabled)>>,
         mut leaked: ResMut<MayHaveLeaked>| {
            leaked.0 = true;
        },
    );
}

pub(super) fn free_despawned(
    mut leaked: ResMut<MayHaveLeaked>,
    mut solver: If<ResMut<SolverBodies>>,
    mut indices: Query<&mut SolverBodyIndex>,
    entities: &Entities,
) {
    if !mem::take(&mut leaked.0) {
        return;
    }
    // From the end, so that the body that fills a place has been looked at.
    for place in (0..solver.len()).rev() {
        let index = SolverBodyIndex(place as u32);
        if !entities.contains_spawned(solver.entities()[place])
            && let Some(moved) = solver.swap_remove(index)
            && let Ok(mut moved_index) = indices.get_mut(moved)
        {
            *moved_index = index;
        }
    }
}
