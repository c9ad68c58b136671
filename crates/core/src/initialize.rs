//! Births: the initialize flags and their group.

mod flags;
mod group;
mod step;

pub use flags::{Birth, InitializeEntity, InitializeSubSceneEntity, Lifecycle};
pub use group::{InitializeSystemGroup, Initializing};
pub(crate) use step::{Initializer, can_initialize};
