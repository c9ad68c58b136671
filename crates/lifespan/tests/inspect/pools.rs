//! Pooled entities, whose `Entity` repeats, in the trace, the doctor and the assertions.

use bevy_ecs::{prelude::*, system::RunSystemOnce};
use bevy_lifespan::{Cause, Harness, Symptom, TraceEventKind, prelude::*};
use bevy_reflect::Reflect;

use crate::{browser::open, support::*};

#[derive(Component, Reflect, Clone)]
struct Shot;

#[derive(Component, Reflect, Clone)]
struct Burning;

/// Starts a pooled shot, and runs a frame.
fn fire(game: &mut Harness, name: &'static str) -> Entity {
    let fire = move |mut buffer: InstantiateCommands| buffer.spawn_pooled((Shot, Name::new(name)));
    game.world_mut().run_system_once(fire).unwrap();
    find(game.step(), name)
}

/// "first" lives in frame 1 and "second" in frames 2 and 3. "third" is born in frame 4.
fn three_lives(game: &mut Harness) -> Entity {
    let shot = fire(game, "first");
    destroy(game, shot);
    assert_eq!(fire(game, "second"), shot);
    destroy(game.step(), shot);
    assert_eq!(fire(game, "third"), shot);
    shot
}

#[test]
fn each_life_has_its_own_birth_and_death_and_the_doctor_tells_of_the_latest() {
    let mut game = Harness::default();
    let shot = three_lives(game.track_pairs::<Shot>());
    game.assert_once_each()
        .assert_paired::<Shot>()
        .assert_no_findings();
    let events = game.trace().events_of(shot);
    let reuses = events.filter(|event| *event.kind() == TraceEventKind::Reused);
    let reuses: Vec<_> = reuses.map(|event| (event.frame(), event.name())).collect();
    assert_eq!(reuses, [(2, Some("second")), (4, Some("third"))]);

    let explanation = game.world().explain(shot).to_string();
    assert_says(&explanation, "\"third\" was initialized");
    assert!(!explanation.contains("second"), "{explanation}");
}

#[test]
fn the_doctor_does_not_advise_an_opt_in_for_what_is_never_reused() {
    let mut game = Harness::default();
    game.add_observer(|_: On<Add<Shot>>| {})
        .never_reuse::<Shot>();
    let shot = fire(&mut game, "first");
    destroy(&mut game, shot);
    fire(&mut game, "second");
    let checkup = game.world_mut().checkup().to_string();
    assert_says(&checkup, "has called `never_reuse`");
    assert!(!checkup.contains("reuse_despite_hooks"), "{checkup}");
}

#[test]
fn the_faults_of_a_later_life_are_not_hidden_by_an_earlier_one() {
    let mut game = Harness::default();
    let shot = three_lives(&mut game);
    game.world_mut().despawn(shot);
    let message = failure(|| _ = game.assert_once_each());
    assert_says(&message, format!("no clean-up: {shot} \"third\"\n"));
    assert_says(&message, "\"third\" was despawned directly");

    let mut game = Harness::default();
    let shot = three_lives(&mut game);
    let flag = game.world_mut().get_mut::<InitializeEntity>(shot);
    flag.unwrap().enable();
    let message = failure(|| _ = game.step().assert_once_each());
    assert_says(message, format!("more than once: {shot} \"third\"\n"));
}

#[test]
fn a_life_that_began_after_the_checkpoint_is_a_leak() {
    let mut game = Harness::default();
    let shot = fire(&mut game, "first");
    let checkpoint = game.checkpoint();
    destroy(game.step().assert_no_leaks(&checkpoint), shot);
    assert_eq!(fire(&mut game, "second"), shot);
    let message = failure(|| _ = game.assert_no_leaks(&checkpoint));
    assert_says(message, format!("still there: {shot} \"second\"\n"));
}

#[test]
fn the_doctor_says_why_a_pool_does_not_reuse() {
    let cases: [(fn(&mut World, Entity), _); 3] = [
        (
            |world, shot| _ = world.entity_mut(shot).insert(Burning),
            "the dead have gained `Burning`",
        ),
        (
            |world, _| _ = world.add_observer(|_: On<Add<Shot>>| {}),
            "`Shot` has an add, remove or despawn hook or observer",
        ),
        (
            |world, shot| _ = world.entity_mut(shot).remove::<Shot>(),
            "the dead have lost `Shot`",
        ),
    ];
    for (spoil, words) in cases {
        let mut game = Harness::default();
        game.register_type::<Shot>().register_type::<Burning>();
        let shot = fire(&mut game, "first");
        spoil(game.assert_no_findings().world_mut(), shot);
        destroy(&mut game, shot);
        assert_ne!(fire(&mut game, "second"), shot);
        let checkup = game.world_mut().checkup();
        let [finding] = checkup.findings() else {
            panic!("{words}: {checkup}")
        };
        assert!(matches!(finding.cause, Cause::PoolDoesNotReuse { .. }));
        assert_eq!(finding.cause.symptom(), Symptom::NoReuse);
        assert_says(finding, "The pool of `(Shot, Name)`");
        assert_says(finding, words);
    }
}

#[test]
fn the_dead_of_another_pool_are_no_finding() {
    let mut game = Harness::default();
    let ignite =
        |mut buffer: InstantiateCommands| buffer.spawn_pooled((Burning, Name::new("fire")));
    game.world_mut().run_system_once(ignite).unwrap();
    let flame = find(game.step(), "fire");
    destroy(&mut game, flame);
    assert_ne!(fire(&mut game, "first"), flame);
    game.assert_no_findings();
}

#[test]
fn the_timeline_has_a_row_for_each_life() {
    let mut game = Harness::default();
    let shot = three_lives(&mut game);
    let rows = [("first", 1), ("second", 2), ("third", 3)];
    let [first, second, third] = rows.map(|(name, life)| format!("{name} ({shot}, life {life})"));
    open!(game.trace())
        .expect(
            ".row .who",
            rows.map(|(name, life)| format!("{name}{shot}, life {life}")),
        )
        .fill("#search", &second)
        .press("Enter")
        .expect(
            "#count, #title, #detail p",
            [
                "1 life, matching the search".into(),
                second,
                "Born in frame 2.".into(),
                "Died in frame 4 by request.".into(),
                format!("A pool gave it the entity of {first}."),
                format!("A pool reused its entity for {third}."),
            ],
        );
}

#[test]
fn on_the_timeline_a_member_dies_with_the_life_of_its_owner_that_it_knew() {
    let mut game = Harness::default();
    let shot = three_lives(&mut game);
    spawn(&mut game, "spark", LinkedTo(shot));
    destroy(game.step(), shot);
    open!(game.step().trace())
        .fill("#search", "spark")
        .press("Enter o")
        .expect("#title", [format!("third ({shot}, life 3)")])
        .expect("#detail h3", ["It took 1 along"]);
}
