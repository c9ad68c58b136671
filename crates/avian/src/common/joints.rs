//! Gets restored joints into avian's islands.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_lifespan::KeepInPausePlugin;

use super::avian::{
    dynamics::{joints::joint_graph::JointGraphChange, solver::islands::BodyIslandNode},
    prelude::*,
};

pub(super) fn build(app: &mut App) {
    // A game is often restored from a menu, and avian reads these in its next step.
    app.add_plugins(KeepInPausePlugin::<JointGraphChange>::default());
}

/// A joint outlives its bodies, and a save may hold it without them. Avian lets such a joint
/// stay, but panics when one is added.
pub(super) fn skip_loose(
    mut changes: MessageReader<JointGraphChange>,
    mut graph: ResMut<JointGraph>,
    moving: Query<(), (With<BodyIslandNode>, Allow<Disabled>)>,
) {
    for change in changes.read() {
        if let JointGraphChange::Added(id) = *change
            && let Some(joint) = graph.get_by_id(id)
            && !moving.contains(joint.body1)
            && !moving.contains(joint.body2)
        {
            let joint = joint.entity;
            graph.remove_joint(joint);
        }
    }
}
