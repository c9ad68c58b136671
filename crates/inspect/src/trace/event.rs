use core::{fmt, panic::Location, time::Duration};
use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{DestroyReason, PauseHolder, PauseMode, SystemLabel, internal::GroupKind};
use bevy_lifespan_subscene::SubSceneState;

use crate::label::{EntityLabel, list};

/// One of the two groups that run in passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LifecycleGroup {
    /// `InitializeSystemGroup`.
    Initialize,
    /// `DestroySystemGroup`.
    Destroy,
}

impl LifecycleGroup {
    pub(crate) fn of(kind: GroupKind) -> Self {
        match kind {
            GroupKind::Initialize => Self::Initialize,
            GroupKind::Destroy => Self::Destroy,
        }
    }

    pub(crate) fn schedule(self) -> bevy_ecs::schedule::InternedScheduleLabel {
        use bevy_ecs::schedule::ScheduleLabel;
        match self {
            Self::Initialize => bevy_lifespan_core::InitializeSystemGroup.intern(),
            Self::Destroy => bevy_lifespan_core::DestroySystemGroup.intern(),
        }
    }
}

impl fmt::Display for LifecycleGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.schedule())
    }
}

/// One entry of a `Trace`.
#[derive(Clone, Debug)]
pub struct TraceEvent {
    pub(super) frame: u32,
    pub(super) seconds_taken: f32,
    pub(super) nanos: u64,
    pub(super) entity: Option<Entity>,
    pub(super) name: Option<Arc<Name>>,
    pub(super) subscene: Option<Entity>,
    pub(super) kind: TraceEventKind,
}

/// What a [`TraceEvent`] tells of.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum TraceEventKind {
    /// A group ran. The births or deaths that it served follow it.
    #[non_exhaustive]
    Pass {
        /// The group.
        group: LifecycleGroup,
        /// How many entities the pass had.
        entities: u32,
    },
    /// A system that reads a pass, as by `Initializing`, did not run in the pass before this
    /// event, and has missed its entities for good.
    #[non_exhaustive]
    SystemSkipped {
        /// The system.
        system: Box<SystemLabel>,
    },
    /// A phase buffer played.
    #[non_exhaustive]
    Playback {
        /// The name of the phase's type, without its module.
        phase: &'static str,
        /// All commands, the dropped ones included.
        commands: u32,
        /// Commands that had no effect.
        dropped: u32,
    },
    /// The entity went through `InitializeSystemGroup`.
    Birth,
    /// The entity died. It was despawned then, unless it lingered or a pool reused it.
    #[non_exhaustive]
    Death {
        /// Why.
        reason: DestroyReason,
        /// Where the destruction began: the entity itself, an owner, or the subscene that unloads.
        origin: Entity,
        /// The dying owner that took it along.
        owner: Option<Entity>,
        /// Whether it had a `DestroyEntity`.
        participated: bool,
        /// Whether `DestroySystemGroup` saw it. It does not see an entity that does not
        /// participate, or one that could not be initialized.
        cleaned_up: bool,
    },
    /// A participating entity was despawned directly, so no `Destroying` system saw it.
    #[non_exhaustive]
    DirectDespawn {
        /// The call, with Bevy's `track_location` feature.
        location: Option<&'static Location<'static>>,
        /// Whether it happened while Bevy's states changed, as `DespawnOnExit` does.
        in_state_transition: bool,
    },
    /// The entity, a subscene, is in another state.
    #[non_exhaustive]
    SubSceneChanged {
        /// Its new state.
        state: Box<SubSceneState>,
        /// For a cell that loads or unloads: the anchor, its distance and the radius that decides.
        reason: Option<Box<String>>,
    },
    /// The entity, a subscene, is ready: its members are initialized.
    SubSceneReady,
    /// The entity, a subscene, has just become ready, and a member's `StableRef` finds nothing.
    #[non_exhaustive]
    ReferenceUnresolved {
        /// The member, the reference and the reason, in words.
        reference: Box<String>,
    },
    /// The holders of the pause changed.
    #[non_exhaustive]
    Pause {
        /// Who holds it now, and how. None means that the game goes on.
        holders: Box<[(PauseHolder, PauseMode)]>,
    },
    /// The rounds ran out with work left.
    RoundLimit,
    /// The entity began its stay in the world. Only in a game that has `Entering` or `Leaving`.
    Entered,
    /// The entity ended its stay. After a direct despawn, only if a `Leaving` names its components.
    Left,
    /// The entity has just died, and stays as `Remains`.
    Lingered,
    /// The entity, which was `Remains`, was despawned.
    RemainsRemoved,
    /// A pool took the dead entity over. Its later events are those of a new life.
    Reused,
}

impl TraceEventKind {
    /// Whether it is a step in an entity's life.
    pub(super) fn is_of_life(&self) -> bool {
        use TraceEventKind::*;
        matches!(self, Birth | Death { .. } | DirectDespawn { .. })
            || matches!(self, Entered | Left | Lingered | RemainsRemoved | Reused)
    }

