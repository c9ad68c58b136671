//! Deaths: they are requested, planned, cleaned up and removed.

mod cleanup;
mod dispose;
mod group;
mod plan;
mod remains;
mod removal;
mod request;
mod step;

pub use group::{DestroySystemGroup, Destroying};
pub use removal::DespawnFailed;
pub use request::{DestroyExt, DestroyRequests, ForcedDestroy};
pub(crate) use {dispose::Disposers, remains::release_expired, step::Destroyer};
