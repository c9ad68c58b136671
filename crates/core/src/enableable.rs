//! Components that are switched on and off in place.

mod filter;
mod flag;

pub use filter::{WithDisabled, WithEnabled};
pub use flag::Enableable;
