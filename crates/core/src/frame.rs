//! The frame: where rounds, stages and shutdown sit among Bevy's schedules.

mod exit;
mod plugin;
mod schedules;
mod systems;

pub use plugin::LifecyclePlugin;
pub use schedules::{
    BeforeSceneSystemGroup, BeginSimulationSystemGroup, LateUpdate, RoundSystems, SceneSystemGroup,
    add_gameplay_stage,
};
pub use systems::{PassParam, systems_of};
