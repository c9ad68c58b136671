//! The one state machine. It looks at what has changed, and runs the steps that are due.

mod caches;
mod descendants;
mod duplicates;
mod index;
mod inherited;
mod resolve;
mod round;
mod rules;
mod start_up;
mod state;
mod step;
mod tear_down;

pub(crate) use round::{install, tear_down_now};
