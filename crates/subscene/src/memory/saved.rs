//! How a save holds the memories.

use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, ReflectDeserialize, ReflectSerialize};
use serde::{Deserialize, Serialize};

use super::section::{SectionId, SectionMemory};
use crate::stable_id::{Serial, StableId};

/// All but the values. It is a resource only in saves.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Debug, Default)]
#[reflect(opaque, Resource, Clone, Debug, Serialize, Deserialize)]
#[type_path = "bevy_lifespan"]
pub(crate) struct SavedMemories {
    pub serial: Serial,
    pub sections: Vec<(SectionId, SectionMemory)>,
}

/// Marks an entity of a save that does not enter the world. As its components, remembered values
/// get the same rules and migrations as all others.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug)]
#[reflect(opaque, Component, Clone, Debug, Serialize, Deserialize)]
#[type_path = "bevy_lifespan"]
pub(crate) enum Remembered {
    /// Its other components are the values of this member.
    Values(SectionId, StableId),
    /// It stands for an owner that a remembered link names, since no link of a file may dangle.
    Owner(StableId),
}
