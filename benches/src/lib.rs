//! The benchmarks of `bevy_lifespan`, beside plain Bevy and flecs. See `docs/performance.md`.

pub mod measure;
pub mod table;
pub mod target;
pub mod trial;
pub mod workloads;
