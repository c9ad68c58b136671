//! Where the crates above the core join a round.

use bevy_ecs::{prelude::*, world::DeferredWorld};

use crate::death::Doomed;

/// Returns whether it did anything, in which case another round follows.
pub(crate) type Step = fn(&mut World) -> bool;

/// Functions that the lifecycle calls, in the order in which they were added.
#[derive(Resource, Default)]
pub struct Hooks {
    /// After each initialize step, whether or not it had a pass.
    pub after_initialize: Vec<Step>,
    /// Before the marked entities are gathered. The place to add `Sentences`.
    pub before_destroy: Vec<Step>,
    /// After the destroy group, with every entity that is about to be despawned. Returns whether
    /// it may have changed the world's structure.
    pub before_despawn: Vec<fn(&mut World, &[Doomed]) -> bool>,
    /// At the end of each round.
    pub after_destroy: Vec<Step>,
    /// Told what happens. They must not queue commands.
    pub listeners: Vec<fn(DeferredWorld, &Happening)>,
}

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
pub enum Happening<'a> {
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
    /// These are despawned next. Their data can still be read.
    Despawning(&'a [Doomed]),
    /// The rounds ran out with work left.
    RoundLimitHit,
    /// The holders of the pause have changed.
    PauseChanged,
}

impl Hooks {
    /// Calls `call` with each function of `list`, which may grow meanwhile.
    pub(crate) fn each<T: Copy>(
        world: &mut World,
        list: fn(&Self) -> &[T],
        mut call: impl FnMut(&mut World, T) -> bool,
    ) -> bool {
        let mut any = false;
        for index in 0.. {
            let hook = world
                .get_resource::<Self>()
                .and_then(|hooks| list(hooks).get(index));
            let Some(&hook) = hook else { break };
            any |= call(world, hook);
        }
        any
    }

    pub(crate) fn run(world: &mut World, list: fn(&Self) -> &[Step]) -> bool {
        Self::each(world, list, |world, step| step(world))
    }

    pub(crate) fn tell(world: &mut World, happening: Happening) {
        Self::each(
            world,
            |hooks| &hooks.listeners,
            |world, listener| {
                listener(world.into(), &happening);
                false
            },
        );
    }
}
