//! What is known about a death.

use core::fmt;

use bevy_ecs::{archetype::ArchetypeId, prelude::*, storage::TableRow};
use bevy_reflect::Reflect;

use crate::storage::EntityRow;

/// Why an entity is destroyed. What it owns dies for the same reason.
///
/// A restore, a level swap and the end of a state all count as [`Self::SceneUnload`]. Loot and
/// score usually belong to a kill alone: see [`Self::is_kill`], and [`Death`] for an example.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[reflect(Clone, Debug, PartialEq, Hash)]
#[type_path = "bevy_lifespan"]
#[non_exhaustive]
pub enum DestroyReason {
    /// Something enabled its `DestroyEntity`.
    Request,
    /// Its `DestroyTimer` ran out.
    Timer,
    /// Its subscene was unloaded.
    SceneUnload,
    /// The world is shutting down.
    Shutdown,
    /// Something despawned it directly. Only `Leaving` shows such an entity.
    Despawned,
}

impl DestroyReason {
    /// Whether gameplay ended the entity, by request or by timer.
    pub fn is_kill(self) -> bool {
        matches!(self, Self::Request | Self::Timer)
    }
}

impl fmt::Display for DestroyReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Request => "request",
            Self::Timer => "timer",
            Self::SceneUnload => "scene unload",
            Self::Shutdown => "shutdown",
            Self::Despawned => "direct despawn",
        })
    }
}

/// Why an entity dies, and where that began.
///
/// [`Destroying`](crate::Destroying) and [`Leaving`](crate::Leaving) give it while the destroy
/// group runs. Once that pass is over, `origin` may be gone, so read what you need from it there.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Resource, Default)]
/// struct KillFeed(Vec<Death>);
///
/// fn report(dying: Destroying<(), With<LinkedTo>>, mut feed: ResMut<KillFeed>) {
///     feed.0.extend(dying.with_deaths().map(|((), death)| death));
/// }
///
/// let mut game = Harness::default();
/// game.init_resource::<KillFeed>().add_systems(DestroySystemGroup, report);
/// let ship = game.world_mut().spawn(Lifecycle::default()).destroy().id();
/// game.world_mut().spawn((Lifecycle::default(), LinkedTo(ship)));
///
/// let turret = game.step().world().resource::<KillFeed>().0[0];
/// assert_eq!((turret.reason, turret.origin), (DestroyReason::Request, ship));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Death {
    /// The reason that `origin` was marked for.
    pub reason: DestroyReason,
    /// Where the destruction began: the entity itself, an owner, or the subscene that unloads.
    pub origin: Entity,
}

/// An entity that the current destroy step removes.
#[derive(Clone, Copy, Debug)]
pub struct DestroyEntry {
    /// The entity.
    pub entity: Entity,
    /// Why it goes. Not a [`Death`], whose padding would make the list a fifth longer.
    pub reason: DestroyReason,
    /// Where its destruction began.
    pub origin: Entity,
    /// The dying owner that took it along.
    pub owner: Option<Entity>,
    /// Whether the destroy group sees it.
    pub status: CleanupStatus,
    pub(crate) archetype: ArchetypeId,
    pub(crate) row: TableRow,
}

impl DestroyEntry {
    #[inline]
    pub(crate) fn new(
        at: EntityRow,
        death: Death,
        owner: Option<Entity>,
        status: CleanupStatus,
    ) -> Self {
        Self {
            entity: at.entity,
            reason: death.reason,
            origin: death.origin,
            owner,
            status,
            archetype: at.archetype,
            row: at.row,
        }
    }

    #[inline]
    pub(crate) fn death(&self) -> Death {
        Death {
            reason: self.reason,
            origin: self.origin,
        }
    }

    #[inline]
    pub(crate) fn row(&self) -> EntityRow {
        EntityRow {
            entity: self.entity,
            archetype: self.archetype,
            row: self.row,
        }
    }

    #[inline]
    pub(crate) fn set_row(&mut self, now: EntityRow) {
        (self.archetype, self.row) = (now.archetype, now.row);
    }
}

/// Whether the destroy group sees the entity of a [`DestroyEntry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CleanupStatus {
    /// The group has yet to see it.
    Waiting,
    /// The group has seen it.
    CleanedUp,
    /// It has no `DestroyEntity`.
    NotParticipating,
    /// It could not be initialized, so neither group sees it.
    NeverInitialized,
    /// It died in an earlier step, and has lingered since.
    Remains,
}
