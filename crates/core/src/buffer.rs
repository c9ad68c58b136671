//! Buffers of structural changes, played at sync points in a fixed order.

mod batch;
mod param;
mod phase;
mod placeholder;
mod playback;
mod queue;
mod sender;
mod sort_key;
mod writer;

pub use param::PhaseCommands;
pub use phase::Phase;
pub use placeholder::{Placeholder, Placeholders, Target};
pub use sender::{PhaseSender, WorldGoneError};
pub use sort_key::SortKey;
pub use writer::PhaseWriter;
pub(crate) use {
    playback::{Playback, Played},
    queue::Queue,
};
