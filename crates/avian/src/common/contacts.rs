//! Keeps `CollidingEntities` true across a restore.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::avian::prelude::*;

/// The colliders that entered with a list of contacts that avian does not know.
#[derive(Resource, Default)]
pub(super) struct SavedContacts(Vec<Entity>);

pub(super) fn build(app: &mut App) {
    app.init_resource::<SavedContacts>()
        .add_observer(note_saved);
}

fn note_saved(
    added: On<Add<CollidingEntities>>,
    lists: Query<&CollidingEntities, Allow<Disabled>>,
    mut saved: ResMut<SavedContacts>,
) {
    if lists.get(added.entity).is_ok_and(|list| !list.is_empty()) {
        saved.0.push(added.entity);
    }
}

/// The step that follows adds those that still touch. It would never take out the others.
pub(super) fn forget_saved(
    mut saved: ResMut<SavedContacts>,
    mut lists: Query<&mut CollidingEntities, Allow<Disabled>>,
) {
    for collider in saved.0.drain(..) {
        if let Ok(mut list) = lists.get_mut(collider) {
            list.clear();
        }
    }
}
