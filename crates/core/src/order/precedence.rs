use std::{cmp::Reverse, collections::BinaryHeap};

use fixedbitset::FixedBitSet;

/// Which systems must run before which, by their index in registration order.
pub(super) struct Precedence {
    followers: Vec<FixedBitSet>,
}

impl Precedence {
    pub fn new(systems: usize) -> Self {
        Self {
            followers: vec![FixedBitSet::with_capacity(systems); systems],
        }
    }

    /// Whether `first` runs before `second`, directly or through others.
    pub fn precedes(&self, first: usize, second: usize) -> bool {
        self.followers[first].contains(second)
    }

    pub fn is_ordered(&self, a: usize, b: usize) -> bool {
        self.precedes(a, b) || self.precedes(b, a)
    }

    pub fn is_total(&self) -> bool {
        (0..self.followers.len()).all(|b| (0..b).all(|a| self.is_ordered(a, b)))
    }

    /// Adds an edge, which must not close a cycle.
    pub fn add(&mut self, first: usize, second: usize) {
        if self.precedes(first, second) {
            return;
        }
        let mut gained = self.followers[second].clone();
        gained.insert(second);
        for (system, followers) in self.followers.iter_mut().enumerate() {
            if system == first || followers.contains(first) {
                followers.union_with(&gained);
            }
        }
    }

    /// One order that keeps every edge, and otherwise goes by registration.
    pub fn linear(&self) -> Vec<usize> {
        let mut waits_for = vec![0; self.followers.len()];
        for follower in self.followers.iter().flat_map(FixedBitSet::ones) {
            waits_for[follower] += 1;
        }
        let mut ready: BinaryHeap<_> = (0..waits_for.len())
            .filter(|&system| waits_for[system] == 0)
            .map(Reverse)
            .collect();
        let mut order = Vec::with_capacity(waits_for.len());
        while let Some(Reverse(system)) = ready.pop() {
            order.push(system);
            for follower in self.followers[system].ones() {
                waits_for[follower] -= 1;
                if waits_for[follower] == 0 {
                    ready.push(Reverse(follower));
                }
            }
        }
        order
    }
}
