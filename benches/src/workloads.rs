//! The workloads, each with its subjects and targets.

mod behavior;
mod buffer;
pub mod churn;
pub mod components;
mod file_prefab;
#[cfg(feature = "flecs")]
mod flecs;
mod hierarchy;
mod idle;
mod prefab;
pub mod save;
mod timer;
mod toggle;
pub mod unload;

pub use crate::workload::Workload;

/// Every workload, in the order of the table.
pub fn all() -> Vec<Workload> {
    let mut all = churn::workloads();
    all.extend([
        idle::workload(),
        toggle::workload(),
        timer::workload(),
        prefab::workload(),
        file_prefab::workload(),
        buffer::workload(),
        hierarchy::siblings(),
        hierarchy::tree(),
        unload::workload(),
        behavior::workload(),
    ]);
    all.extend(save::workloads());
    all
}
