//! Templates that are stamped into the world.

mod instance;
mod loaded;
mod loaded_stamp;
mod observed;
mod plain;
mod pooled;
mod stamp;
mod template;

pub use instance::draft_instance;
pub use loaded::LoadedPart;
pub use plain::{CopyType, PlainValue};
pub use template::{Prefab, PrefabPart, PrefabParts, Tie, loaded_prefab};
