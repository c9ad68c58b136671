//! Buffers of structural changes, played at sync points in a fixed order.

mod param;
mod placeholder;
mod playback;
mod queue;
mod sender;
mod writer;

pub use param::{PhaseCommands, SortKey};
pub use placeholder::{Placeholder, Placeholders, Target};
pub use sender::{PhaseSender, WorldGoneError};
pub use writer::PhaseWriter;
pub(crate) use {playback::Played, queue::Queue};

/// Names a sync point with a buffer of its own. Record into it with [`PhaseCommands`].
pub trait Phase: Send + Sync + 'static {}
