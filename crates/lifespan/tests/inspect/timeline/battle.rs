//! A long recording, made once, and what its trace says.

use std::{collections::BTreeMap, sync::LazyLock};

use bevy_app::{AppExit, Update};
use bevy_ecs::prelude::*;
use bevy_lifespan::{DestroyReason, Harness, Trace, TraceEvent, TraceEventKind, prelude::*};

use crate::support::*;

pub const FRAMES: u32 = 20_000;
/// The frame in which every ship is sunk.
pub const AMBUSH: u32 = 13_007;

#[derive(Component)]
struct Ship;

/// Shots are pooled and end by timer. Ships carry a turret with a gun, and sink by request. Decals
/// leak. The rocks outlast the game, so its shutdown has more deaths than any other frame.
pub static BATTLE: LazyLock<Trace> = LazyLock::new(|| {
    let mut game = Harness::new(DestroyTimer::<Fuse>::default());
    game.add_systems(Update, fire);
    (0..1500).for_each(|_| _ = spawn(&mut game, "rock", ()));
    let cave = subscene(&mut game, "cave", &["bat", "bat", "troll"]);
    for frame in 1..=FRAMES {
        if frame % 100 == 1 {
            let ship = spawn(&mut game, "ship", Ship);
            let turret = spawn(&mut game, "turret", ChildOf(ship));
            spawn(&mut game, "gun", LinkedTo(turret));
        }
        if frame % 400 == 0 {
            spawn(&mut game, "decal", ());
        }
        let world = game.world_mut();
        if frame % 250 == 0 || frame == AMBUSH {
            let mut ships = world.query_filtered::<&mut DestroyEntity, With<Ship>>();
            let sunk = if frame == AMBUSH { usize::MAX } else { 1 };
            (ships.iter_mut(world).take(sunk)).for_each(|mut flag| flag.enable());
        }
        if frame % 3000 == 0 {
            let mut load = world.get_mut::<LoadSubScene>(cave).unwrap();
            load.set_enabled(frame % 6000 == 0);
        }
        if frame == FRAMES {
            world.write_message(AppExit::Success);
        }
        game.step();
    }
    game.trace().clone()
});

fn fire(mut frame: Local<u32>, mut buffer: InstantiateCommands) {
    *frame += 1;
    let fuse = (6 + *frame % 4) as f32 * Harness::FRAME.as_secs_f32();
    let shots = if frame.abs_diff(AMBUSH) < 20 {
        9
    } else {
        *frame % 3
    };
    buffer.spawn_pooled_batch(
        (0..shots).map(|_| (Lifecycle::default(), Name::new("shot"), Fuse(fuse))),
    );
}

pub fn reason_of(event: &TraceEvent) -> Option<DestroyReason> {
    match event.kind() {
        TraceEventKind::Death { reason, .. } => Some(*reason),
        _ => None,
    }
}

pub fn is_birth(event: &TraceEvent) -> bool {
    *event.kind() == TraceEventKind::Birth
}

pub fn in_frame(frame: u32) -> impl Iterator<Item = &'static TraceEvent> {
    BATTLE.events().filter(move |event| event.frame() == frame)
}

/// Frames with their numbers of such events: the highest first, and of equals the earliest.
pub fn ranking(counts: impl Fn(&TraceEvent) -> bool) -> Vec<(u32, usize)> {
    let mut frames = BTreeMap::new();
    for event in BATTLE.events().filter(|event| counts(event)) {
        *frames.entry(event.frame()).or_insert(0) += 1;
    }
    let mut frames = Vec::from_iter(frames);
    frames.sort_by_key(|&(_, count)| core::cmp::Reverse(count));
    frames
}
