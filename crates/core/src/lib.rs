//! The core of `bevy_lifespan`. Games depend on that crate, which re-exports this one.

mod buffer;
mod contain;
mod death;
mod destroy;
mod destroy_flag;
mod enableable;
mod frame;
mod hidden;
mod hooks;
mod initialize;
mod located;
mod membership;
mod order;
mod pass;
mod pause;
mod phases;
mod prefab;
mod prefetch;
mod rows;
mod setup;
mod stats;
mod timer;

pub use api::*;

/// What `bevy_lifespan` re-exports.
pub mod api {
    pub use crate::{
        buffer::{
            Phase, PhaseCommands, PhaseSender, PhaseWriter, Placeholder, Placeholders, SortKey,
            Target, WorldGoneError,
        },
        death::{Death, DestroyReason},
        destroy::{
            DestroyExt, DestroySystemGroup, Destroying, Ghost, LinkedEntityGroup, LinkedTo,
            OutlivesOwner, WorldRole,
        },
        destroy_flag::{Alive, DestroyEntity},
        enableable::{Enableable, WithDisabled, WithEnabled},
        frame::{
            BeforeSceneSystemGroup, BeginSimulationSystemGroup, LateUpdate, Lifecycle,
            LifecycleAppExt, LifecyclePlugin, LifecycleSettings, LifecycleWorldExt, RoundSystems,
            SceneSystemGroup,
        },
        initialize::{
            InitializeEntity, InitializeSubSceneEntity, InitializeSystemGroup, Initializing,
        },
        membership::{Subscription, Watch},
        order::{OrderFirst, OrderLast, Priority, SystemLabel, SystemOrderPass},
        pass::{Group, PassIter, PassParIter, PassQuery},
        pause::{IgnorePause, PauseGame, PauseHolder, PauseMode, not_paused},
        phases::{
            DestroyCommands, DestroyPhase, EndInitializeCommands, EndInitializePhase,
            InstantiateCommands, InstantiatePhase,
        },
        prefab::{Prefab, PrefabPart, PrefabParts},
        stats::LifecycleStats,
        timer::{Countdown, Countdowns, DestroyTimer, DestroyTimerSystems},
    };
}

/// What the other `bevy_lifespan` crates build on. It changes with them, and is not for games.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        contain::{contain, report},
        death::{Doomed, Standing},
        destroy::{EndsLast, Sentence, Sentences, owned_by, owned_with_links},
        frame::{ShuttingDown, add_gameplay_stage, systems_of},
        hidden::{including_hidden, is_hidden},
        hooks::{GroupKind, Happening, Hooks},
        initialize::Birth,
        order::add_ordered_schedule,
        pause::is_fully_paused,
        timer::TimerTypes,
    };
}
