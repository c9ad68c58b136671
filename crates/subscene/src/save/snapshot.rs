//! A copy of all that one save holds, which no longer needs the world.

use std::sync::Arc;

use bevy_ecs::prelude::*;

use super::{error::SaveError, report::SaveReport};
use crate::{
    file::{ComponentFacts, FileEntity, Value},
    format::SaveHeader,
    settings::SubSceneSettings,
};

pub(super) struct Snapshot {
    pub header: SaveHeader,
    pub resources: Vec<Value>,
    pub entities: Vec<FileEntity>,
    /// The types of all its values.
    pub types: Vec<Arc<ComponentFacts>>,
    pub report: SaveReport,
    pub registry: AppTypeRegistry,
    pub settings: SubSceneSettings,
}

/// The error for a fault in `value`, which is a resource if it has no `holder`.
pub(super) fn fault_in(
    holder: Option<&FileEntity>,
    value: &Value,
    fault: impl core::fmt::Display,
) -> SaveError {
    let holder = holder.map(|entity| (entity.key, entity.get::<Name>()));
    SaveError::in_value(holder, value.facts.path, fault)
}
