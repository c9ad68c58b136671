//! The work list of one pass of a group, and the parameters that read it.

mod iter;
mod list;
mod par_iter;
mod query;
mod set_up;
mod slot;

pub use iter::PassIter;
pub use list::{Group, Sealed};
pub use par_iter::PassParIter;
pub use query::PassQuery;
pub(crate) use {
    list::Pass,
    set_up::EarlySetUp,
    slot::{GroupSchedule, PassSlot},
};
