//! Subscenes, levels and saved games. Games depend on `bevy_lifespan`, which re-exports this.

#[cfg(feature = "bevy_asset")]
mod assets;
mod content;
mod draft_order;
mod error;
mod events;
mod ext;
mod fetch;
#[cfg(feature = "bevy_world_serialization")]
mod file;
mod format;
mod job;
mod level;
mod load;
mod lookup;
mod membership;
#[cfg(feature = "bevy_world_serialization")]
mod memory;
#[cfg(feature = "bevy_world_serialization")]
mod models;
#[cfg(not(feature = "bevy_world_serialization"))]
mod no_saves;
#[cfg(feature = "bevy_transform")]
mod placement;
mod platform;
mod plugin;
mod progress;
mod record;
mod remains;
#[cfg(feature = "bevy_world_serialization")]
mod remember;
mod request;
#[cfg(feature = "bevy_world_serialization")]
mod save;
mod sealed;
mod sections;
mod set;
mod settings;
#[cfg(feature = "bevy_world_serialization")]
mod snapshot;
mod source;
#[cfg(feature = "bevy_world_serialization")]
mod stable_id;
#[cfg(feature = "bevy_world_serialization")]
mod stable_ref;
mod stage;
#[cfg(feature = "bevy_transform")]
mod streaming;
mod streaming_reason;
mod subscene;

pub use api::*;

/// What `bevy_lifespan` re-exports.
pub mod api {
    #[cfg(feature = "bevy_world_serialization")]
    pub use crate::file::{
        PrefabExt, PrefabFailed, PrefabFile, PrefabFiles, PrefabReady, SceneNode,
    };
    #[cfg(feature = "bevy_world_serialization")]
    pub use crate::save::{
        BackgroundSaveExt, SaveAppExt, SaveData, SaveError, SaveExt, SaveFailed, SaveFinished,
        SaveFormat, SaveReport, SaveRequest, SavedGame,
    };
    #[cfg(feature = "bevy_transform")]
    pub use crate::streaming::{Roaming, StreamingAnchor, StreamingBounds};
    pub use crate::{
        error::{LoadError, LoadErrorKind},
        events::{RestoreFailed, Restored, SubSceneChanged, SubSceneFailed, SubSceneReady},
        ext::{SubSceneAppExt, SubSceneExt},
        format::{NotSaved, PendingModelNode, PrefabInstance},
        level::{InLevel, Level, Levels, Persistent},
        membership::{EndsWithSubScene, InSubScene, SceneSection},
        plugin::{SubScenePlugin, SubSceneSystems},
        sections::SubSceneSections,
        set::SubSceneSet,
        settings::SubSceneSettings,
        source::{SceneBuilder, SceneEntities, SceneEntity, SceneSource},
        subscene::{LoadSubScene, SubScene, SubSceneLoaded, SubSceneState},
    };
    #[cfg(feature = "bevy_world_serialization")]
    pub use crate::{
        events::ChangesDropped,
        memory::SubSceneMemories,
        stable_ref::{StableName, StableRef, StableRefs},
    };
}

/// What the other `bevy_lifespan` crates build on. It changes with them, and is not for games.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "bevy_world_serialization")]
    pub use crate::file::failed_prefabs;

    /// Without files, none has failed.
    #[cfg(not(feature = "bevy_world_serialization"))]
    pub fn failed_prefabs(_: &bevy_ecs::world::World) -> Vec<(String, crate::LoadError, bool)> {
        Vec::new()
    }

    #[cfg(feature = "bevy_world_serialization")]
    pub use crate::save::{
        SavedValue, saved_avian_without_adapter, saved_entities, saved_resources, saved_value,
    };
    #[cfg(feature = "bevy_transform")]
    pub use crate::streaming::{streaming_mistake, streaming_reasons};
    pub use crate::streaming_reason::*;

    #[cfg(not(feature = "bevy_world_serialization"))]
    pub use crate::no_saves::*;
    #[cfg(feature = "bevy_world_serialization")]
    pub use crate::remember::{
        dropped_changes, shared_stable_name, unresolved_references, unresolved_references_in,
    };
    pub use crate::{
        error::LastFailures,
        format::register_file_types,
        load::{LoadGate, Stall, WaitsFor, is_ready, stalled_requests},
    };
}
