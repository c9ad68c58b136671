//! Spawns that take over an entity which has just died, so that Bevy neither despawns nor spawns.

mod bundle;
mod cells;
mod layout;
mod overwrite;
mod queue;
mod report;
mod reuse;
mod waiting;

pub use report::{PoolObstacle, PoolReport, pool_reports};
pub(crate) use {
    layout::{Layout, NeverReused, OptIns, PartLayout},
    overwrite::Overwrite,
    queue::{ConstructorCheck, PooledSpawns, Request},
    reuse::{reuse_dead, spawn_waiting},
    waiting::Waiting,
};
