//! Births: the initialize flags and their group.

mod arrivals;
mod barrier;
mod flags;
mod group;
mod step;

pub use barrier::HeldBack;
pub use flags::{Birth, InitializeEntity, InitializeSubSceneEntity, Lifecycle};
pub use group::{InitializeSystemGroup, Initializing};
pub(crate) use {barrier::can_initialize, step::Initializer};
