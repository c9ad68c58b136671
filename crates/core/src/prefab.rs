//! Templates that are stamped into the world.

mod instance;
mod observed;
mod pooled;
mod stamp;
mod template;

pub use instance::draft_instance;
pub use template::{Prefab, PrefabPart, PrefabParts};
