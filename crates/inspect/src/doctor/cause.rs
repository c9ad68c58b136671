use core::{
    fmt,
    hash::{Hash, Hasher},
    panic::Location,
};

use bevy_ecs::prelude::*;
use bevy_lifespan_behavior::HoldReason;
use bevy_lifespan_core::{PauseHolder, PauseMode, SystemLabel, WorldRole};
use bevy_lifespan_subscene::LoadError;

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

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(entity) = &self.entity {
            write!(f, "{entity}: ")?;
        }
        self.cause.fmt(f)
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
}

/// Why something did not happen. It displays as what is the case, and what to change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The world has no lifecycle.
    NotSetUp,
    /// The entity has neither initialize flag.
    NoInitializeFlag,
    /// Its initialize flag is off, and the trace has no birth for it.
    InitializeFlagOff,
    /// It waits to be initialized, and a disabling component hides it.
    Hidden,
    /// It waits to be initialized behind a full pause.
    FullPause,
    /// The rounds ran out with work left.
    RoundLimit,
    /// A system takes `Initializing` or `Destroying` outside its group, where it is always empty.
    #[non_exhaustive]
    OutsideGroup {
        /// The system.
        system: SystemLabel,
        /// Where it belongs.
        group: LifecycleGroup,
    },
    /// A system of a group selects by the presence of the flag, and so sees every participant.
    #[non_exhaustive]
    FiltersByPresence {
        /// The system.
        system: SystemLabel,
        /// The group that it is in.
        group: LifecycleGroup,
    },
    /// The entity has no `DestroyEntity`.
    NoDestroyEntity,
    /// Its `DestroyEntity` has not been written since it was added.
    NeverMarked,
    /// Its `DestroyEntity` has been written, and is off.
    MarkCancelled,
    /// It is a marked ghost, and the server has not removed it.
    GhostWaits,
    /// It was despawned directly, and skipped the destroy group.
    #[non_exhaustive]
    DirectDespawn {
        /// The call, with Bevy's `track_location` feature.
        location: Option<&'static Location<'static>>,
        /// Whether it happened while Bevy's states changed, as `DespawnOnExit` does.
        in_state_transition: bool,
    },
    /// It participates, and Bevy's `DespawnOnExit`, `DespawnOnEnter` or `DespawnWhen` will
    /// despawn it directly.
    DespawnsWithState,
    /// It was removed before it could be initialized, so neither group saw it.
    RemovedUnborn,
    /// It has no owner.
    NoLink,
    /// It has an `OutlivesOwner`.
    OutlivesOwner,
    /// It goes with its owner or subscene, but has no `DestroyEntity`.
    DoesNotParticipate,
    /// It has a `Countdown` whose type has no `DestroyTimer`.
    #[non_exhaustive]
    TimerMissing {
        /// The name of the type.
        countdown: &'static str,
    },
    /// Its timer stands still, because the game or Bevy's virtual time is paused.
    #[non_exhaustive]
    TimerPaused {
        /// The name of the type.
        countdown: &'static str,
    },
    /// Its timer stands still, because a disabling component hides the entity.
    #[non_exhaustive]
    TimerHidden {
        /// The name of the type.
        countdown: &'static str,
    },
    /// Its timer is infinite.
    #[non_exhaustive]
    TimerInfinite {
        /// The name of the type.
        countdown: &'static str,
    },
    /// Its timer is so large that taking one frame off does not change the `f32`.
    #[non_exhaustive]
    TimerTooLarge {
        /// The name of the type.
        countdown: &'static str,
    },
    /// Its last load failed, or the world's last level swap or restore did.
    #[non_exhaustive]
    LoadFailed {
        /// Why.
        error: LoadError,
    },
    /// It is a subscene whose `LoadSubScene` is off.
    LoadNotAsked,
    /// It is a subscene whose `for_roles` leaves out this world's role.
    #[non_exhaustive]
    LoadForOtherRoles {
        /// This world's role.
        role: WorldRole,
    },
    /// Neither it nor an owner is a member of a subscene.
    NotAMember,
    /// It goes with this section, as a member or through an owner, and with no other.
    #[non_exhaustive]
    InSection {
        /// The subscene.
        subscene: Entity,
        /// The section.
        section: u32,
    },
    /// It or an owner is `Persistent`.
    Persistent,
    /// One of its behaviors is not running.
    #[non_exhaustive]
    BehaviorHeld {
        /// The name of the type.
        behavior: &'static str,
        /// What holds it back.
        reason: HoldReason,
    },
    /// Someone holds the pause.
    #[non_exhaustive]
    PauseHeld {
        /// Who.
        holder: PauseHolder,
        /// How.
        mode: PauseMode,
    },
}

// By hand, because not every field can be hashed. Only behaviors have causes by the thousand.
impl Hash for Cause {
    fn hash<H: Hasher>(&self, state: &mut H) {
        core::mem::discriminant(self).hash(state);
        if let Self::BehaviorHeld { behavior, reason } = self {
            (behavior, reason.to_string()).hash(state);
        }
    }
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
            DirectDespawn { .. } | DespawnsWithState | RemovedUnborn => Symptom::WrongCleanUp,
            NoLink | OutlivesOwner | DoesNotParticipate => Symptom::ChildLeftOut,
            TimerMissing { .. }
            | TimerPaused { .. }
            | TimerHidden { .. }
            | TimerInfinite { .. }
            | TimerTooLarge { .. } => Symptom::TimerDidNotFire,
            LoadFailed { .. } | LoadNotAsked | LoadForOtherRoles { .. } => Symptom::NotLoaded,
            NotAMember | InSection { .. } | Persistent => Symptom::LeftByUnload,
            BehaviorHeld { .. } => Symptom::BehaviorDidNotStart,
            PauseHeld { .. } => Symptom::StaysPaused,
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
            NotSetUp
            | RoundLimit
            | OutsideGroup { .. }
            | FiltersByPresence { .. }
            | DirectDespawn { .. }
            | DespawnsWithState
            | LoadFailed { .. }
            | TimerMissing { .. }
            | TimerTooLarge { .. } => FindingSeverity::Fault,
            Hidden | FullPause | GhostWaits | TimerPaused { .. } | PauseHeld { .. } => {
                FindingSeverity::Wait
            }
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
            | LoadForOtherRoles { .. }
            | NotAMember
            | InSection { .. }
            | Persistent => FindingSeverity::Note,
        }
    }
}
