//! What the trace keeps, and that keeping it changes nothing.

use bevy_app::{App, AppExit, Update};
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, InspectExt, TraceEventKind, TracePlugin, prelude::*};
use bevy_time::TimePlugin;

use crate::support::*;

fn lines(game: &Harness) -> Vec<String> {
    game.trace().events().map(ToString::to_string).collect()
}

#[test]
fn it_keeps_passes_playbacks_pauses_births_and_deaths() {
    let mut game = Harness::new(DestroyTimer::<Fuse>::default());
    let ship = spawn(&mut game, "ship", Fuse(0.0));
    let hull = game.world_mut().spawn(ChildOf(ship)).id();
    let gun = spawn(&mut game, "gun", LinkedTo(hull));
    game.add_systems(DestroySystemGroup, move |mut buffer: DestroyCommands| {
        buffer.destroy(Entity::PLACEHOLDER);
    });
    game.step_frames(2);
    let mut pause = game.world_mut().resource_mut::<PauseGame>();
    pause.hold("menu", PauseMode::Full);
    game.step();
    game.world_mut().resource_mut::<PauseGame>().release("menu");
    game.step();
    let mut lines = lines(&game);
    // Within a pass, the order follows storage.
    lines[1..3].sort();
    lines[5..8].sort();
    assert_eq!(
        lines,
        [
            "frame 1: InitializeSystemGroup ran, entities: 2".into(),
            format!("frame 1: {ship} \"ship\" was initialized"),
            format!("frame 1: {gun} \"gun\" was initialized"),
            "frame 2: DestroySystemGroup ran, entities: 2".into(),
            "frame 2: DestroyPhase played, commands: 1, dropped: 1".into(),
            format!("frame 2: {ship} \"ship\" was destroyed by timer"),
            format!(
                "frame 2: {hull} was removed by timer, with its owner {ship}, with no clean-up"
            ),
            format!(
                "frame 2: {gun} \"gun\" was destroyed by timer, with its owner {hull}, starting \
                 from {ship}"
            ),
            "frame 3: paused by \"menu\" (Full)".into(),
            "frame 4: the pause ended".into(),
        ]
    );
}

#[test]
fn a_shutdown_is_in_the_frame_that_asked_for_it() {
    let mut game = Harness::default();
    let ship = spawn(&mut game, "ship", ());
    game.world_mut().write_message(AppExit::Success);
    let death = format!("frame 1: {ship} \"ship\" was destroyed by shutdown");
    assert_eq!(lines(game.step()).last(), Some(&death));
}

#[test]
fn only_direct_despawns_are_recorded_as_such_while_ids_are_reused() {
    let mut game = Harness::default();
    let mut direct = Vec::new();
    for _ in 0..5 {
        for number in 0..300 {
            let entity = spawn(&mut game, "rock", ());
            match number % 3 {
                0 => destroy(&mut game, entity),
                1 => _ = game.world_mut().entity_mut(entity).remove::<Lifecycle>(),
                _ => direct.extend(game.world_mut().despawn(entity).then_some(entity)),
            }
        }
        game.step();
    }
    let recorded = (game.trace().events())
        .filter(|event| matches!(event.kind(), TraceEventKind::DirectDespawn { .. }));
    assert_eq!(
        recorded.flat_map(|e| e.entity()).collect::<Vec<_>>(),
        direct
    );
}

#[test]
fn it_is_bounded_and_says_what_it_dropped() {
    let mut game = Harness::new(TracePlugin::default().with_capacity(3));
    let rocks = [(); 10].map(|()| spawn(&mut game, "rock", ()));
    let trace = game.step().trace();
    let kept: Vec<_> = trace.events().flat_map(|event| event.entity()).collect();
    assert_eq!((&kept[..], trace.dropped()), (&rocks[7..], 8));
    assert_says(trace, "(8 older events were dropped)");
    assert_eq!(size_of::<bevy_lifespan::TraceEvent>(), 72, "as documented");
}

#[test]
fn it_can_be_narrowed_and_follows_an_entity_to_its_end() {
    let mut game = Harness::new(TracePlugin::default().only(|entity| entity.contains::<Fuse>()));
    let [defused, lost] = ["defused", "lost"].map(|name| spawn(&mut game, name, Fuse(9.0)));
    let [rock, stone] = ["rock", "stone"].map(|name| spawn(&mut game, name, ()));
    game.step();
    let world = game.world_mut();
    world.entity_mut(defused).remove::<Fuse>().destroy();
    world.entity_mut(rock).destroy();
    world.despawn(lost);
    world.despawn(stone);
    let names: Vec<_> = (game.step().trace().events().flat_map(|e| e.name())).collect();
    assert_eq!(names, ["defused", "lost", "lost", "defused"]);
}

#[test]
fn a_recorded_game_has_the_same_ids_in_the_same_order() {
    let play = |records: bool| {
        let mut app = App::new();
        if records {
            app.add_plugins(TracePlugin::default());
        }
        app.add_plugins((TimePlugin, LifecyclePlugins));
        app.add_plugins(DestroyTimer::<Fuse>::default());
        app.add_systems(Update, |mut buffer: InstantiateCommands| {
            for fuse in [0.0, f32::INFINITY].repeat(100) {
                buffer.spawn((Lifecycle::default(), Fuse(fuse)));
            }
        });
        (0..10).for_each(|_| app.update());
        let world = app.world_mut();
        assert_eq!(world.trace().is_some(), records);
        let mut fused = world.query_filtered::<Entity, With<Fuse>>();
        fused.iter(world).collect::<Vec<_>>()
    };
    assert_eq!(play(true), play(false));
}

#[test]
fn it_keeps_loads_and_says_which_subscene_a_member_was_in() {
    let mut game = Harness::default();
    let cave = subscene(&mut game, "cave", &["bat"]);
    game.fail_load(cave, "no disk").load(cave).unwrap_err();
    game.load(cave).unwrap();
    let bat = find(&game, "bat");
    let trace = game.unload(cave).trace();

    let story: Vec<_> = (trace.events().filter(|event| event.name().is_some()))
        .map(|event| event.to_string().split_once("\" ").unwrap().1.to_owned())
        .collect();
    let failed = story
        .iter()
        .position(|line| line.starts_with("failed to load"))
        .unwrap();
    assert_says(&story[failed], "no disk");
    let death = format!("was destroyed by scene unload, starting from {cave}");
    assert_eq!(
        story[failed + 1..],
        [
            "is loading",
            "is loaded",
            "was initialized",
            "is ready",
            "is unloading",
            &death,
            "is unloaded"
        ],
    );
    assert!(
        trace
            .events_of(bat)
            .all(|event| event.subscene() == Some(cave))
    );
}
