//! Colliders that avian builds on the nodes of a model.
//!
//! The nodes are not saved, and avian drops a `ColliderConstructorHierarchy` once it has used it.

use bevy::{
    prelude::*,
    world_serialization::{WorldAssetRoot, WorldInstance},
};

use super::{avian::prelude::*, specific::ModelColliders};

pub(super) fn build(app: &mut App) {
    app.register_type::<ModelColliders>()
        .add_observer(keep_constructor)
        .add_observer(build_again);
}

fn keep_constructor(
    used: On<Remove<ColliderConstructorHierarchy>>,
    models: Query<&ColliderConstructorHierarchy, (With<WorldAssetRoot>, With<WorldInstance>)>,
    mut commands: Commands,
) {
    if let Ok(constructor) = models.get(used.entity) {
        (commands.entity(used.entity)).try_insert(ModelColliders(constructor.clone()));
    }
}

/// A model that has the record before it has an instance comes from a save or a memory. The
/// constructor cannot be put back sooner, since a memory would remove it as avian once did.
fn build_again(
    added: On<Add<WorldInstance>>,
    models: Query<&ModelColliders>,
    mut commands: Commands,
) {
    if let Ok(ModelColliders(constructor)) = models.get(added.entity) {
        commands
            .entity(added.entity)
            .try_insert(constructor.clone());
    }
}
