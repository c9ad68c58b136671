//! Times frames of heavy churn with and without pools, for sprites and for avian's bodies.
//!
//! Sprites run on `DefaultPlugins` without a GPU, so the render world's share is not counted.

use std::time::{Duration, Instant};

use avian2d::{
    collider_tree::ColliderTreeProxyKey,
    collision::collider::EnlargedAabb,
    dynamics::{
        integrator::VelocityIntegrationData,
        solver::{islands::BodyIslandNode, solver_body::SolverBodyIndex},
    },
    prelude::*,
};
use bevy::{
    ecs::bundle::NoBundleEffect,
    log::LogPlugin,
    prelude::*,
    render::{RenderPlugin, settings::WgpuSettings},
    time::TimeUpdateStrategy,
    winit::WinitPlugin,
};
use bevy_lifespan::{Harness, prelude::*};
use game::SpriteState;

/// Each entity lives this many frames, so a tenth of them is replaced in each.
const LIFE: u32 = 10;
/// Without optimization it only shows that it runs.
const ENTITIES: u32 = if cfg!(debug_assertions) { 100 } else { 10_000 };
const FRAMES: u32 = if cfg!(debug_assertions) { 20 } else { 300 };

#[derive(Component, Countdown)]
struct Fuse(f32);

/// What avian has set up for a body, and keeps up to date by itself.
type BodyState = (
    (
        RigidBody,
        Collider,
        ColliderMarker,
        ColliderOf,
        RigidBodyColliders,
        ColliderTransform,
    ),
    (
        SolverBodyIndex,
        BodyIslandNode,
        ColliderTreeProxyKey,
        VelocityIntegrationData,
    ),
    (
        ColliderAabb,
        EnlargedAabb,
        ColliderAabbMargin,
        ColliderMassProperties,
        BodySizeMetrics,
    ),
    (
        ComputedMass,
        ComputedAngularInertia,
        ComputedCenterOfMass,
        SleepThreshold,
        SleepTimer,
    ),
);

fn main() {
    if cfg!(debug_assertions) {
        println!("This build is not optimized, so its times say nothing.");
    }
    compare("sprites", with_sprites, |at| {
        let sprite = Sprite::from_color(Color::WHITE, Vec2::ONE);
        (sprite, Transform::from_translation(at.extend(0.0)))
    });
    compare("avian bodies", with_bodies, |at| {
        let pose = (
            Position(at),
            Rotation::IDENTITY,
            Transform::from_translation(at.extend(0.0)),
        );
        (
            RigidBody::Dynamic,
            Collider::circle(0.4),
            pose,
            LinearVelocity(Vec2::X),
        )
    });
}

fn with_sprites(app: &mut App) {
    let render = RenderPlugin {
        render_creation: WgpuSettings {
            backends: None,
            ..default()
        }
        .into(),
        ..default()
    };
    let bevy = DefaultPlugins
        .set(render)
        .disable::<LogPlugin>()
        .disable::<WinitPlugin>();
    app.add_plugins((bevy, LifecyclePlugins))
        .reuse_despite_hooks::<Sprite, SpriteState>();
    app.world_mut().spawn(Camera2d);
}

fn with_bodies(app: &mut App) {
    app.add_plugins((
        MinimalPlugins,
        TransformPlugin,
        LifecyclePlugins,
        PhysicsPlugins::default(),
    ))
    .reuse_despite_hooks::<RigidBody, BodyState>();
}

fn compare<B: Bundle<Effect: NoBundleEffect>>(
    name: &str,
    engine: fn(&mut App),
    make: fn(Vec2) -> B,
) {
    let (plain, _) = run(engine, make, false);
    let (pooled, reused) = run(engine, make, true);
    let gain = plain.div_duration_f64(pooled);
    println!(
        "{name}: {plain:.2?} a frame, {pooled:.2?} pooled, {gain:.2} times as fast, \
         {reused:.0}% reused"
    );
}

/// The median time of a frame, and the percentage of the dead that were reused.
fn run<B: Bundle<Effect: NoBundleEffect>>(
    engine: fn(&mut App),
    make: fn(Vec2) -> B,
    is_pooled: bool,
) -> (Duration, f64) {
    let spawn = move |mut buffer: InstantiateCommands, mut row: Local<u32>| {
        *row = (*row + 1) % (2 * LIFE);
        let seconds = (LIFE as f32 - 0.5) * Harness::FRAME.as_secs_f32();
        let place = |column| Vec2::new(column as f32, *row as f32) * 2.0;
        let new =
            (0..ENTITIES / LIFE).map(|i| (make(place(i)), Lifecycle::default(), Fuse(seconds)));
        if is_pooled {
            buffer.spawn_pooled_batch(new);
        } else {
            buffer.spawn_batch(new);
        }
    };
    // Not a harness, whose trace would be timed too.
    let mut app = App::new();
    app.add_plugins((engine, DestroyTimer::<Fuse>::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Harness::FRAME))
        .add_systems(Update, spawn);
    app.finish();
    app.cleanup();
    let mut frame = || {
        let start = Instant::now();
        app.update();
        start.elapsed()
    };
    for _ in 0..2 * LIFE {
        frame();
    }
    let mut times: Vec<_> = (0..FRAMES).map(|_| frame()).collect();
    times.sort_unstable();
    let stats = app.world().resource::<LifecycleStats>();
    (
        times[times.len() / 2],
        100.0 * stats.reuses as f64 / stats.deaths as f64,
    )
}
