//! The test harness of `bevy_lifespan`. Games depend on that crate, which re-exports this one.

mod assertions;
mod harness;
mod milestone;
mod subscenes;
mod threads;

pub use assertions::Checkpoint;
pub use harness::Harness;
pub use milestone::{Milestone, Subject};
pub use threads::{ThreadWitness, assert_same_on_threads};
