//! Each frame a share of the entities expires by timer, and as many are spawned.
//!
//! Eight initialize systems each add to the health of every new entity, and eight destroy systems
//! each add the health of every dying one to the checksum.

#[cfg(feature = "flecs")]
mod flecs;
mod floor;
pub(super) mod markers;
pub(super) mod observers;
pub mod ours;

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{
    Workload,
    components::{Fuse, Health, Position, SparseMarker, TableMarker, Velocity, body},
};
use crate::{
    measure::Plan,
    target::Bound,
    trial::{FRAME, Trial},
};

/// The ways to write a lifecycle in plain Bevy. `bevy-freeing` is a slower `bevy-sparse`.
pub const BEVY: &[&str] = &["bevy-table", "bevy-sparse", "bevy-observers"];

/// The archetypes.
const KINDS: usize = 4;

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
    ($spawner:expr, $waves:expr, $extra:expr) => {{
        use $crate::workloads::components::Kind;
        let [a, b, c, d] = $waves.advance();
        $spawner.spawn_batch(a.bundles((Kind::<0>, $extra)));
        $spawner.spawn_batch(b.bundles((Kind::<1>, $extra)));
        $spawner.spawn_batch(c.bundles((Kind::<2>, $extra)));
        $spawner.spawn_batch(d.bundles((Kind::<3>, $extra)));
    }};
}

use {eight, spawn_wave};

pub(super) fn workloads() -> Vec<Workload> {
    vec![
        workload("churn-100k-0.1", 100_000, 1000, [4.0, 3.0]),
        workload("churn-100k-1", 100_000, 100, [2.0, 4.0]),
        workload("churn-100k-10", 100_000, 10, [1.2, 3.0]),
        workload("churn-1m-1", 1_000_000, 100, [1.6, 2.5]),
    ]
}

fn workload(name: &'static str, live: usize, lifetime: usize, [bevy, flecs]: [f64; 2]) -> Workload {
    let subject = |app: fn() -> App| move |live| trial(app(), live, lifetime);
    let plan = Plan {
        turns: 15,
        steps: if live > 100_000 { 7 } else { 21 },
    };
    let workload = Workload::new(name, live, plan)
        .subject("ours", subject(ours::app))
        .subject(
            "bevy-table",
            subject(markers::app::<TableMarker<0>, TableMarker<1>>),
        )
        .subject(
            "bevy-sparse",
            subject(markers::app::<SparseMarker<0>, SparseMarker<1>>),
        )
        .subject(
            "bevy-freeing",
            subject(markers::freeing_app::<SparseMarker<0>, SparseMarker<1>>),
        )
        .subject("bevy-observers", subject(observers::app));
    #[cfg(feature = "flecs")]
    let workload = workload.subject("flecs", subject(flecs::app));
    workload
        .subject("floor", move |live| steady(floor::app(), live, lifetime))
        .target(BEVY, Bound::Faster(bevy))
        .target(&["bevy-freeing"], Bound::Faster(bevy))
        .target(&["flecs"], Bound::Faster(flecs))
        .target(&["floor"], Bound::Aim(1.25))
}

/// Churn in `app`, where each of `live` entities lasts for `lifetime` frames.
pub fn trial(app: App, live: usize, lifetime: usize) -> Trial {
    steady(app, live, lifetime).checksum(|app| app.world().resource::<Tally>().0)
}

/// Runs until the first generation is gone.
fn steady(mut app: App, live: usize, lifetime: usize) -> Trial {
    app.insert_resource(Waves {
        live,
        lifetime,
        spawned: 0,
    });
    Trial::new(app).settle(lifetime + 1)
}

/// What the destroy systems have read.
#[derive(Resource, Default)]
struct Tally(u64);

/// Deals out the entities to spawn: the whole population first, and then a frame's share.
#[derive(Resource)]
struct Waves {
    live: usize,
    lifetime: usize,
    spawned: usize,
}

/// The serial number and fuse of each new entity of one kind.
struct Batch(Vec<(usize, f32)>);

impl Waves {
    fn advance(&mut self) -> [Batch; KINDS] {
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
    fn bundles<B: Copy>(
        self,
        extra: B,
    ) -> impl Iterator<Item = ((Position, Velocity, Health), Fuse, B)> {
        (self.0.into_iter()).map(move |(serial, fuse)| (body(serial), Fuse(fuse), extra))
    }
}

/// Counts `fuses` down in a loop that vectorises, and reports the rows that have run out.
fn count_down<T>(
    fuses: &mut [T],
    seconds: impl Fn(&mut T) -> &mut f32,
    delta: f32,
    mut expire: impl FnMut(usize),
) {
    const CHUNK: usize = 32;
    let mut count_chunk = |first: usize, chunk: &mut [T]| {
        let any = chunk.iter_mut().map(&seconds).fold(false, |any, left| {
            *left -= delta;
            any | (*left <= 0.0)
        });
        if any {
            let bits = chunk.iter_mut().map(&seconds).enumerate();
            let mut expired = bits.fold(0u32, |all, (i, left)| all | u32::from(*left <= 0.0) << i);
            while expired != 0 {
                expire(first + expired.trailing_zeros() as usize);
                expired &= expired - 1;
            }
        }
    };
    let (chunks, rest) = fuses.as_chunks_mut::<CHUNK>();
    for (index, chunk) in chunks.iter_mut().enumerate() {
        count_chunk(index * CHUNK, chunk);
    }
    count_chunk(chunks.len() * CHUNK, rest);
}
