//! Moves each subscene through the stages of `stage.rs`, toward what is asked of it.

mod driver;
mod enter;
#[cfg_attr(not(feature = "bevy_world_serialization"), path = "load/no_memory.rs")]
mod memory;
#[cfg(feature = "bevy_world_serialization")]
mod models;
mod outbox;
mod read;
mod ready;
mod rescue;
mod resources;
#[cfg(feature = "bevy_world_serialization")]
mod restore;
#[cfg(feature = "bevy_world_serialization")]
mod resume;
mod stall;
mod status;
mod swap;
mod unload;

#[cfg(feature = "bevy_world_serialization")]
pub(crate) use restore::request as request_restore;
pub(crate) use {
    driver::{Loader, enter_scene},
    swap::request as request_swap,
};
pub use {
    read::LoadGate,
    ready::is_ready,
    stall::{Stall, WaitsFor, stalled_requests},
};
