//! The bundles of one pool that wait, and when each was recorded.

use std::collections::VecDeque;

use bevy_ecs::{bundle::NoBundleEffect, prelude::*};

use crate::{old_links::OldLinks, stats::LifecycleStats};

/// Oldest first.
pub(crate) struct Waiting<B> {
    bundles: VecDeque<B>,
    /// Runs of bundles that share the serial of a system run, and their lengths.
    runs: VecDeque<(u64, usize)>,
}

impl<B> Default for Waiting<B> {
    fn default() -> Self {
        Self {
            bundles: VecDeque::new(),
            runs: VecDeque::new(),
        }
    }
}

impl<B: Bundle<Effect: NoBundleEffect>> Waiting<B> {
    pub fn len(&self) -> usize {
        self.bundles.len()
    }

    pub fn push(&mut self, bundle: B, recorded_at: u64) {
        self.bundles.push_back(bundle);
        self.note(recorded_at, 1);
    }

    pub fn append(&mut self, bundles: Vec<B>, recorded_at: u64) {
        self.note(recorded_at, bundles.len());
        if self.bundles.is_empty() {
            self.bundles = bundles.into();
        } else {
            self.bundles.extend(bundles);
        }
    }

    /// The oldest `count`. They must have no link, since nothing checks those.
    pub fn drain(&mut self, count: usize) -> impl Iterator<Item = B> {
        self.forget(count);
        self.bundles.drain(..count)
    }

    /// Has `insert` put the oldest on `entity`.
    pub fn insert(
        &mut self,
        world: &mut World,
        entity: Entity,
        insert: impl FnOnce(&mut World, B),
    ) {
        let Some((bundle, &(recorded_at, _))) = self.bundles.pop_front().zip(self.runs.front())
        else {
            return;
        };
        self.forget(1);
        insert(world, bundle);
        if let Some(links) = OldLinks::since(world, recorded_at) {
            let cut = links.cut::<B>(world, &[entity]);
            count_dropped(world, cut);
        }
    }

    /// Has `spawn` make an entity of each, and return those in order.
    pub fn spawn(self, world: &mut World, spawn: impl FnOnce(&mut World, Vec<B>) -> Vec<Entity>) {
        let spawned = spawn(world, self.bundles.into());
        let mut rest = &spawned[..];
        for (recorded_at, count) in self.runs {
            let run = rest.split_off(..count).unwrap_or_default();
            if let Some(links) = OldLinks::since(world, recorded_at) {
                let cut = links.cut::<B>(world, run);
                count_dropped(world, cut);
            }
        }
    }

    fn note(&mut self, recorded_at: u64, count: usize) {
        match self.runs.back_mut() {
            Some((last, len)) if *last == recorded_at => *len += count,
            _ => self.runs.push_back((recorded_at, count)),
        }
    }

    fn forget(&mut self, mut count: usize) {
        while let Some((_, len)) = self.runs.pop_front_if(|(_, len)| *len <= count) {
            count -= len;
        }
        if let Some((_, len)) = self.runs.front_mut() {
            *len -= count;
        }
    }
}

fn count_dropped(world: &mut World, links: usize) {
    if links > 0 {
        (world.get_resource_or_init::<LifecycleStats>()).dropped_commands += links as u64;
    }
}
