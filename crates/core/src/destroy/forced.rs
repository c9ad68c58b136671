//! Deaths that cannot be cancelled, kept in bulk: an unload asks for many on the same terms.

use bevy_ecs::prelude::*;

use crate::death::{Death, DestroyReason};

/// A death that cannot be cancelled. The entity need not participate.
#[derive(Clone, Copy, Debug)]
pub struct ForcedDestroy {
    entity: Entity,
    terms: Terms,
}

/// How the entities of a request die.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Terms {
    reason: DestroyReason,
    /// `None` if each is its own origin.
    origin: Option<Entity>,
    pub ends_ghost: bool,
    pub ends_remains: bool,
}

impl Terms {
    #[inline]
    pub fn death(&self, entity: Entity) -> Death {
        Death {
            reason: self.reason,
            origin: self.origin.unwrap_or(entity),
        }
    }
}

impl ForcedDestroy {
    /// An entity that is already marked keeps its own reason. A ghost is passed over. Remains go
    /// at once, unless this is a kill.
    #[inline]
    pub fn new(entity: Entity, reason: DestroyReason, origin: Entity) -> Self {
        let terms = Terms {
            reason,
            origin: (origin != entity).then_some(origin),
            ends_ghost: false,
            ends_remains: !reason.is_kill(),
        };
        Self { entity, terms }
    }

    /// The same, for a ghost too.
    #[must_use]
    pub fn even_if_ghost(mut self) -> Self {
        self.terms.ends_ghost = true;
        self
    }

    pub(super) fn even_if_remains(mut self) -> Self {
        self.terms.ends_remains = true;
        self
    }
}

/// Requests in the order in which they were made, in runs that share their terms.
#[derive(Default)]
pub(super) struct ForcedList {
    entities: Vec<Entity>,
    /// Each with the position in `entities` at which it begins.
    runs: Vec<(Terms, usize)>,
}

impl ForcedList {
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    pub fn runs(&self) -> impl Iterator<Item = (Terms, &[Entity])> {
        let ends = (self.runs.iter().skip(1)).map(|&(_, start)| start);
        (self.runs.iter().zip(ends.chain([self.entities.len()])))
            .map(|(&(terms, start), end)| (terms, &self.entities[start..end]))
    }

    pub fn append(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
        } else {
            self.extend(other.requests());
        }
    }

    pub fn retain(&mut self, keeps: impl Fn(Entity, Terms) -> bool) {
        let all = core::mem::take(self);
        self.extend(all.requests().filter(|it| keeps(it.entity, it.terms)));
    }

    fn requests(&self) -> impl Iterator<Item = ForcedDestroy> {
        (self.runs()).flat_map(|(terms, entities)| {
            (entities.iter()).map(move |&entity| ForcedDestroy { entity, terms })
        })
    }
}

impl Extend<ForcedDestroy> for ForcedList {
    fn extend<T: IntoIterator<Item = ForcedDestroy>>(&mut self, requests: T) {
        let requests = requests.into_iter();
        self.entities.reserve(requests.size_hint().0);
        requests.for_each(|ForcedDestroy { entity, terms }| {
            if self.runs.last().is_none_or(|&(last, _)| last != terms) {
                self.runs.push((terms, self.entities.len()));
            }
            self.entities.push(entity);
        });
    }
}
