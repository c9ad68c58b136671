//! Fast ways to read Bevy's tables. They know nothing of births and deaths.

pub(crate) mod chunks;
mod entity_row;
mod flag_scan;
mod flag_writes;
pub(crate) mod hidden;
pub(crate) mod prefetch;
mod scratch;

pub use flag_writes::{FlagWrites, flag_writes, flag_writes_on};
pub(crate) use {
    entity_row::{ColumnOf, EntityRow},
    flag_scan::FlagScan,
    scratch::recycle,
};
