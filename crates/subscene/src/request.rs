//! Reloads that have been asked for, until a round starts them.

use bevy_ecs::{entity::EntityIndexMap, prelude::*};

#[derive(Resource, Default)]
pub(crate) struct Reloads(pub EntityIndexMap<AskedBy>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AskedBy {
    /// A call, which is owed an event even if there is nothing to reload.
    Game,
    #[cfg(feature = "bevy_world_serialization")]
    FileChange,
}

pub(crate) fn reload(world: &mut World, subscene: Entity) {
    let mut reloads = world.get_resource_or_init::<Reloads>();
    reloads.0.insert(subscene, AskedBy::Game);
}

/// Reloads `subscene` if it is switched on.
#[cfg(feature = "bevy_world_serialization")]
pub(crate) fn file_changed(world: &mut World, subscene: Entity) {
    let mut reloads = world.get_resource_or_init::<Reloads>();
    reloads.0.entry(subscene).or_insert(AskedBy::FileChange);
}
