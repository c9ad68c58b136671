//! The states of a subscene, and every transition between them.
//!
//! ```text
//! load      Unloaded ► Reading ► Entering ► Initializing ► Ready
//! unload    any ► Emptying ► Unloaded
//! failure   Reading or Entering ► Emptying ► Failed
//! reload    any ► Emptying ► Entering ► Initializing ► Ready
//! restore   any ► Emptying ► Restoring ► the stage that was saved
//! ```
//!
//! A swap is the load of one level, whose `SourceRead` unloads another. A restore of the whole
//! game takes the same steps as that of a subscene, with all that a save holds as the members.

use crate::{error::LoadError, subscene::SubSceneState};

/// Where a subscene is. `SubSceneState` is the part of it that a game sees.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Stage {
    /// Nothing is in the world, and nothing is asked for.
    #[default]
    Unloaded,
    /// Like `Unloaded`, with the reason.
    Failed(LoadError),
    /// Its source is being read.
    Reading,
    /// Its sections enter, as the frame's budget allows.
    Entering,
    /// The wanted sections are in. It waits for their births, and for the subscenes inside it.
    Initializing,
    /// The load has ended. Sections stream in and out without a change of stage.
    Ready,
    /// It is empty, and a save enters in this frame.
    #[cfg_attr(
        not(feature = "bevy_world_serialization"),
        allow(dead_code, reason = "only saves use it")
    )]
    Restoring,
    /// Its members go through the destroy group. Then it is in the stage that this holds.
    Emptying(Box<Stage>),
}

/// What can happen to a subscene. One that does not apply to its stage changes nothing.
#[derive(Debug)]
pub(crate) enum Transition {
    /// A round found that it should be loaded.
    SwitchedOn,
    /// A round found that it should not be.
    SwitchedOff,
    /// It has a member.
    MemberFound,
    /// The source has passed every check.
    SourceRead,
    /// The same, for a reload.
    ReplacementRead,
    /// No wanted section is missing.
    SectionsEntered,
    /// Nothing is left to wait for.
    MembersInitialized,
    /// The source could not be read, or a section could not enter.
    Fault(LoadError),
    /// The last member has gone.
    Emptied,
    /// A save that is to take its place has passed every check.
    #[cfg(feature = "bevy_world_serialization")]
    SaveRead,
    /// The save has entered, or never will.
    #[cfg(feature = "bevy_world_serialization")]
    RestoreEnded(Stage),
}

impl Stage {
    /// The stage that `transition` leads to, if it applies.
    pub fn after(&self, transition: Transition) -> Option<Self> {
        use {Stage::*, Transition::*};
        // What it is now, or will be once it is empty.
        let (goal, is_emptying) = (self.goal(), self.is_emptying());
        let in_turn = |next: Self| if is_emptying { next.once_empty() } else { next };
        Some(match (goal, transition) {
            (Unloaded | Failed(_), SwitchedOn) => in_turn(Reading),
            (Reading, SourceRead) => in_turn(Entering),
            (Entering, SectionsEntered) if !is_emptying => Initializing,
            (Initializing, MembersInitialized) => Ready,

            (Reading | Entering | Initializing | Ready, SwitchedOff) => Unloaded.once_empty(),
            (Reading | Entering | Initializing | Ready, ReplacementRead) => Entering.once_empty(),
            (Reading | Entering, Fault(error)) => Failed(error).once_empty(),
            (Unloaded | Failed(_) | Restoring, MemberFound) if !is_emptying => {
                goal.clone().once_empty()
            }
            (_, Emptied) if is_emptying => goal.clone(),

            #[cfg(feature = "bevy_world_serialization")]
            (_, SaveRead) => Restoring.once_empty(),
            #[cfg(feature = "bevy_world_serialization")]
            (_, RestoreEnded(next)) => in_turn(next),
            _ => return None,
        })
    }

    /// This stage, after all members have gone.
    pub fn once_empty(self) -> Self {
        match self {
            Self::Emptying(_) => self,
            next => Self::Emptying(Box::new(next)),
        }
    }

    fn goal(&self) -> &Self {
        match self {
            Self::Emptying(next) => next,
            other => other,
        }
    }

    pub fn is_emptying(&self) -> bool {
        matches!(self, Self::Emptying(_))
    }

    /// Whether a load is under way whose sections are not all in.
    pub fn is_loading(&self) -> bool {
        matches!(self.goal(), Self::Reading | Self::Entering)
    }

    pub fn is_loaded(&self) -> bool {
        matches!(self, Self::Initializing | Self::Ready)
    }

    /// Whether it is loading or loaded, and so has a use for its source.
    pub fn is_on(&self) -> bool {
        self.is_loading() || self.is_loaded()
    }

    #[cfg(feature = "bevy_world_serialization")]
    pub fn is_restoring(&self) -> bool {
        *self.goal() == Self::Restoring
    }

    #[cfg(feature = "bevy_world_serialization")]
    pub fn has_failed(&self) -> bool {
        matches!(self.goal(), Self::Failed(_))
    }

    /// Whether it stays as it is until the game asks for something.
    pub fn is_at_rest(&self) -> bool {
        matches!(self, Self::Unloaded | Self::Failed(_) | Self::Ready)
    }

    pub fn public_state(&self, progress: impl FnOnce() -> f32) -> SubSceneState {
        match self {
            Self::Unloaded | Self::Restoring => SubSceneState::Unloaded,
            Self::Failed(error) => SubSceneState::Failed(error.clone()),
            Self::Reading | Self::Entering => SubSceneState::Loading {
                progress: progress(),
            },
            Self::Initializing | Self::Ready => SubSceneState::Loaded,
            Self::Emptying(_) => SubSceneState::Unloading,
        }
    }
}
