use core::panic::AssertUnwindSafe;

use bevy_ecs::prelude::*;

use super::{PhaseWriter, Placeholders, Target, placeholder::TargetKind, writer::Step};
use crate::{
    contain::report,
    prefetch::{self, BLOCK},
};

const WHAT: &str = "a phase command";

#[derive(Debug, thiserror::Error)]
#[error(
    "a `Placeholder` was used outside the writer, system run and sort key that made it, so its \
     command was dropped. Use it only there, and keep the real `Entity` from an initialize system"
)]
struct ForeignPlaceholder;

/// How much one playback did.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Played {
    pub commands: usize,
    pub dropped: usize,
}

/// What a command can reach while its buffer plays.
pub(crate) struct Playback<'w> {
    pub world: &'w mut World,
    pub(super) placeholders: Placeholders,
    pub(super) played: Played,
}

impl<'w> Playback<'w> {
    pub(super) fn new(world: &'w mut World) -> Self {
        Self {
            world,
            placeholders: Placeholders::new(),
            played: Played::default(),
        }
    }

    /// Plays the writers of one system run: by sort key, then in the order of recording.
    pub(super) fn play(&mut self, writers: &mut [PhaseWriter]) {
        let mut order = Vec::with_capacity(writers.iter().map(|w| w.segments.len()).sum());
        for (writer, recorded) in (0u32..).zip(&*writers) {
            let segments = (0u32..).zip(&recorded.segments);
            order.extend(segments.map(|(at, segment)| (segment.rank(), writer, at)));
        }
        order.sort_unstable_by_key(|&(rank, ..)| rank);
        let mut last_key = None;
        for block in order.chunks(BLOCK) {
            // The order of the keys is seldom that of the recording, or of the rows.
            for step in [Step::Segment, Step::Op, Step::Command] {
                for &(_, writer, segment) in block {
                    writers[writer as usize].prefetch(segment as usize, step);
                }
            }
            let moved = block.iter().filter_map(|&(_, writer, segment)| {
                writers[writer as usize].segments[segment as usize].moves
            });
            prefetch::removals(self.world, moved);
            for &(_, writer, segment) in block {
                let writer = &mut writers[writer as usize];
                let key = writer.segments[segment as usize].key;
                if last_key.replace(key) != Some(key) {
                    self.placeholders.begin_key(writer.run());
                }
                writer.play_segment(segment as usize, self);
            }
        }
    }

    /// Runs one command. A panic goes to the error handler, so that the rest are not lost.
    #[inline]
    pub(super) fn run(&mut self, command: impl FnOnce(&mut Self)) {
        self.played.commands += 1;
        if let Err(payload) = std::panic::catch_unwind(AssertUnwindSafe(|| command(self))) {
            report(
                self.world,
                WHAT,
                BevyError::panic("a phase command panicked", payload),
            );
        }
    }

    /// The entity behind `target`, or `None` if the command must be dropped.
    #[inline]
    pub(super) fn living(&mut self, target: Target) -> Option<Entity> {
        let entity = match target.0 {
            TargetKind::Entity(entity) => entity,
            TargetKind::Placeholder(placeholder) => self.resolve(|ids| ids.get(placeholder))?,
        };
        let is_alive = self.world.entities().contains_spawned(entity);
        self.played.dropped += usize::from(!is_alive);
        is_alive.then_some(entity)
    }

    /// What `build` makes, or `None` if it used a placeholder from elsewhere.
    pub(super) fn resolve<T>(&mut self, build: impl FnOnce(&Placeholders) -> T) -> Option<T> {
        self.placeholders.take_misuse();
        let built = build(&self.placeholders);
        if self.placeholders.take_misuse() {
            self.played.dropped += 1;
            report(self.world, WHAT, BevyError::error(ForeignPlaceholder));
            return None;
        }
        Some(built)
    }
}
