//! Churn in plain Bevy, with pools that are written by hand.
//!
//! The timer vectorises and skips change detection, and the sixteen systems go over lists of ids.

use bevy_app::{App, Update};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, query::Allow, system::ScheduleSystem};
use bevy_time::Time;

use super::{
    count_down::count_down,
    waves::{Batch, KINDS, Tally, Waves, eight},
};
use crate::{
    trial::plain_app,
    workloads::components::{Fuse, Health, Kind, Position, Velocity},
};

#[derive(Resource, Default)]
struct Lists {
    dying: [Vec<Entity>; KINDS],
    /// Hidden by `Disabled` until they are used again.
    dormant: [Vec<Entity>; KINDS],
    new: Vec<Entity>,
}

type Row<'a> = (
    &'a mut Position,
    &'a mut Velocity,
    &'a mut Health,
    &'a mut Fuse,
);
type Rows = QueryState<Row<'static>, Allow<Disabled>>;

/// The usual pool: the dead get `Disabled`, and lose it when they are used again.
pub fn disabled_app() -> App {
    app(|world: &mut World, rows: &mut Rows| {
        world.resource_scope(|world, mut lists: Mut<Lists>| {
            let Lists {
                dying,
                dormant,
                new,
            } = &mut *lists;
            for (kind, batch) in world
                .resource_mut::<Waves>()
                .advance()
                .into_iter()
                .enumerate()
            {
                let first = new.len();
                let reused = reuse(world, rows, kind, batch, &mut dormant[kind], new);
                for &entity in &new[first..first + reused] {
                    world.entity_mut(entity).remove::<Disabled>();
                }
                // From the last row up, which moves the fewest.
                world.insert_batch(dying[kind].iter().rev().map(|&entity| (entity, Disabled)));
                dormant[kind].extend(dying[kind].drain(..).rev());
            }
        });
    })
}

/// The fastest pool: the new are written over the dying in the same frame, and no row moves.
pub fn in_place_app() -> App {
    app(|world: &mut World, rows: &mut Rows| {
        world.resource_scope(|world, mut lists: Mut<Lists>| {
            let Lists { dying, new, .. } = &mut *lists;
            for (kind, batch) in world
                .resource_mut::<Waves>()
                .advance()
                .into_iter()
                .enumerate()
            {
                reuse(world, rows, kind, batch, &mut dying[kind], new);
                for left_over in dying[kind].drain(..).rev() {
                    world.despawn(left_over);
                }
            }
        });
    })
}

fn app<M>(recycle: impl IntoScheduleConfigs<ScheduleSystem, M>) -> App {
    let ticks = (tick::<0>, tick::<1>, tick::<2>, tick::<3>);
    let frame = (ticks, eight!(clean_up), recycle, eight!(initialize));
    let mut app = plain_app();
    app.init_resource::<Tally>()
        .init_resource::<Lists>()
        .add_systems(Update, frame.chain());
    app
}

/// Writes `batch` over entities from `free`, spawns the rest, and lists all in `new`. Returns how
/// many it took from `free`.
fn reuse(
    world: &mut World,
    rows: &mut Rows,
    kind: usize,
    batch: Batch,
    free: &mut Vec<Entity>,
    new: &mut Vec<Entity>,
) -> usize {
    let reused = free.len().min(batch.0.len());
    let taken = free.drain(free.len() - reused..);
    new.extend(taken.as_slice());
    let mut bundles = batch.bundles(());
    let mut rows = rows.query_mut(&mut *world);
    for (entity, (body, fuse, ())) in taken.zip(&mut bundles) {
        let mut row = rows.get_mut(entity).expect("a pooled entity is whole");
        ((*row.0, *row.1, *row.2), *row.3) = (body, fuse);
    }
    match kind {
        0 => new.extend(world.spawn_batch(bundles.map(|rest| (rest, Kind::<0>)))),
        1 => new.extend(world.spawn_batch(bundles.map(|rest| (rest, Kind::<1>)))),
        2 => new.extend(world.spawn_batch(bundles.map(|rest| (rest, Kind::<2>)))),
        _ => new.extend(world.spawn_batch(bundles.map(|rest| (rest, Kind::<3>)))),
    }
    reused
}

fn tick<const K: u32>(
    mut fuses: Query<(Entity, &mut Fuse), With<Kind<K>>>,
    time: Res<Time>,
    mut lists: ResMut<Lists>,
) {
    lists.new.clear();
    let (dying, delta) = (&mut lists.dying[K as usize], time.delta_secs());
    for (entities, mut fuses) in fuses.contiguous_iter_mut().expect("a dense query") {
        let expire = |row| dying.push(entities[row]);
        count_down(fuses.bypass_change_detection(), |f| &mut f.0, delta, expire);
    }
}

fn clean_up<const N: u32>(all: Query<&Health>, lists: Res<Lists>, mut tally: ResMut<Tally>) {
    let dying = lists.dying.iter().flatten().flat_map(|&e| all.get(e));
    tally.0 += dying.map(|h| u64::from(h.0 + N)).sum::<u64>();
}

fn initialize<const N: u32>(mut all: Query<&mut Health>, lists: Res<Lists>) {
    for &entity in &lists.new {
        if let Ok(mut health) = all.get_mut(entity) {
            health.0 += N;
        }
    }
}
