//! What the doctor is told in a build without saves, where nothing is saved or remembered.

use bevy_ecs::prelude::*;

/// No save has held anything.
pub fn saved_avian_without_adapter(_: &World) -> bool {
    false
}

/// There are no such references.
pub fn unresolved_references(_: &World, _: EntityRef) -> Vec<String> {
    Vec::new()
}

/// There are no such references.
pub fn unresolved_references_in(_: &World, _: Entity) -> Vec<(Entity, String)> {
    Vec::new()
}

/// There are no such names.
pub fn shared_stable_name(_: &World, _: EntityRef) -> Option<String> {
    None
}

/// No subscene remembers.
pub fn dropped_changes(_: &World, _: Entity) -> &[String] {
    &[]
}
