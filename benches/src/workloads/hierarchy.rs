//! Destroying many children of one parent, and a whole tree.

use bevy_app::App;
use bevy_ecs::{bundle::NoBundleEffect, prelude::*};
use bevy_lifespan::prelude::*;

use super::{
    Workload,
    components::{Health, body, total_health},
};
use crate::{
    measure::Plan,
    target::Bound,
    trial::{Trial, lifecycle_app, plain_app},
};

/// The entities that a step destroys, in order.
#[derive(Resource)]
struct Chosen(Vec<Entity>);

#[derive(Clone, Copy)]
struct Shape {
    fan_out: usize,
    /// Picks from all entities, of which the first is the root.
    choose: fn(Vec<Entity>) -> Vec<Entity>,
}

pub fn siblings() -> Workload {
    let shape = Shape {
        fan_out: usize::MAX,
        choose: |mut all| {
            let mut children = all.split_off(1);
            fastrand::Rng::with_seed(1).shuffle(&mut children);
            children.split_off(children.len() / 2)
        },
    };
    workload("siblings-100k", shape, 5).target(&["bevy"], Bound::Faster(35.0))
}

pub fn tree() -> Workload {
    let shape = Shape {
        fan_out: 10,
        choose: |all| vec![all[0]],
    };
    workload("tree-100k", shape, 15).target(&["bevy"], Bound::AtMost(1.5))
}

fn workload(name: &'static str, shape: Shape, turns: usize) -> Workload {
    Workload::new(name, 100_000, Plan { turns, steps: 1 })
        .subject("ours", move |entities| {
            trial(lifecycle_app(), shape, entities, Lifecycle::default()).act(mark)
        })
        .subject("bevy", move |entities| {
            trial(plain_app(), shape, entities, ()).act(despawn)
        })
}

fn trial<B>(app: App, shape: Shape, entities: usize, extra: B) -> Trial
where
    B: Bundle<Effect: NoBundleEffect> + Copy,
{
    let grow = move |world: &mut World| {
        if let Some(root) = (world.query_filtered::<Entity, (With<Health>, Without<ChildOf>)>())
            .iter(world)
            .next()
        {
            world.despawn(root);
        }
        let mut all = vec![world.spawn((body(0), extra)).id()];
        for serial in 1..=entities {
            let parent = ChildOf(all[(serial - 1) / shape.fan_out]);
            all.push(world.spawn((body(serial), extra, parent)).id());
        }
        world.insert_resource(Chosen((shape.choose)(all)));
    };
    Trial::new(app).reset(grow).checksum(|app| {
        // The survivors' order counts too.
        let world = app.world_mut();
        let mut lists = world.query::<&Children>();
        let survivors = lists.iter(world).flatten().zip(1..);
        let ranked = survivors.filter_map(|(&e, rank)| Some((world.get::<Health>(e)?.0, rank)));
        let order: u64 = ranked.map(|(health, rank)| u64::from(health) * rank).sum();
        order + total_health(app) + app.world().resource::<Chosen>().0.len() as u64
    })
}

fn mark(chosen: Res<Chosen>, mut flags: Query<&mut DestroyEntity>) {
    for &entity in &chosen.0 {
        flags.get_mut(entity).expect("it is alive").enable();
    }
}

fn despawn(world: &mut World) {
    world.resource_scope(|world, chosen: Mut<Chosen>| {
        for &entity in &chosen.0 {
            world.despawn(entity);
        }
    });
}