    /// A word that the exports sort events by.
    pub(super) fn category(&self) -> &'static str {
        match self {
            Self::Pass { group, .. } => match group {
                LifecycleGroup::Initialize => "initialize",
                LifecycleGroup::Destroy => "destroy",
            },
            Self::Playback { .. } => "playback",
            Self::Birth => "birth",
            Self::Death { .. } => "death",
            Self::Entered | Self::Left => "stay",
            Self::Lingered | Self::RemainsRemoved => "remains",
            Self::Reused => "reuse",
            Self::DirectDespawn { .. } => "despawn",
            Self::SubSceneChanged { .. }
            | Self::SubSceneReady
            | Self::ReferenceUnresolved { .. } => "subscene",
            Self::Pause { holders } if holders.is_empty() => "resume",
            Self::Pause { .. } => "pause",
            Self::SystemSkipped { .. } | Self::RoundLimit => "warning",
        }
    }
}

impl TraceEvent {
    /// Its frame. The first is 1, and what happens between two frames counts to the earlier.
    pub fn frame(&self) -> u32 {
        self.frame
    }

    /// When it began, in real time since the recorder was added.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.nanos)
    }

    /// How long a pass or a playback took. Zero for the rest.
    pub fn duration(&self) -> Duration {
        Duration::from_secs_f32(self.seconds_taken)
    }

    /// The entity that it is about.
    pub fn entity(&self) -> Option<Entity> {
        self.entity
    }

    /// The [`Name`] that the entity had. For a direct despawn, it is the name at birth. A
    /// subscene without one goes by its source.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref().map(Name::as_str)
    }

    /// The subscene that the entity was a member of, at a birth or a death.
    pub fn subscene(&self) -> Option<Entity> {
        self.subscene
    }

    /// What happened.
    pub fn kind(&self) -> &TraceEventKind {
        &self.kind
    }

    /// The entity with its name.
    pub fn label(&self) -> Option<EntityLabel> {
        Some(EntityLabel::named(self.entity?, self.name()))
    }

    /// What happened, in words, without the frame.
    pub(crate) fn summary(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            if let Some(label) = self.label() {
                write!(f, "{label} ")?;
            }
            self.write_predicate(f)
        })
    }

    /// The summary without the entity.
    pub(super) fn predicate(&self) -> impl fmt::Display {
        fmt::from_fn(|f| self.write_predicate(f))
    }

    fn write_predicate(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use TraceEventKind::*;
        match &self.kind {
            Pass { group, entities } => write!(f, "{group} ran, entities: {entities}"),
            SystemSkipped { system } => write!(f, "{system} was skipped"),
            Playback {
                phase,
                commands,
                dropped,
            } => write!(
                f,
                "{phase} played, commands: {commands}, dropped: {dropped}"
            ),
            Birth => write!(f, "was initialized"),
            &Death {
                reason,
                origin,
                owner,
                cleaned_up,
                ..
            } => {
                let verb = if cleaned_up { "destroyed" } else { "removed" };
                write!(f, "was {verb} by {reason}")?;
                if let Some(owner) = owner {
                    write!(f, ", with its owner {owner}")?;
                }
                if Some(origin) != self.entity && Some(origin) != owner {
                    write!(f, ", starting from {origin}")?;
                }
                f.write_str(if cleaned_up { "" } else { ", with no clean-up" })
            }
            DirectDespawn { location, .. } => {
                write!(f, "was despawned directly")?;
                location.map_or(Ok(()), |location| write!(f, " at {location}"))
            }
            SubSceneChanged { state, reason } => {
                match &**state {
                    SubSceneState::Unloaded => write!(f, "is unloaded"),
                    SubSceneState::Loading { .. } => write!(f, "is loading"),
                    SubSceneState::Loaded => write!(f, "is loaded"),
                    SubSceneState::Unloading => write!(f, "is unloading"),
                    SubSceneState::Failed(error) => write!(f, "failed to load: {error}"),
                    other => write!(f, "is {other:?}"),
                }?;
                (reason.iter()).try_for_each(|reason| write!(f, ": {reason}"))
            }
            Entered => write!(f, "entered"),
            Left => write!(f, "left"),
            Lingered => write!(f, "stays as remains"),
            RemainsRemoved => write!(f, "was removed as remains"),
            Reused => write!(f, "was reused, for a new life"),
            ReferenceUnresolved { reference } => write!(f, "has the member {reference}"),
            SubSceneReady => write!(f, "is ready"),
            Pause { holders } if holders.is_empty() => write!(f, "the pause ended"),
            Pause { holders } => {
                let holds = holders
                    .iter()
                    .map(|(who, mode)| format!("{who} ({mode:?})"));
                write!(f, "paused by {}", list(holds))
            }
            RoundLimit => write!(f, "the rounds ran out with work left"),
        }
    }
}

impl fmt::Display for TraceEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "frame {}: {}", self.frame, self.summary())
    }
}
