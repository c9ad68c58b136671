//! Says why an entity did not start, or did not die.

mod advice;
mod cause;
mod checkup;
mod countdowns;
mod examine;
mod explanation;
mod history;
mod plugin;
mod subscenes;
mod systems;

pub use cause::{Cause, Finding, FindingSeverity, Symptom};
pub use checkup::Checkup;
pub use countdowns::CountdownType;
pub use explanation::{Explanation, LifeStage};
pub use plugin::DoctorPlugin;
