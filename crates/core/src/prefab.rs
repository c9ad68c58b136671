//! Templates that are stamped into the world.

mod instance;
mod loaded;
mod observed;
mod pooled;
mod stamp;
mod template;

pub use instance::draft_instance;
pub use loaded::{LoadedPart, loaded_prefab};
pub use template::{Prefab, PrefabPart, PrefabParts, Tie};
