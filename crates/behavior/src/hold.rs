//! Why an element has not started.

use core::fmt;
use std::borrow::Cow;

use bevy_ecs::prelude::*;

use crate::binding::BindingInfo;

/// Why an element is not both active and started. It reads as a clause: "its own flag is off".
///
/// See [`BehaviorWorldExt`](crate::BehaviorWorldExt) for an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HoldReason {
    /// Its type was never passed to `add_behavior`.
    NotRegistered,
    /// No round has served it yet, or a full pause or hiding keeps its entity from being
    /// initialized.
    NotInitialized,
    /// A required binding finds nothing, or only behaviors that are not attached.
    MissingBinding(BindingInfo),
    /// `attached` refused or failed, with this reason.
    Refused(Cow<'static, str>),
    /// Its async set-up is still running.
    SettingUp,
    /// Another behavior must finish its set-up or be enabled first: one that it binds to, or one
    /// of its own entity.
    #[non_exhaustive]
    WaitingFor {
        /// The entity of that behavior.
        entity: Entity,
        /// Its type name.
        behavior: &'static str,
    },
    /// Its `BehaviorEnabled` is off.
    Disabled,
    /// Its entity's `EntityEnabled` is off, or its entity is hidden.
    DisabledEntity,
    /// This ancestor's `EntityEnabled` is off, or it is hidden. It is the nearest such one.
    DisabledAncestor(Entity),
    /// `detach_behavior` was called.
    Detached,
    /// `EditorMode` is on.
    EditorMode,
}

impl fmt::Display for HoldReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotRegistered => f.write_str("its type was never passed to `add_behavior`"),
            Self::NotInitialized => f.write_str("it waits for a round to initialize it"),
            Self::MissingBinding(binding) => write!(f, "it needs {binding}"),
            Self::Refused(reason) => write!(f, "it refused to attach: {reason}"),
            Self::SettingUp => f.write_str("its set-up is still running"),
            Self::WaitingFor { entity, behavior } => {
                write!(f, "it waits for `{behavior}` on entity {entity}")
            }
            Self::Disabled => f.write_str("its own flag is off"),
            Self::DisabledEntity => f.write_str("its entity is disabled"),
            Self::DisabledAncestor(entity) => write!(f, "its ancestor {entity} is disabled"),
            Self::Detached => f.write_str("it was detached"),
            Self::EditorMode => f.write_str("the world is in editor mode"),
        }
    }
}

/// An element that is not running, from `BehaviorWorldExt::held_behaviors`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeldBehavior {
    /// Its entity.
    pub entity: Entity,
    /// Its type name.
    pub behavior: &'static str,
    /// What holds it back.
    pub reason: HoldReason,
}

impl fmt::Display for HeldBehavior {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            entity,
            behavior,
            reason,
        } = self;
        write!(f, "`{behavior}` on entity {entity} is held back: {reason}")
    }
}
