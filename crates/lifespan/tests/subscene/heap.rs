//! Many loads and unloads leave nothing behind, on the heap either.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering},
};

use bevy_app::App;
use bevy_lifespan::{Harness, TracePlugin, assert_same_on_threads, prelude::*};

use crate::support::*;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[expect(unsafe_code, reason = "an allocator has no safe form")]
// SAFETY: each call is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn cycle(game: &mut Harness, cycles: u32) {
    for cycle in 0..cycles {
        let cave = game.subscene("cave", SubScene::new(of(&["bat"])).required());
        game.load(cave).unwrap();
        match cycle % 3 {
            0 => game.unload(cave).world_mut().entity_mut(cave).despawn(),
            1 => game.world_mut().entity_mut(cave).despawn(),
            _ => _ = game.world_mut().entity_mut(cave).destroy(),
        }
        let mut log = game.step().log();
        log.retain(|line| !line.starts_with("-cave"));
        assert_eq!(log, ["+bat", "ready cave", "-bat (scene unload)"]);
    }
}

#[test]
fn a_thousand_cycles_leave_nothing_however_they_end() {
    // In a process of its own, where no other test allocates.
    assert_same_on_threads([1, 2], |_| {
        let mut game = Harness::new((plugin, TracePlugin::default().with_capacity(0)));
        game.insert_resource(SubSceneSettings::default().with_blocking_loads());
        // Until Bevy's free list of entity ids has reached its size.
        cycle(&mut game, 300);
        let (population, checkpoint) = (game.population(), game.checkpoint());
        let bytes = LIVE_BYTES.load(Ordering::Relaxed);
        cycle(&mut game, 1000);
        let grown = LIVE_BYTES.load(Ordering::Relaxed).saturating_sub(bytes);
        assert!(
            grown < 4000,
            "the heap has grown by {grown} bytes, or one `u32` a cycle"
        );
        assert_eq!((game.population(), game.pause()), (population, None));
        game.assert_no_leaks(&checkpoint);
    });
}

#[test]
fn the_work_lists_of_a_burst_are_given_back() {
    const BURST: usize = 20_000;

    assert_same_on_threads([1, 2], |_| {
        let mut game = App::new();
        game.add_plugins(LifecyclePlugins);
        let settle = |game: &mut App| (0..3).for_each(|_| game.update());
        // Bevy keeps the room that the rows, their ids and the records of their removal have taken.
        for _ in 0..2 {
            let world = game.world_mut();
            let all: Vec<_> = (world.spawn_batch(vec![Lifecycle::default(); 2 * BURST])).collect();
            all.into_iter().for_each(|entity| _ = world.despawn(entity));
            settle(&mut game);
        }
        let bytes = LIVE_BYTES.load(Ordering::Relaxed);
        let mut marked = DestroyEntity::default();
        marked.enable();
        (game.world_mut()).spawn_batch(vec![(InitializeEntity::default(), marked); BURST]);
        settle(&mut game);
        let deaths = game.world().resource::<LifecycleStats>().deaths;
        let grown = LIVE_BYTES.load(Ordering::Relaxed).saturating_sub(bytes);
        assert_eq!(deaths, BURST as u64);
        assert!(grown < 8 * BURST, "the heap has grown by {grown} bytes");
    });
}
