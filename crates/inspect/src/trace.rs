//! A bounded record of what the lifecycle did.

mod chrome;
mod details;
mod event;
mod log;
mod names;
mod plugin;
mod recorder;
mod removals;
mod timeline;
mod translator;

pub use event::{LifecycleGroup, TraceEvent, TraceEventKind};
pub use log::Trace;
pub use plugin::TracePlugin;
pub(crate) use recorder::Recorder;
pub use recorder::catch_up;
