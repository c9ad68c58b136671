//! The order of systems: numeric priorities, and each system's place for the phase buffers.

mod build;
mod executor;
mod install;
mod levels;
mod pass;
mod place;
mod precedence;
mod sets;
mod sync_points;

pub use install::add_ordered_schedule;
pub use pass::SystemOrderPass;
pub use place::{Moment, SystemLabel};
pub use sets::{OrderFirst, OrderLast, Priority};
pub(crate) use {
    build::systems_in,
    install::ScheduleSweep,
    place::{Place, Probe, ScheduleClock},
};
