//! Templates that are stamped into the world.

mod instance;
mod loaded;
mod loaded_stamp;
mod observed;
mod pooled;
mod stamp;
mod template;

pub use instance::draft_instance;
pub use loaded::{LoadedPart, LoadedValue};
pub use template::{Prefab, PrefabPart, PrefabParts, Tie, loaded_prefab};
