//! Says why an entity did not start, or did not die.

mod advice;
mod cause;
mod checkup;
mod countdowns;
mod examine;
mod explanation;
mod finding;
mod history;
mod memory;
mod plugin;
mod pools;
mod remains;
mod subscenes;
mod systems;

pub use cause::Cause;
pub use checkup::Checkup;
pub use countdowns::CountdownType;
pub use explanation::{Explanation, LifeStage};
pub use finding::{Finding, FindingSeverity, Symptom};
pub use plugin::DoctorPlugin;
