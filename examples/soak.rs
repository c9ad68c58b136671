//! Runs a small game for a very long time, and fails unless its memory stays flat.
//!
//! `cargo run --release --example soak` runs 1,000,000 frames. The game repeats every
//! [`CYCLE`] frames, so at the end of each cycle it should hold just what it held before.

use core::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};
use std::{
    alloc::{GlobalAlloc, Layout, System},
    process::ExitCode,
};

use bevy_app::{App, TaskPoolPlugin, Update};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_lifespan::{CleanupScope, prelude::*};
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use clap::{Parser, value_parser};

/// Frames after which the game does the same again.
const CYCLE: u32 = 200;

/// Cycles in which lists and tables may still grow to their working size.
const WARM_UP: u32 = 25;

/// Channels and Bevy's free list of ids allocate in blocks, so the heap wavers by this much. A leak
/// of one byte in every 15 frames would pass it.
const HEAP_SLACK: usize = 64 << 10;

/// Churns entities, subscenes, levels and behaviors, and checks that nothing piles up.
#[derive(Parser)]
#[command(name = "soak")]
struct Options {
    /// Frames to run
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    #[arg(value_parser = value_parser!(u32).range(i64::from(2 * WARM_UP * CYCLE)..))]
    frames: u32,
}

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[expect(unsafe_code, reason = "`GlobalAlloc` is unsafe to implement")]
// SAFETY: each call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The frame within the cycle.
#[derive(Resource, Default)]
struct Beat(u32);

#[derive(Resource)]
struct Ship(Prefab);

#[derive(Component, Countdown, Clone)]
struct Fuse(f32);

#[derive(Component, Clone)]
struct Hull;

#[derive(Component, Clone)]
struct Pilot;

#[derive(Component)]
struct Dungeon;

#[derive(Message)]
struct Explosion;

#[behavior]
impl Pilot {
    fn attached(&self, scope: CleanupScope) {
        let held = vec![0_u8; 64];
        scope.defer(move |_| drop(held));
    }

    fn update(&self) {}
}

fn rooms() -> SceneSource {
    SceneSource::code(|scene| {
        let hall = scene.spawn((Lifecycle::default(), Pilot));
        for section in 0..3 {
            scene.section(section);
            for _ in 0..10 {
                scene.spawn_with(move |ids| (Lifecycle::default(), ChildOf(ids.get(hall))));
            }
        }
        Ok(())
    })
}

fn launch(ship: Res<Ship>, beat: Res<Beat>, mut buffer: InstantiateCommands) {
    buffer.instantiate_batch(&ship.0, [Fuse(0.05), Fuse(0.2)]);
    buffer.parallel(beat.0, |buffer| {
        let shot = buffer.spawn((Lifecycle::default(), Fuse(0.1)));
        if beat.0.is_multiple_of(7) {
            buffer.insert(shot, Disabled);
            buffer.dispose(shot);
        }
    });
}

/// Ends some ships behind the lifecycle's back, with commands for them still in a buffer.
fn ambush(
    beat: Res<Beat>,
    ships: Query<Entity, With<Hull>>,
    mut commands: Commands,
    mut buffer: InstantiateCommands,
) {
    if beat.0 % 50 == 49 {
        for ship in &ships {
            buffer.destroy(ship);
            commands.entity(ship).despawn();
        }
    }
}

fn explode(
    dying: Destroying<(), With<Hull>>,
    mut buffer: DestroyCommands,
    mut explosions: MessageWriter<Explosion>,
) {
    for () in dying.killed() {
        buffer.spawn((Lifecycle::default(), Fuse(0.03)));
        explosions.write(Explosion);
    }
}

fn direct(
    mut beat: ResMut<Beat>,
    mut pause: ResMut<PauseGame>,
    dungeon: Option<Single<(Entity, &mut LoadSubScene), With<Dungeon>>>,
    mut commands: Commands,
) {
    beat.0 = (beat.0 + 1) % CYCLE;
    match (beat.0, dungeon.map(Single::into_inner)) {
        (10, _) => _ = commands.spawn((Dungeon, SubScene::new(rooms()).load_at_start())),
        (20 | 41, Some((_, mut load))) => load.disable(),
        (40 | 50, Some((_, mut load))) => load.enable(),
        (60, Some((dungeon, _))) => commands.reload_subscene(dungeon),
        (70, _) => commands.swap_level(SubScene::new(rooms()).required()),
        (80, Some((dungeon, _))) => commands.entity(dungeon).despawn(),
        (100, _) => pause.hold("menu", PauseMode::Gameplay),
        (110, _) => pause.hold("menu", PauseMode::Full),
        (120, _) => _ = pause.release("menu"),
        _ => {}
    }
}

fn game() -> App {
    let turret = Prefab::new(Pilot).with_child(Prefab::new(()));
    let mut app = App::new();
    app.add_plugins((
        TaskPoolPlugin::default(),
        TimePlugin,
        LifecyclePlugins,
        DestroyTimer::<Fuse>::default(),
    ))
    .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_micros(
        15_625,
    )))
    .insert_resource(
        SubSceneSettings::default()
            .with_blocking_loads()
            .with_entities_per_frame(10),
    )
    .insert_resource(Ship(Prefab::new(Hull).with_linked(turret)))
    .init_resource::<Beat>()
    .add_message::<Explosion>()
    .add_behavior::<Pilot>()
    .add_systems(Update, (launch, ambush, direct).chain())
    .add_systems(DestroySystemGroup, explode);
    app.world_mut()
        .watch(Watch::<&Hull>::new().on_disqualify(|_: In<Entity>| {}));
    app.finish();
    app.cleanup();
    app
}

/// Each thing that must stay flat, its size now, and how much it may waver. Commands that wait in
/// a phase buffer and the loader's records show in the heap.
fn measure(world: &World) -> [(&'static str, usize, usize); 5] {
    let removals = world.removed_components().iter();
    [
        ("live heap bytes", LIVE_BYTES.load(Relaxed), HEAP_SLACK),
        ("entities", world.entities().count_spawned() as usize, 0),
        ("archetypes", world.archetypes().len(), 0),
        (
            "queued messages",
            world.resource::<Messages<Explosion>>().len(),
            0,
        ),
        (
            "queued removals",
            removals.map(|(_, queue)| queue.len()).sum(),
            0,
        ),
    ]
}

fn main() -> ExitCode {
    let cycles = Options::parse().frames.div_ceil(CYCLE);
    let mut app = game();
    let mut run_cycle = || {
        (0..CYCLE).for_each(|_| app.update());
        measure(app.world())
    };
    (1..WARM_UP).for_each(|_| _ = run_cycle());
    let baseline = run_cycle();
    let mut peaks = baseline.map(|(_, size, _)| size);
    for cycle in WARM_UP + 1..=cycles {
        for (index, (what, size, slack)) in run_cycle().into_iter().enumerate() {
            let start = baseline[index].1;
            if size > start + slack {
                eprintln!(
                    "{what} grew from {start} to {size} by frame {}",
                    cycle * CYCLE
                );
                return ExitCode::FAILURE;
            }
            peaks[index] = peaks[index].max(size);
        }
    }

    let stats = app.world().resource::<LifecycleStats>();
    println!(
        "{} frames, {} births, {} deaths, {} dropped commands",
        cycles * CYCLE,
        stats.births,
        stats.deaths,
        stats.dropped_commands
    );
    for ((what, start, _), peak) in baseline.into_iter().zip(peaks) {
        println!("{what}: {start} after warming up, at most {peak}");
    }
    ExitCode::SUCCESS
}
