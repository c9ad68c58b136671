//! What observers are told.

use bevy_ecs::prelude::*;

use crate::{error::LoadError, subscene::SubSceneState};

/// A subscene's members are initialized, and the subscenes inside it are ready. Once for each load.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct SubSceneReady {
    /// The subscene.
    pub entity: Entity,
}

/// A load, a reload or a level swap has failed, and none of the new content is in the world.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct SubSceneFailed {
    /// The subscene.
    pub entity: Entity,
    /// Why.
    pub error: LoadError,
}

/// A subscene is in another [`SubSceneState`]. Progress alone does not count.
///
/// `Unloaded` ends an unload, and a load that the game has switched off. It comes even if the
/// subscene's entity is gone by then.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct SubSceneChanged {
    /// The subscene.
    pub entity: Entity,
    /// Its new state.
    pub state: SubSceneState,
}

/// A section has entered, and some of what its subscene remembered fits no member of the source as
/// it is now. Those changes are gone. All others have been applied.
#[cfg(feature = "bevy_world_serialization")]
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct ChangesDropped {
    /// The subscene.
    pub entity: Entity,
    /// The section.
    pub section: u32,
    /// The members that the changes were for, by name, or else by their key in the earlier source.
    pub members: Vec<String>,
}

/// A save is back in the world. Its entities are not initialized again, so this is the moment to
/// rebuild what was not saved.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Restored {
    /// The subscene that was restored, or `None` for a whole game.
    pub subscene: Option<Entity>,
    /// The new entities, in the order of the file.
    pub entities: Vec<Entity>,
    /// What a lenient restore has passed over: the paths of types, and `path.field` for fields.
    pub skipped: Vec<String>,
}

/// A save could not be restored, and the world is as it was. The exception is a hook or observer
/// that panics while the save enters: then the old entities are gone, and no saved one stays.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct RestoreFailed {
    /// The subscene that was to be restored, or `None` for a whole game.
    pub subscene: Option<Entity>,
    /// Why.
    pub error: LoadError,
}
