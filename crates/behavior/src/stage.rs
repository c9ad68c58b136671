//! The per-frame stages.

mod camera;
mod immersive;
mod labels;
mod present;
mod subscribers;
mod systems;
#[cfg(feature = "bevy_transform")]
mod transforms;

pub use camera::{Cameras, CurrentCamera};
pub use immersive::{HostFrame, ImmersiveSession, SessionVisibility};
pub use labels::{BehaviorSystems, Draw, ImmersiveFrame, PreRender, Stage};
pub(crate) use {
    present::install,
    subscribers::subscribe,
    systems::{add_callback, add_system},
};
