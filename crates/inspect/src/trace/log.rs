//! The events that are kept, and their text.

use core::fmt::{self, Write};
use std::collections::{BTreeSet, VecDeque};

use bevy_ecs::{entity::EntityHashSet, prelude::*};

use super::event::TraceEvent;

/// An excerpt shows this many events on each side of one that it is about.
const CONTEXT: usize = 3;
/// An excerpt is about at most this many events.
const MOST_MARKED: usize = 12;

/// The latest lifecycle events of a world, oldest first. A `TracePlugin` records it.
///
/// It displays as one line for each event, without times, so two runs of a deterministic game
/// give the same text.
///
/// ```
/// # use bevy_lifespan::{Harness, TraceEventKind, prelude::*};
/// let mut game = Harness::default();
/// let rock = game.world_mut().spawn(Lifecycle::default()).id();
///
/// let birth = game.step().trace().events_of(rock).next().unwrap();
/// assert_eq!((birth.frame(), birth.kind()), (1, &TraceEventKind::Birth));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub(super) events: VecDeque<TraceEvent>,
    /// Only the frames that have events.
    pub(super) frames: VecDeque<FrameRecord>,
    pub(super) frame: u32,
    capacity: usize,
    pub(super) dropped: u64,
    pub(super) is_narrowed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct FrameRecord {
    pub frame: u32,
    /// Living participants at the end of the frame.
    pub population: usize,
}

impl Trace {
    /// The events that are kept, oldest first.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &TraceEvent> + ExactSizeIterator {
        self.events.iter()
    }

    /// The events of one entity, oldest first. This searches the whole trace.
    ///
    /// A pooled entity has many lives, and each after the first begins with
    /// [`Reused`](super::TraceEventKind::Reused).
    pub fn events_of(&self, entity: Entity) -> impl DoubleEndedIterator<Item = &TraceEvent> {
        (self.events.iter()).filter(move |event| event.entity == Some(entity))
    }

    /// The latest frame to have begun. The first is 1.
    pub fn frame(&self) -> u32 {
        self.frame
    }

    /// How many of the oldest events have been dropped to stay within the capacity.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// Whether `TracePlugin::only` leaves some entities out.
    pub fn is_narrowed(&self) -> bool {
        self.is_narrowed
    }

    /// The lines around the events of `entities`, with those events marked. Where there are many,
    /// it keeps the latest. Where there are none, it shows the end of the trace.
    pub fn excerpt(&self, entities: impl IntoIterator<Item = Entity>) -> String {
        let entities: EntityHashSet = entities.into_iter().collect();
        let is_marked =
            |at: &usize| (self.events[*at].entity).is_some_and(|e| entities.contains(&e));
        let len = self.events.len();
        let marked = (0..len).rev().filter(is_marked).take(MOST_MARKED);
        let mut shown: BTreeSet<_> = marked
            .flat_map(|at| at.saturating_sub(CONTEXT)..len.min(at + CONTEXT + 1))
            .collect();
        if shown.is_empty() {
            shown.extend(len.saturating_sub(MOST_MARKED)..len);
        }

        let mut text = String::new();
        _ = self.write_dropped(&mut text);
        let mut next = 0;
        for at in shown {
            if at > next {
                text.push_str("  ...\n");
            }
            let mark = if is_marked(&at) { '>' } else { ' ' };
            _ = writeln!(text, "{mark} {}", self.events[at]);
            next = at + 1;
        }
        if next < len {
            text.push_str("  ...\n");
        } else if len == 0 {
            text.push_str("  (no events)\n");
        }
        text
    }

    fn write_dropped(&self, out: &mut impl Write) -> fmt::Result {
        match self.dropped {
            0 => Ok(()),
            dropped => writeln!(out, "({dropped} older events were dropped)"),
        }
    }

    #[inline]
    pub(super) fn push(&mut self, event: TraceEvent) {
        if self.events.len() >= self.capacity {
            self.dropped += 1;
            if self.events.pop_front().is_none() {
                return;
            }
        }
        self.events.push_back(event);
    }

    /// Moves the events of `newer` to the end.
    pub(super) fn append(&mut self, newer: &mut Self) {
        self.dropped += core::mem::take(&mut newer.dropped);
        let excess = (self.events.len() + newer.events.len()).saturating_sub(self.capacity);
        let excess = excess.min(self.events.len());
        self.events.drain(..excess);
        self.dropped += excess as u64;
        self.events.append(&mut newer.events);
    }

    pub(super) fn set_capacity(&mut self, capacity: usize) {
        let excess = self.events.len().saturating_sub(capacity);
        self.events.drain(..excess);
        self.dropped += excess as u64;
        self.capacity = capacity;
    }

    /// Notes the population of the present frame, if it has an event.
    pub(super) fn note_population(&mut self, population: usize) {
        let frame = self.frame;
        let (Some(oldest), Some(newest)) = (self.events.front(), self.events.back()) else {
            return;
        };
        if newest.frame != frame {
            return;
        }
        while (self
            .frames
            .pop_front_if(|record| record.frame < oldest.frame))
        .is_some()
        {}
        self.frames.pop_back_if(|record| record.frame == frame);
        self.frames.push_back(FrameRecord { frame, population });
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_dropped(f)?;
        self.events().try_for_each(|event| writeln!(f, "{event}"))
    }
}
