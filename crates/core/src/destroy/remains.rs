//! Takes the entities that linger out of a plan, and asks for their removal when it is time.

use core::time::Duration;
use std::collections::BTreeSet;

use bevy_ecs::{entity::EntityIndexSet, prelude::*};
use bevy_time::{Time, Virtual};

use super::{dispose::Disposers, plan::DestroyPlan, removal, request::DestroyExt};
use crate::{
    death::{CleanupStatus, DestroyEntry},
    errors::catch_and_report,
    events::RoundEvent,
    linger::{Linger, Remains},
    ownership::{owners_of, walk_down},
    pause::PauseGame,
    slots::Slots,
};

const WHAT: &str = "a hook or observer on remains";

/// When each timed body goes, soonest first.
#[derive(Resource, Default)]
struct Deadlines(BTreeSet<(Duration, Entity)>);

fn now(world: &World) -> Option<Duration> {
    world.get_resource::<Time<Virtual>>().map(Time::elapsed)
}

/// Releases the remains whose time is up. Without a clock, that is all that have a time.
pub(crate) fn release_expired(world: &mut World) {
    let first_expired = |world: &World| {
        let &(deadline, entity) = world.get_resource::<Deadlines>()?.0.first()?;
        now(world)
            .is_none_or(|now| deadline <= now)
            .then_some(entity)
    };
    while let Some(entity) = first_expired(world) {
        world.resource_mut::<Deadlines>().0.pop_first();
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.release_remains();
        }
    }
}

/// The entities of a plan that stay in the world.
#[derive(Default)]
pub(super) struct Lingering {
    staying: EntityIndexSet,
    /// Those that stay by their own `Linger`.
    roots: EntityIndexSet,
    /// Those that have an owner which goes, each with that as its `owner`. A parent comes first.
    pub unlinked: Vec<DestroyEntry>,
}

impl Lingering {
    pub fn find(world: &World, plan: &DestroyPlan) -> Self {
        if !plan.has_linger() {
            return Self::default();
        }
        let entries = || plan.entries().iter();
        let killed: EntityIndexSet = (entries().filter(|entry| can_stay(entry)))
            .map(|entry| entry.entity)
            .collect();
        let lingers = |&entity: &Entity| match world.get::<Remains>(entity) {
            Some(remains) => remains.linger.is_some(),
            None => world.get(entity).copied().is_some_and(Linger::stays),
        };
        let with_members = |roots: &EntityIndexSet| {
            walk_down(world, roots.iter().copied(), |member| {
                killed.contains(&member)
            })
        };
        let candidates: EntityIndexSet = killed.iter().copied().filter(lingers).collect();
        let staying = with_members(&candidates);
        let owners = |entity| owners_of(world, entity).map(|(owner, _)| owner);

        let is_topmost = |&entity: &Entity| owners(entity).all(|owner| !staying.contains(&owner));
        let mut roots: EntityIndexSet = candidates.iter().copied().filter(is_topmost).collect();
        // In a cycle none is topmost, and each keeps its own time.
        let reached = with_members(&roots);
        roots.extend(candidates.into_iter().filter(|e| !reached.contains(e)));

        let with_lost_owner = |entry: &DestroyEntry| {
            let goes = |owner: &Entity| plan.contains(*owner) && !staying.contains(owner);
            let parent = world.get(entry.entity).map(ChildOf::parent);
            let owner = parent.into_iter().chain(owners(entry.entity)).find(goes)?;
            Some(DestroyEntry {
                owner: Some(owner),
                ..*entry
            })
        };
        let staying_entries = entries().filter(|entry| staying.contains(&entry.entity));
        Self {
            unlinked: staying_entries.filter_map(with_lost_owner).collect(),
            staying,
            roots,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.staying.is_empty()
    }

    /// Turns them into remains, and takes them out of `plan`, which must then be revised.
    pub fn keep(&self, world: &mut World, plan: &mut DestroyPlan) {
        Disposers::postpone(world, plan, &self.staying);
        removal::unlink_survivors(world, plan);
        for entry in &self.unlinked {
            let owners = owners_of(world, entry.entity);
            let going = owners.filter(|(o, _)| plan.contains(*o) && !self.staying.contains(o));
            for (_, link) in going.collect::<Vec<_>>() {
                edit(world, entry.entity, |mut e| _ = e.remove_by_id(link));
            }
        }
        let mut kept = plan.extract(|entity| self.staying.contains(&entity));
        kept.retain(|entry| entry.status != CleanupStatus::Remains);
        Slots::emit(world, RoundEvent::Lingering(&kept));

        let died_at = now(world).unwrap_or_default();
        for entry in kept {
            let (entity, death) = (entry.entity, entry.death());
            let linger = (world.get(entity).copied()).filter(|_| self.roots.contains(&entity));
            if let Some(time) = linger.and_then(Linger::duration) {
                let deadline = (died_at.saturating_add(time), entity);
                world.get_resource_or_init::<Deadlines>().0.insert(deadline);
            }
            // Its own pause would stop the clock that ends it.
            if let Some(mut pause) = world
                .get_resource_mut::<PauseGame>()
                .filter(|p| p.is_paused())
            {
                pause.release(entity);
            }
            let remains = Remains {
                death,
                died_at,
                linger,
            };
            edit(world, entity, |mut entity| _ = entity.insert(remains));
        }
    }
}

/// Remains are in a plan by themselves only because they must go.
fn can_stay(entry: &DestroyEntry) -> bool {
    entry.reason.is_kill()
        && match entry.status {
            CleanupStatus::NeverInitialized => false,
            CleanupStatus::Remains => entry.owner.is_some(),
            _ => true,
        }
}

fn edit(world: &mut World, entity: Entity, edit: impl FnOnce(EntityWorldMut)) {
    catch_and_report(world, WHAT, |world| {
        _ = world.get_entity_mut(entity).map(edit)
    });
}
