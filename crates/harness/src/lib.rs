//! The test harness of `bevy_lifespan`. Games depend on that crate, which re-exports this one.

mod harness;

pub use harness::Harness;
