//! What the doctor and the trace are told about a cell. They build without `bevy_transform` too.

use bevy_ecs::prelude::*;

/// Why a cell is switched on or off.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamingReason {
    /// 0 for the whole subscene.
    pub section: u32,
    /// The anchor that holds the cell, or else the nearest.
    pub anchor: Option<Entity>,
    /// A clause that names the anchor, its distance and the radius that decides.
    pub text: String,
}

/// Without transforms there are no cells.
#[cfg(not(feature = "bevy_transform"))]
pub fn streaming_reasons(_: &World, _: Entity) -> impl Iterator<Item = StreamingReason> {
    core::iter::empty()
}

/// Without transforms there are no anchors, cells or roamers.
#[cfg(not(feature = "bevy_transform"))]
pub fn streaming_mistake(_: &World, _: EntityRef) -> Option<String> {
    None
}
