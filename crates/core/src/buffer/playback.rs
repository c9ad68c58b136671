use core::panic::AssertUnwindSafe;

use bevy_ecs::prelude::*;

use super::{Placeholders, Target, placeholder::TargetKind};
use crate::{
    errors::{assert_same_world, report, report_panic},
    life::Pooled,
    old_links::OldLinks,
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
    /// The serial of the system run whose commands are playing.
    pub recorded_at: u64,
    old_links: Option<OldLinks>,
}

impl<'w> Playback<'w> {
    pub(super) fn new(world: &'w mut World) -> Self {
        Self {
            world,
            placeholders: Placeholders::new(),
            played: Played::default(),
            recorded_at: 0,
            old_links: None,
        }
    }

    /// The commands that follow are those of the system run with this serial.
    pub(super) fn begin_run(&mut self, recorded_at: u64) {
        self.recorded_at = recorded_at;
        self.old_links = OldLinks::since(self.world, recorded_at);
    }

    /// Drops the links to old lives that a `B` has just brought to `entities`.
    #[inline]
    pub fn drop_old_links<B: Bundle>(&mut self, entities: &[Entity]) {
        if let Some(links) = self.old_links {
            self.played.dropped += links.cut::<B>(self.world, entities);
        }
    }

    /// Inserts `bundle` on `entity`, which must exist, less its links to old lives.
    #[inline]
    pub(super) fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        self.world.entity_mut(entity).insert(bundle);
        self.drop_old_links::<B>(&[entity]);
    }

    /// Spawns `bundle`, less its links to old lives.
    #[inline]
    pub(super) fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let entity = self.world.spawn(bundle).id();
        self.drop_old_links::<B>(&[entity]);
        entity
    }

    /// Runs one command. A panic goes to the error handler, so that the rest are not lost.
    #[inline]
    pub(super) fn run(&mut self, command: impl FnOnce(&mut Self)) {
        self.played.commands += 1;
        let id = self.world.id();
        let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| command(self)));
        assert_same_world(self.world, id);
        if let Err(payload) = outcome {
            report_panic(self.world, WHAT, payload);
        }
    }

    /// The entity behind `target`, or `None` if the command must be dropped.
    #[inline]
    pub(super) fn living(&mut self, target: Target) -> Option<Entity> {
        let (entity, is_same_life) = match target.0 {
            TargetKind::Entity(entity) => (
                entity,
                !Pooled::was_reused_since(self.world, entity, self.recorded_at),
            ),
            TargetKind::Life(life) => (life.entity(), life.is_current(self.world)),
            TargetKind::Placeholder(placeholder) => {
                (self.resolve(|ids| ids.get(placeholder))?, true)
            }
        };
        let is_alive = is_same_life && self.world.entities().contains_spawned(entity);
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
