//! A cause with its entity, its symptom and its severity.

use bevy_lifespan_behavior::HoldReason;

use super::cause::Cause;
use crate::{label::EntityLabel, trace::LifecycleGroup};

/// One thing that the doctor has noticed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Finding {
    /// The entity that it is about. `None` for a system, or for the whole world.
    pub entity: Option<EntityLabel>,
    /// What was noticed.
    pub cause: Cause,
}

impl Finding {
    pub(super) fn general(cause: Cause) -> Self {
        let entity = None;
        Self { entity, cause }
    }

    pub(super) fn about(entity: EntityLabel, cause: Cause) -> Self {
        let entity = Some(entity);
        Self { entity, cause }
    }
}

/// How sure the doctor is that something is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FindingSeverity {
    /// Normal for many entities, and the answer if you expected otherwise. Only `explain` lists it.
    Note,
    /// Something is held up. That is a mistake only if it lasts longer than you meant.
    Wait,
    /// A mistake.
    Fault,
}

/// What a [`Cause`] looks like from the outside. It displays as a heading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Symptom {
    /// Initialization did not run.
    NotInitialized,
    /// An entity was not destroyed.
    NotDestroyed,
    /// Clean-up ran for the living, or not for the dead.
    WrongCleanUp,
    /// A child outlived its owner, or got no clean-up.
    ChildLeftOut,
    /// A timer did not fire.
    TimerDidNotFire,
    /// A subscene, a level or a save did not load.
    NotLoaded,
    /// An unload left things behind.
    LeftByUnload,
    /// A behavior did not start.
    BehaviorDidNotStart,
    /// The game stays paused.
    StaysPaused,
    /// A body did not go.
    RemainsStay,
    /// A restored game differs from the one that was saved.
    WrongAfterRestore,
    /// A message did not arrive.
    MessageLost,
    /// A pool does not reuse.
    NoReuse,
    /// A `StableRef` does not resolve.
    ReferenceUnresolved,
    /// A subscene has lost what it remembered.
    NotRemembered,
}

impl Cause {
    /// What it looks like from the outside.
    pub fn symptom(&self) -> Symptom {
        use {Cause::*, LifecycleGroup::*};
        match self {
            NotSetUp | NoInitializeFlag | InitializeFlagOff | Hidden | FullPause | RoundLimit => {
                Symptom::NotInitialized
            }
            OutsideGroup { group, .. } | FiltersByPresence { group, .. } => match group {
                Initialize => Symptom::NotInitialized,
                Destroy => Symptom::WrongCleanUp,
            },
            NoDestroyEntity | NeverMarked | MarkCancelled | GhostWaits => Symptom::NotDestroyed,
            DirectDespawn { .. } | DespawnsWithState | RemovedUnborn | NoEntering => {
                Symptom::WrongCleanUp
            }
            NoLink | OutlivesOwner | DoesNotParticipate => Symptom::ChildLeftOut,
            TimerMissing { .. }
            | TimerPaused { .. }
            | TimerHidden { .. }
            | TimerInfinite { .. }
            | TimerTooLarge { .. } => Symptom::TimerDidNotFire,
            LoadFailed { .. } | LoadStalled { .. } | LoadNotAsked | LoadForOtherRoles { .. } => {
                Symptom::NotLoaded
            }
            Streamed { .. } | StreamingMistake { .. } => Symptom::NotLoaded,
            PrefabFailed { .. } => Symptom::NotLoaded,
            ReferenceUnresolved { .. } | StableNameShared { .. } => Symptom::ReferenceUnresolved,
            ChangesDropped { .. } => Symptom::NotRemembered,
            NotAMember | InSection { .. } | Persistent => Symptom::LeftByUnload,
            BehaviorHeld { .. } => Symptom::BehaviorDidNotStart,
            PauseHeld { .. } => Symptom::StaysPaused,
            RemainsNotReleased => Symptom::RemainsStay,
            AvianAdapterMissing => Symptom::WrongAfterRestore,
            MessageNotKept { .. } => Symptom::MessageLost,
            PoolDoesNotReuse { .. } => Symptom::NoReuse,
        }
    }

    /// How sure the doctor is that something is wrong.
    pub fn severity(&self) -> FindingSeverity {
        use Cause::*;
        match self {
            BehaviorHeld { reason, .. } => match reason {
                HoldReason::NotRegistered => FindingSeverity::Fault,
                HoldReason::MissingBinding(_)
                | HoldReason::Refused(_)
                | HoldReason::SettingUp
                | HoldReason::WaitingFor { .. } => FindingSeverity::Wait,
                _ => FindingSeverity::Note,
            },
            DirectDespawn {
                is_covered: true, ..
            } => FindingSeverity::Note,
            NotSetUp
            | NoEntering
            | AvianAdapterMissing
            | RoundLimit
            | OutsideGroup { .. }
            | FiltersByPresence { .. }
            | DirectDespawn { .. }
            | DespawnsWithState
            | LoadFailed { .. }
            | StreamingMistake { .. }
            | PrefabFailed { .. }
            | StableNameShared { .. }
            | ChangesDropped { .. }
            | TimerMissing { .. }
            | TimerTooLarge { .. } => FindingSeverity::Fault,
            Hidden
            | FullPause
            | GhostWaits
            | RemainsNotReleased
            | PoolDoesNotReuse { .. }
            | LoadStalled { .. }
            | MessageNotKept { .. }
            | TimerPaused { .. }
            | PauseHeld { .. } => FindingSeverity::Wait,
            NoInitializeFlag
            | InitializeFlagOff
            | NoDestroyEntity
            | NeverMarked
            | MarkCancelled
            | RemovedUnborn
            | NoLink
            | OutlivesOwner
            | DoesNotParticipate
            | TimerHidden { .. }
            | TimerInfinite { .. }
            | LoadNotAsked
            | Streamed { .. }
            | ReferenceUnresolved { .. }
            | LoadForOtherRoles { .. }
            | NotAMember
            | InSection { .. }
            | Persistent => FindingSeverity::Note,
        }
    }
}
