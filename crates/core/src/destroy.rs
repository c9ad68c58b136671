//! Deaths: they are requested, planned, cleaned up and removed.

mod cleanup;
mod dispose;
mod group;
mod plan;
mod removal;
mod request;
mod step;

pub use group::{DestroySystemGroup, Destroying};
pub use removal::DespawnFailed;
pub use request::{DestroyExt, DestroyRequests, ForcedDestroy};
pub(crate) use {dispose::Disposers, step::Destroyer};
