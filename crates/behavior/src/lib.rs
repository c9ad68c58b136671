//! The behaviors of `bevy_lifespan`. Games depend on that crate, which re-exports this one.

mod attach;
mod behavior;
mod behavior_type;
mod binding;
mod call;
mod cleanups;
mod config;
mod deferred;
mod destroy_mark;
mod dirty;
mod element;
mod error;
mod ext;
mod flags;
mod hierarchy;
mod hold;
mod interests;
mod lock;
mod machine;
mod plugin;
mod registration;
mod registry;
mod scope;
mod service;
mod stage;
mod timers;
mod tracking;
mod unregistered;

pub use api::*;

/// What `bevy_lifespan` re-exports.
pub mod api {
    pub use crate::{
        attach::{Attach, AttachOutcome},
        behavior::{Behavior, SceneManagerBehavior, ServiceBehavior},
        binding::{
            Ancestor, AtLeastOne, BindingInfo, BindingKind, Descendant, InScene, SceneManager,
            Service, Tagged,
        },
        config::ConfigValue,
        destroy_mark::DestroyMark,
        element::{BehaviorState, BehaviorStatus, Behaviors},
        error::BehaviorError,
        ext::{BehaviorAppExt, BehaviorEntityExt, BehaviorWorldExt},
        flags::{BehaviorEnabled, EditorMode, EntityEnabled},
        hold::{HeldBehavior, HoldReason},
        plugin::BehaviorPlugin,
        scope::CleanupScope,
        service::ServiceExt,
        stage::{
            BehaviorSystems, Cameras, CurrentCamera, Draw, HostFrame, ImmersiveFrame,
            ImmersiveSession, PreRender, SessionVisibility, Stage,
        },
    };
}

/// What the `behavior` macro expands to. None of it is public API.
#[doc(hidden)]
pub mod expansion {
    pub use bevy_ecs::world::World;
    pub use inventory::submit;

    pub use crate::{
        attach::{AttachOutcome, Outcome},
        behavior::{
            Behavior, Kind, Options, SceneManagerBehavior, ServiceBehavior, Step, by_macro,
        },
        call::{CallbackName, Fresh, Shared, is_argument, is_system_param},
        destroy_mark::{DestroyMarkData, destroy_mark},
        registration::{FlagProbe, ReflectedFlag, Registration, UnreflectedFlag},
        stage::Stage,
        unregistered::Declared,
    };
}
