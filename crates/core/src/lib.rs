//! The core of `bevy_lifespan`. Games depend on that crate, which re-exports this one.

mod budget;
mod buffer;
mod death;
mod destroy;
mod destroy_flag;
mod draft;
mod driver;
mod enableable;
mod errors;
mod events;
mod ext;
mod frame;
mod initialize;
mod life;
mod linger;
mod old_links;
mod order;
mod ownership;
mod pass;
mod pause;
mod phases;
mod pool;
mod prefab;
mod presence;
mod reactions;
mod round;
mod settings;
mod setup;
mod slots;
mod stats;
mod steps;
mod storage;
mod timer;
mod watch;

pub use api::*;

/// What `bevy_lifespan` re-exports.
pub mod api {
    pub use crate::{
        buffer::{
            Phase, PhaseCommands, PhaseSender, PhaseWriter, Placeholder, Placeholders, SortKey,
            Target, WorldGoneError,
        },
        death::{Death, DestroyReason},
        destroy::{DestroyExt, DestroySystemGroup, Destroying},
        destroy_flag::{Alive, DestroyEntity},
        enableable::{Enableable, WithDisabled, WithEnabled},
        ext::{LifecycleAppExt, LifecycleWorldExt},
        frame::{
            BeforeSceneSystemGroup, BeginSimulationSystemGroup, LateUpdate, LifecyclePlugin,
            RoundSystems, SceneSystemGroup,
        },
        initialize::{
            InitializeEntity, InitializeSubSceneEntity, InitializeSystemGroup, Initializing,
            Lifecycle,
        },
        life::{LifeHandle, LifeHandles, Pooled},
        linger::{Linger, Remains},
        order::{OrderFirst, OrderLast, Priority, SystemLabel, SystemOrderPass},
        ownership::{Ghost, LinkedEntityGroup, LinkedTo, OutlivesOwner, WorldRole},
        pass::{Group, PassIter, PassParIter, PassQuery},
        pause::{IgnorePause, KeepInPausePlugin, PauseGame, PauseHolder, PauseMode, not_paused},
        phases::{
            DestroyCommands, DestroyPhase, EndInitializeCommands, EndInitializePhase,
            InstantiateCommands, InstantiatePhase,
        },
        prefab::{Prefab, PrefabPart, PrefabParts},
        presence::{Entering, Leaving, LeavingData, LeavingIter, LeavingParIter},
        settings::LifecycleSettings,
        stats::LifecycleStats,
        timer::{Countdown, Countdowns, DestroyTimer, DestroyTimerSystems},
        watch::{Subscription, Watch, WatchMatches},
    };
}

/// What the other `bevy_lifespan` crates build on. It changes with them, and is not for games.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        death::{CleanupStatus, DestroyEntry},
        destroy::{DespawnFailed, DestroyRequests, ForcedDestroy},
        draft::EntityDraft,
        driver::{Driver, DriverError, idle_driver, install_driver, with_driver},
        errors::{catch_and_report, report, report_panic},
        events::{GroupKind, RoundEvent},
        frame::{PassParam, add_gameplay_stage, systems_of},
        initialize::{Birth, HeldBack},
        order::{Moment, add_ordered_schedule},
        ownership::{
            is_client, is_ghost, move_to_tail, owned_by, owned_with_links, owners_of, walk_down,
            walk_up,
        },
        pause::{is_fully_paused, queues_at_risk},
        phases::play_instantiate_buffer,
        pool::{PoolObstacle, PoolReport, pool_reports},
        prefab::{CopyType, LoadedPart, PlainValue, Tie, draft_instance, loaded_prefab},
        presence::{EnteringPass, LeavingPass},
        round::{EndsLast, ShuttingDown},
        slots::Slots,
        steps::{Activity, DeathStep, Listener, RoundKind, RoundStep, UserCode},
        storage::{
            FlagWrites, flag_writes, flag_writes_on,
            hidden::{including_hidden, is_hidden},
        },
        timer::TimerTypes,
    };
}
