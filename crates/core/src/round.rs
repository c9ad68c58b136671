//! Runs rounds, in the order that `steps` gives, and shutdown.

mod runner;
mod shutdown;

pub use runner::ShuttingDown;
pub use shutdown::EndsLast;
pub(crate) use {runner::Runner, shutdown::shut_down};
