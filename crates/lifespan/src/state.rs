//! Entities whose life follows a Bevy state.

mod components;
mod plugin;
mod scopes;

pub use components::{DestroyOnEnter, DestroyOnExit, LoadInState};
pub use plugin::StateScopePlugin;
