//! One birth and one death for every Bevy entity: at known points of the frame, in the same order
//! on every run.
//!
//! Add [`LifecyclePlugins`] and import the [`prelude`]. The [`guide`] starts with a first game.

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
#[cfg(any(doc, doctest))]
pub mod guide;
mod plugins;
pub mod prelude;
#[cfg(feature = "bevy_state")]
mod state;

pub use bevy_lifespan_behavior::api::*;
pub use bevy_lifespan_core::api::*;
#[cfg(feature = "harness")]
pub use bevy_lifespan_harness::*;
#[cfg(feature = "inspect")]
pub use bevy_lifespan_inspect::api::*;
pub use bevy_lifespan_macros::{Countdown, Enableable, behavior};
pub use bevy_lifespan_subscene::api::*;
pub use plugins::{LifecyclePlugins, register_file_types};
#[cfg(feature = "bevy_state")]
pub use state::{DestroyOnEnter, DestroyOnExit, LoadInState, StateScopePlugin};
