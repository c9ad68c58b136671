//! What every subject of churn spawns, and how it proves its work.

use bevy_ecs::prelude::*;

use crate::{
    trial::FRAME,
    workloads::components::{Fuse, Health, Position, Velocity, body},
};

/// The archetypes.
pub const KINDS: usize = 4;

/// Names the eight systems of a group: `eight!(arm)` is `(arm::<1>, ..., arm::<8>)`.
macro_rules! eight {
    ($system:ident $(, $marker:ty)?) => {
        (
            $system::<1 $(, $marker)?>, $system::<2 $(, $marker)?>,
            $system::<3 $(, $marker)?>, $system::<4 $(, $marker)?>,
            $system::<5 $(, $marker)?>, $system::<6 $(, $marker)?>,
            $system::<7 $(, $marker)?>, $system::<8 $(, $marker)?>,
        )
    };
}

/// Spawns the next wave as one batch for each kind, with `$extra` on every entity.
macro_rules! spawn_wave {
    ($spawner:ident.$spawn:ident, $waves:expr, $extra:expr) => {{
        use $crate::workloads::components::Kind;
        let [a, b, c, d] = $waves.advance();
        $spawner.$spawn(a.bundles((Kind::<0>, $extra)));
        $spawner.$spawn(b.bundles((Kind::<1>, $extra)));
        $spawner.$spawn(c.bundles((Kind::<2>, $extra)));
        $spawner.$spawn(d.bundles((Kind::<3>, $extra)));
    }};
}

pub(super) use {eight, spawn_wave};

/// What the destroy systems have read.
#[derive(Resource, Default)]
pub struct Tally(pub u64);

/// Deals out the entities to spawn: the whole population first, and then a frame's share.
#[derive(Resource)]
pub struct Waves {
    live: usize,
    lifetime: usize,
    spawned: usize,
}

/// The serial number and fuse of each new entity of one kind.
pub struct Batch(pub Vec<(usize, f32)>);

impl Waves {
    pub fn new(live: usize, lifetime: usize) -> Self {
        Self {
            live,
            lifetime,
            spawned: 0,
        }
    }

    pub fn advance(&mut self) -> [Batch; KINDS] {
        let lifetimes = if self.spawned == 0 {
            // Shuffled, so that the rows that expire follow no pattern.
            let mut all: Vec<_> = (0..self.live).map(|i| i % self.lifetime + 1).collect();
            fastrand::Rng::with_seed(1).shuffle(&mut all);
            all
        } else {
            vec![self.lifetime; self.live / self.lifetime]
        };
        let first = self.spawned;
        self.spawned += lifetimes.len();
        core::array::from_fn(|kind| {
            let of_kind = (kind..lifetimes.len()).step_by(KINDS);
            Batch(
                of_kind
                    .map(|i| (first + i, lifetimes[i] as f32 * FRAME))
                    .collect(),
            )
        })
    }
}

impl Batch {
    pub fn bundles<B: Copy>(
        self,
        extra: B,
    ) -> impl Iterator<Item = ((Position, Velocity, Health), Fuse, B)> {
        (self.0.into_iter()).map(move |(serial, fuse)| (body(serial), Fuse(fuse), extra))
    }
}
