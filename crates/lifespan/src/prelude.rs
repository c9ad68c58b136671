//! What most games use. It clashes with nothing in Bevy's prelude.

// A name added here can become ambiguous with another glob import in a user's program, so only
// the main names of a feature go here, and the rest in the crate's root alone.

pub use crate::{
    Alive, BeforeSceneSystemGroup, BeginSimulationSystemGroup, Countdown, Countdowns, Death,
    DestroyCommands, DestroyEntity, DestroyExt, DestroyReason, DestroySystemGroup, DestroyTimer,
    DestroyTimerSystems, Destroying, Enableable, EndInitializeCommands, Entering, Ghost,
    IgnorePause, InLevel, InSubScene, InitializeEntity, InitializeSubSceneEntity,
    InitializeSystemGroup, Initializing, InstantiateCommands, KeepInPausePlugin, LateUpdate,
    Leaving, Levels, LifeHandle, LifeHandles, Lifecycle, LifecycleAppExt, LifecyclePlugins,
    LifecycleSettings, LifecycleStats, LifecycleWorldExt, Linger, LinkedEntityGroup, LinkedTo,
    LoadSubScene, NotSaved, OrderFirst, OrderLast, OutlivesOwner, PauseGame, PauseMode, Persistent,
    Phase, PhaseCommands, Pooled, Prefab, PrefabPart, Priority, Remains, RestoreFailed, Restored,
    SceneBuilder, SceneSource, SceneSystemGroup, SubScene, SubSceneAppExt, SubSceneChanged,
    SubSceneExt, SubSceneFailed, SubSceneLoaded, SubSceneReady, SubSceneSections, SubSceneSet,
    SubSceneSettings, SubSceneState, Subscription, Watch, WatchMatches, WithDisabled, WithEnabled,
    WorldRole, not_paused,
};
pub use crate::{
    Ancestor, AtLeastOne, Attach, Behavior, BehaviorAppExt, BehaviorEnabled, BehaviorEntityExt,
    BehaviorState, BehaviorWorldExt, Behaviors, Cameras, CleanupScope, ConfigValue, CurrentCamera,
    Descendant, DestroyMark, EditorMode, EntityEnabled, HoldReason, HostFrame, ImmersiveSession,
    InScene, SceneManager, Service, ServiceExt, Stage, Tagged, behavior,
};
#[cfg(feature = "bevy_world_serialization")]
pub use crate::{
    BackgroundSaveExt, ChangesDropped, PrefabExt, PrefabFailed, PrefabFile, PrefabFiles,
    PrefabInstance, PrefabReady, SaveAppExt, SaveExt, SaveFailed, SaveFinished, SaveFormat,
    SaveRequest, StableName, StableRef, StableRefs, SubSceneMemories,
};
#[cfg(feature = "bevy_state")]
pub use crate::{DestroyOnEnter, DestroyOnExit, LoadInState};
#[cfg(feature = "inspect")]
pub use crate::{DoctorPlugin, InspectExt, TracePlugin};
#[cfg(feature = "bevy_transform")]
pub use crate::{Roaming, StreamingAnchor, StreamingBounds};
