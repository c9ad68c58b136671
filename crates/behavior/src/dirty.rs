//! What has changed since the machine last looked. In an idle world that is nothing.

use bevy_ecs::{component::ComponentId, prelude::*};

/// What happened to a component that something may bind to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// It was added or removed.
    Presence,
    /// It is a behavior that took a step or was asked to, or its entity is dying.
    State,
    /// Its entity has other ancestors, or is in another scene.
    Position,
}

/// Observers only append to it. The machine works out whom each entry concerns.
#[derive(Resource, Default)]
pub(crate) struct DirtySet {
    /// Their elements must be checked.
    pub entities: Vec<Entity>,
    /// These were switched or hidden, which their descendants inherit.
    pub switched: Vec<Entity>,
    /// These have another parent or scene, and took their descendants along.
    pub moved: Vec<Entity>,
    pub targets: Vec<(Entity, ComponentId, Change)>,
    pub initialized: Vec<Entity>,
    /// These have become remains. Some were linked to a body only after the teardown had run.
    pub remains: Vec<Entity>,
}

impl DirtySet {
    /// Whether all that it holds has been worked out into `entities`.
    pub fn is_expanded(&self) -> bool {
        self.switched.is_empty()
            && self.moved.is_empty()
            && self.targets.is_empty()
            && self.initialized.is_empty()
            && self.remains.is_empty()
    }
}
