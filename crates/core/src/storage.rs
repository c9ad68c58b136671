//! Fast ways to read Bevy's tables. They know nothing of births and deaths.

mod batch;
pub(crate) mod chunks;
mod entity_row;
mod flag_scan;
mod flag_writes;
pub(crate) mod hidden;
pub(crate) mod prefetch;
mod scratch;

pub use flag_writes::{FlagWrites, flag_writes, flag_writes_on};
pub(crate) use {
    batch::spawn_all,
    entity_row::{ColumnOf, EntityRow, RowCheck},
    flag_scan::FlagScan,
    scratch::recycle,
};
