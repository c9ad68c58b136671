//! The test harness of `bevy_lifespan`. Games depend on that crate, which re-exports this one.

mod assertions;
#[cfg(feature = "bevy_world_serialization")]
mod compare;
mod harness;
mod milestone;
mod platform;
mod subscenes;
mod threads;

pub use assertions::Checkpoint;
#[cfg(feature = "bevy_world_serialization")]
pub use compare::{Comparison, Difference};
pub use harness::Harness;
pub use milestone::{Milestone, Subject};
pub use threads::{ThreadWitness, assert_same_on_threads};
