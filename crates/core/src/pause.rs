//! Pausing, by any number of holders.

mod clock;
mod gate;
mod holds;
mod messages;

pub use holds::{IgnorePause, PauseGame, PauseHolder, PauseMode, is_fully_paused, not_paused};
pub use messages::{KeepInPausePlugin, queues_at_risk};
pub(crate) use {
    clock::{FramePoint, PauseClock},
    gate::FullPauseGate,
    messages::PausedMessages,
};
