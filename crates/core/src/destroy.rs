//! Deaths: they are requested, planned, cleaned up and removed.

mod cleanup;
mod dispose;
mod forced;
mod group;
mod plan;
mod remains;
mod removal;
mod request;
mod step;

pub use forced::ForcedDestroy;
pub use group::{DestroySystemGroup, Destroying};
pub use removal::DespawnFailed;
pub use request::{DestroyExt, DestroyRequests};
pub(crate) use {dispose::Disposers, remains::release_expired, step::Destroyer};
