//! Switches cells on and off by their distance from anchors, and keeps roamers in the right cell.
//!
//! A cell is a subscene or a section that has bounds. All that lasts is in its own switch, which a
//! save holds. `Cells` is derived from the world, and is built again after a restore.

mod anchor;
mod bounds;
mod cells;
mod index;
mod reason;
mod region;
mod roaming;
mod switching;

pub(crate) use switching::{is_streamed_in, nearest_first, section_entered, update};
pub use {
    anchor::StreamingAnchor,
    bounds::StreamingBounds,
    reason::{streaming_mistake, streaming_reasons},
    roaming::Roaming,
};
