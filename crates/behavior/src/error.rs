//! Why a request failed.

use bevy_ecs::prelude::*;

/// A request that could not be met. It goes to Bevy's error handler, and changes nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BehaviorError {
    /// The element is destroyed, or its entity is.
    #[error(
        "`{behavior}` on entity {entity} is destroyed, which is final. Insert a new one on a \
         living entity instead of attaching it"
    )]
    #[non_exhaustive]
    Destroyed {
        /// Its entity.
        entity: Entity,
        /// Its type name.
        behavior: &'static str,
    },
    /// The entity never had the behavior, or its type is not registered.
    #[error("entity {entity} has no `{behavior}`, or that type was never passed to `add_behavior`")]
    #[non_exhaustive]
    Missing {
        /// The entity.
        entity: Entity,
        /// The type name.
        behavior: &'static str,
    },
    /// The world has no service of this type.
    #[error("the world has no service `{behavior}`. Add it with `add_service`")]
    #[non_exhaustive]
    NoService {
        /// The type name.
        behavior: &'static str,
    },
    /// The world has a service of this type already.
    #[error(
        "the world already has the service `{behavior}`. Remove that one before adding another"
    )]
    #[non_exhaustive]
    DuplicateService {
        /// The type name.
        behavior: &'static str,
    },
}
