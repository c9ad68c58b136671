use core::{
    hash::{Hash, Hasher},
    panic::Location,
};

use bevy_ecs::{prelude::*, schedule::InternedScheduleLabel};
use bevy_lifespan_behavior::HoldReason;
use bevy_lifespan_core::{PauseHolder, PauseMode, SystemLabel, WorldRole};
use bevy_lifespan_subscene::LoadError;

use crate::trace::LifecycleGroup;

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
    /// A system takes `Initializing`, `Entering`, `Destroying` or `Leaving` outside its group.
    #[non_exhaustive]
    OutsideGroup {
        /// The system.
        system: SystemLabel,
        /// Where it belongs.
        group: LifecycleGroup,
        /// Whether the parameter is `Entering` or `Leaving`, which fail there. The others are empty.
        fails: bool,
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
    /// It was despawned directly, so no `Destroying` system saw it.
    #[non_exhaustive]
    DirectDespawn {
        /// The call, with Bevy's `track_location` feature.
        location: Option<&'static Location<'static>>,
        /// Whether it happened while Bevy's states changed, as `DespawnOnExit` does.
        in_state_transition: bool,
        /// Whether all of the game's clean-up systems take `Leaving`, which makes it no mistake.
        is_covered: bool,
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
    /// The last load or reload of a prefab file failed.
    #[non_exhaustive]
    PrefabFailed {
        /// The asset path that was asked for.
        path: String,
        /// Why.
        error: LoadError,
        /// Whether a prefab that was read from it earlier still serves.
        keeps_old: bool,
    },
    /// It is a subscene whose `LoadSubScene` is off.
    LoadNotAsked,
    /// It is a subscene whose `for_roles` leaves out this world's role.
    #[non_exhaustive]
    LoadForOtherRoles {
        /// This world's role.
        role: WorldRole,
    },
    /// It is a cell, or has a section that is one, so anchors decide whether that is loaded.
    #[non_exhaustive]
    Streamed {
        /// The section, or 0 for the whole subscene.
        section: u32,
        /// The anchor that holds it, or else the nearest. `None` if there is no valid one.
        anchor: Option<Entity>,
        /// The anchor, its distance and the radius that decides, in words.
        reason: String,
    },
    /// Its `StreamingAnchor`, its `StreamingBounds` or its position as a roamer cannot be used.
    #[non_exhaustive]
    StreamingMistake {
        /// What is wrong, in words.
        mistake: String,
    },
    /// A `StableRef` in one of its components finds no entity.
    #[non_exhaustive]
    ReferenceUnresolved {
        /// The reference, its component and the reason, in words.
        reference: String,
    },
    /// Another entity has its `StableName` too, so a reference finds neither.
    #[non_exhaustive]
    StableNameShared {
        /// The name.
        name: String,
    },
    /// It is a subscene that remembered changes to members which its source no longer has.
    #[non_exhaustive]
    ChangesDropped {
        /// Those members.
        members: Vec<String>,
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
    /// It was restored or cloned, so it was never initialized in this world. The game has
    /// `Destroying` systems, which will see it, and none that takes `Entering`.
    NoEntering,
    /// It is remains that have waited for a release for more than five seconds of virtual time.
    RemainsNotReleased,
    /// A load, a swap or a restore has got no further in 120 frames.
    #[non_exhaustive]
    LoadStalled {
        /// Its source.
        file: String,
        /// Whether it is a restore.
        is_restore: bool,
        /// What holds it up, in words.
        waits_for: String,
    },
    /// A save or a memory has held types of avian, and the app lacks `AvianLifecyclePlugin`.
    AvianAdapterMissing,
    /// The pause began ahead of the fixed steps, while a message for them was unread.
    #[non_exhaustive]
    MessageNotKept {
        /// The schedule that uses the message.
        schedule: InternedScheduleLabel,
        /// The type of its queue, with Bevy's `debug` feature.
        queue: Option<String>,
    },
    /// A pool has passed over entities that had just died, and spawns more than it reuses.
    #[non_exhaustive]
    PoolDoesNotReuse {
        /// The type of its bundle.
        pool: String,
        /// The latest obstacle and its cure, in words.
        reason: String,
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
