//! The doctor and the trace of `bevy_lifespan`. Games depend on that crate, which re-exports this
//! one.

#[cfg(feature = "bevy_diagnostic")]
mod diagnostics;
mod doctor;
mod ext;
mod label;
mod population;
mod trace;

pub use api::*;

/// What `bevy_lifespan` re-exports.
pub mod api {
    #[cfg(feature = "bevy_diagnostic")]
    pub use crate::diagnostics::LifecycleDiagnosticsPlugin;
    pub use crate::{
        doctor::{
            Cause, Checkup, DoctorPlugin, Explanation, Finding, FindingSeverity, LifeStage, Symptom,
        },
        ext::InspectExt,
        label::EntityLabel,
        trace::{LifecycleGroup, Trace, TraceEvent, TraceEventKind, TracePlugin},
    };
}

/// What the other `bevy_lifespan` crates build on. It changes with them, and is not for games.
#[doc(hidden)]
pub mod internal {
    pub use inventory::submit;

    pub use crate::{doctor::CountdownType, label::list, trace::catch_up};
}
