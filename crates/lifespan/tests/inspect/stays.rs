//! Entries, leavings and remains, in the trace and in the harness's assertions.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, TracePlugin, prelude::*};

use crate::support::*;

#[derive(Component, Clone)]
struct Cell;

/// The events of `entity`, which must have `name` in each.
fn story(game: &Harness, entity: Entity, name: &str) -> Vec<String> {
    let label = format!(" {entity} {name:?}");
    let lines = game.trace().events_of(entity).map(ToString::to_string);
    let lines = lines.map(|line| line.replace(&label, ""));
    // With `track_location`, a despawn names its place.
    (lines.map(|line| line.split(" at ").next().unwrap().into())).collect()
}

#[test]
fn the_trace_has_entries_leavings_and_remains_narrowed_or_not() {
    let narrowed = TracePlugin::default().only(|entity| entity.contains::<Cell>());
    for (plugin, has_others) in [(TracePlugin::default(), true), (narrowed, false)] {
        let mut game = Harness::new(plugin);
        game.track_pairs::<Cell>();
        let seconds = 2.0 * Harness::FRAME.as_secs_f32();
        let orc = spawn(&mut game, "orc", (Cell, Linger::secs(seconds)));
        let imp = spawn(&mut game, "imp", (Cell, Linger::until_released()));
        let other = spawn(&mut game, "other", Linger::secs(seconds));
        let copy = game.step().world_mut().entity_mut(orc).clone_and_spawn();
        [orc, imp, other]
            .into_iter()
            .for_each(|e| destroy(&mut game, e));
        let world = game.step().world_mut();
        world.despawn(copy);
        world.despawn(imp);
        game.assert_paired::<Cell>().step_frames(3);

        let mut expected = [
            "frame 1: entered",
            "frame 1: was initialized",
            "frame 2: left",
            "frame 2: was destroyed by request",
            "frame 2: stays as remains",
            "frame 4: was removed as remains",
        ];
        assert_eq!(story(&game, orc, "orc"), expected);
        expected[5] = "frame 2: was removed as remains";
        assert_eq!(story(&game, imp, "imp"), expected);
        let expected = [
            "frame 2: entered",
            "frame 2: was despawned directly",
            "frame 3: left",
        ];
        assert_eq!(story(&game, copy, "orc"), expected);
        assert_eq!(story(&game, other, "other").is_empty(), !has_others);
        game.assert_paired::<Cell>().assert_once_each();
    }
}

#[test]
fn a_component_that_is_removed_or_added_during_a_life_does_not_pair() {
    let mut game = Harness::default();
    game.track_pairs::<Cell>();
    let [kept, lost] = ["kept", "lost"].map(|name| spawn(&mut game, name, Cell));
    let late = spawn(&mut game, "late", ());
    let world = game.step().assert_paired::<Cell>().world_mut();
    world.entity_mut(kept).destroy();
    world.entity_mut(lost).remove::<Cell>().destroy();
    world.entity_mut(late).insert(Cell).destroy();
    let message = failure(|| _ = game.step().assert_paired::<Cell>());
    assert_says(&message, format!("cannot leave with it: {lost} \"lost\"\n"));
    assert_says(&message, format!("not entered with it: {late} \"late\"\n"));
}

#[test]
fn pairs_that_nobody_tracked_prove_nothing() {
    let message = failure(|| _ = Harness::default().assert_paired::<Cell>());
    assert_says(message, "call `track_pairs::<");
}
