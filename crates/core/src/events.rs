//! What a round tells its listeners.

use bevy_ecs::prelude::*;

use crate::death::DestroyEntry;

/// One of the two groups that run in passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GroupKind {
    /// `InitializeSystemGroup`.
    Initialize,
    /// `DestroySystemGroup`.
    Destroy,
}

/// Something that a listener is told of.
#[derive(Clone, Copy)]
pub enum RoundEvent<'a> {
    /// A group is about to run over these entities.
    PassBegan(GroupKind, &'a [Entity]),
    /// That group has run.
    PassEnded(GroupKind, &'a [Entity]),
    /// A buffer that holds commands is about to play.
    PlaybackBegan,
    /// That buffer has played.
    PlaybackEnded {
        /// The phase's type name.
        phase: &'static str,
        /// All commands, the dropped ones included.
        commands: usize,
        /// Commands that had no effect.
        dropped: usize,
    },
    /// These enter, in the pass that begins next if any does. Only in a game with `Entering` or
    /// `Leaving`.
    Entered(&'a [Entity]),
    /// These have left, in the pass that has just ended. Some may be gone already.
    Left(&'a [Entity]),
    /// These have died, and become remains next. They come again in `Despawning`.
    Lingering(&'a [DestroyEntry]),
    /// These are despawned next. Their data can still be read.
    Despawning(&'a [DestroyEntry]),
    /// These of the last `Despawning` were not despawned, and have begun a new life.
    Reused(&'a [Entity]),
    /// The rounds ran out with work left.
    RoundLimitHit,
    /// The holders of the pause have changed.
    PauseChanged,
}
