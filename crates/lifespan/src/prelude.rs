//! What most games use. It clashes with nothing in Bevy's prelude.

pub use crate::{
    Alive, BeforeSceneSystemGroup, BeginSimulationSystemGroup, Countdown, Countdowns, Death,
    DestroyCommands, DestroyEntity, DestroyExt, DestroyReason, DestroySystemGroup, DestroyTimer,
    DestroyTimerSystems, Destroying, Enableable, EndInitializeCommands, Ghost, IgnorePause,
    InitializeEntity, InitializeSubSceneEntity, InitializeSystemGroup, Initializing,
    InstantiateCommands, LateUpdate, Lifecycle, LifecycleAppExt, LifecyclePlugins,
    LifecycleSettings, LifecycleStats, LifecycleWorldExt, LinkedEntityGroup, LinkedTo, OrderFirst,
    OrderLast, OutlivesOwner, PauseGame, PauseMode, Phase, PhaseCommands, Prefab, PrefabPart,
    Priority, SceneSystemGroup, Subscription, Watch, WithDisabled, WithEnabled, WorldRole,
    not_paused,
};
#[cfg(feature = "bevy_state")]
pub use crate::{DestroyOnEnter, DestroyOnExit};
#[cfg(feature = "inspect")]
pub use crate::{DoctorPlugin, InspectExt, TracePlugin};
