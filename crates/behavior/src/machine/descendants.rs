//! Finds the matches below many entities of one tree, and reads the tree once.

use bevy_ecs::{entity::EntityHashMap, prelude::*};

use crate::{
    binding::Target,
    hierarchy::{children_of, descendants},
};

/// An entity, after how many levels further down it is.
type Found = (u32, Entity);

/// What lies below one entity.
struct Summary {
    nearest: Option<Found>,
    /// For each child that leads to a match, the first entity that is one, or where the way forks.
    branches: Vec<Found>,
}

/// For one target. It is stale once users' code has run.
#[derive(Default)]
pub(super) struct MatchesBelow(EntityHashMap<Summary>);

impl MatchesBelow {
    pub fn nearest(&mut self, world: &World, entity: Entity, target: &Target) -> Option<Entity> {
        match self.summarize(world, entity, target) {
            Some(summary) => summary.nearest.map(|(_, found)| found),
            None => descendants(world, entity).find(|&below| target.is_on(world, below)),
        }
    }

    /// Nearest first, and in the order of `Children`.
    pub fn all(&mut self, world: &World, entity: Entity, target: &Target) -> Vec<Entity> {
        let matches = |&below: &Entity| target.is_on(world, below);
        if self.summarize(world, entity, target).is_none() {
            return descendants(world, entity).filter(matches).collect();
        }
        let (mut visited, mut pending) = (Vec::new(), vec![(0, entity)]);
        while let Some((depth, next)) = pending.pop() {
            visited.push((depth, next));
            let branches = self.0.get(&next).map_or(&[][..], |s| &s.branches);
            pending.extend((branches.iter().rev()).map(|&(levels, below)| (depth + levels, below)));
        }
        visited.sort_by_key(|&(depth, _)| depth);
        let below = visited.into_iter().skip(1).map(|(_, below)| below);
        below.filter(matches).collect()
    }

    /// `None` if `root` is part of a cycle, where what lies below depends on who asks.
    fn summarize(&mut self, world: &World, root: Entity, target: &Target) -> Option<&Summary> {
        let mut path = Vec::new();
        if !self.0.contains_key(&root) {
            path.push((root, children_of(world, root).iter()));
        }
        while let Some((entity, children)) = path.last_mut() {
            let entity = *entity;
            match children.next() {
                Some(&child) if child == root => return None,
                Some(&child) => {
                    let below = children_of(world, child);
                    if !below.is_empty() && !self.0.contains_key(&child) {
                        path.push((child, below.iter()));
                    }
                }
                None => {
                    path.pop();
                    let summary = self.combine_children(world, entity, target);
                    self.0.insert(entity, summary);
                }
            }
        }
        self.0.get(&root)
    }

    fn combine_children(&self, world: &World, entity: Entity, target: &Target) -> Summary {
        let (mut nearest, mut branches) = (None::<Found>, Vec::new());
        let from_here = |(levels, below): Found| (levels + 1, below);
        for &child in children_of(world, entity) {
            let itself = (1, child);
            let (found, branch) = match self.0.get(&child) {
                _ if target.is_on(world, child) => (itself, itself),
                Some(Summary {
                    nearest: Some(found),
                    branches,
                }) => match branches[..] {
                    [only] => (from_here(*found), from_here(only)),
                    _ => (from_here(*found), itself),
                },
                _ => continue,
            };
            branches.push(branch);
            if nearest.is_none_or(|(levels, _)| found.0 < levels) {
                nearest = Some(found);
            }
        }
        Summary { nearest, branches }
    }
}
