//! Why a save failed.

use core::{fmt, panic::AssertUnwindSafe};
use std::{io, path::PathBuf};

use bevy_ecs::prelude::*;

use crate::file::panic_text;

/// Why nothing was saved. A file that was there is whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// The entity has no `SubScene`.
    #[error("entity {entity} is not a subscene")]
    #[non_exhaustive]
    NotASubScene {
        /// The entity.
        entity: Entity,
    },
    /// A value has no form that a file can hold, or could not be restored.
    #[error("a value cannot be saved: {cause}")]
    #[non_exhaustive]
    Unwritable {
        /// The fault in words, with the entity, the component, the field and the cure.
        cause: String,
        /// The entity that has the value, if the fault lies in one.
        entity: Option<Entity>,
        /// The type path of the component or resource, if the fault lies in one.
        component: Option<String>,
    },
    /// The save is past `SubSceneSettings::max_bytes`, so it could not be restored.
    #[error("the save is larger than the limit of {limit} bytes (`SubSceneSettings::max_bytes`)")]
    #[non_exhaustive]
    TooLarge {
        /// The limit.
        limit: u64,
    },
    /// A restore has begun to remove what the save would hold, and has not finished.
    #[error("a restore is under way. Save after `Restored` or `RestoreFailed`")]
    #[non_exhaustive]
    Restoring,
    /// The file could not be written.
    #[error("{}: cannot be written: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
}

impl SaveError {
    pub(super) fn unwritable(cause: impl fmt::Display) -> Self {
        Self::Unwritable {
            cause: cause.to_string(),
            entity: None,
            component: None,
        }
    }

    /// A fault in one component of `holder`, an entity with its name, or else in a resource.
    pub(super) fn in_value(
        holder: Option<(Entity, Option<&Name>)>,
        path: &str,
        fault: impl fmt::Display,
    ) -> Self {
        let place = match holder {
            Some((entity, Some(name))) => format!("`{path}` of entity {entity} ({name})"),
            Some((entity, None)) => format!("`{path}` of entity {entity}"),
            None => format!("the resource `{path}`"),
        };
        Self::Unwritable {
            cause: format!("in {place}, {fault}"),
            entity: holder.map(|(entity, _)| entity),
            component: Some(path.to_owned()),
        }
    }

    /// Runs the game's code, in which a panic counts as a failed save.
    pub(super) fn catching<T>(run: impl FnOnce() -> Result<T, Self>) -> Result<T, Self> {
        std::panic::catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| {
            let text = panic_text(&*payload);
            Err(Self::unwritable(format_args!(
                "writing it panicked: {text}"
            )))
        })
    }
}

/// Ends the message about a component that cannot be saved as it is.
pub(super) const CURE: &str =
    "Leave the component out with `never_save`, or store another form of it with `save_as`";
