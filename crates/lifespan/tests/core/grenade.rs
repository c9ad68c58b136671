//! One small game that uses each group and buffer.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

#[derive(Component, Countdown)]
struct Fuse(f32);

#[derive(Component)]
struct Health(i32);

#[derive(Component)]
struct Crater(i32);

fn game(app: &mut App) {
    app.add_plugins(DestroyTimer::<Fuse>::default())
        .add_systems(InitializeSystemGroup, arm)
        .add_systems(Update, throw.run_if(run_once))
        .add_systems(DestroySystemGroup, explode);
}

fn throw(mut buffer: InstantiateCommands) {
    let grenade = buffer.spawn((Lifecycle::default(), Health(0), Fuse(0.1)));
    buffer.spawn_with(move |ids| (Lifecycle::default(), Health(0), ChildOf(ids.get(grenade))));
}

fn arm(mut new: Initializing<&mut Health>) {
    for mut health in &mut new {
        health.0 += 10;
    }
}

fn explode(dying: Destroying<&Health>, mut buffer: DestroyCommands) {
    for health in dying.killed() {
        buffer.spawn((Lifecycle::default(), Crater(health.0)));
    }
}

#[test]
fn a_grenade_and_its_child_are_armed_once_and_leave_craters() {
    let mut game = Harness::new(game);
    game.step_frames(10);
    let world = game.world_mut();
    let craters: Vec<_> = world
        .query::<&Crater>()
        .iter(world)
        .map(|crater| crater.0)
        .collect();
    assert_eq!(craters, [10, 10]);
    world.shut_down();
    let stats = world.resource::<LifecycleStats>();
    assert_eq!((stats.births, stats.deaths), (4, 4));
}
