//! Each of the harness's assertions passes on a correct game, and fails on one with its fault.

use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_lifespan::{Harness, Milestone, TracePlugin, prelude::*};

use crate::support::*;

fn ship_and_turret() -> (Harness, Entity, Entity) {
    let mut game = Harness::default();
    let ship = spawn(&mut game, "ship", ());
    game.step();
    let turret = spawn(&mut game, "turret", ChildOf(ship));
    game.step();
    (game, ship, turret)
}

#[test]
fn a_correct_game_passes_them_all() {
    let (mut game, ship, turret) = ship_and_turret();
    let checkpoint = game.checkpoint();
    spawn(&mut game, "shell", LinkedTo(turret));
    game.world_mut().run_system_cached(|| {}).unwrap();
    destroy(&mut game, ship);
    game.step()
        .assert_order([
            Milestone::birth("ship"),
            Milestone::birth(turret),
            Milestone::death(ship),
            Milestone::death("shell"),
        ])
        .assert_once_each()
        .assert_no_findings()
        .assert_no_leaks(&checkpoint);
}

#[test]
fn a_wrong_order_fails() {
    let (mut game, ship, turret) = ship_and_turret();
    let order = [Milestone::birth(turret), Milestone::birth("ship")];
    let message = failure(|| _ = game.assert_order(order));
    assert_says(
        &message,
        format!("expected the birth of \"ship\" after the birth of {turret}"),
    );
    assert_says(&message, format!("> frame 1: {ship} \"ship\" was init"));
    assert_says(&message, format!("> frame 2: {turret} \"turret\" was init"));
}

#[test]
fn a_milestone_that_never_came_fails() {
    let (mut game, ship, _) = ship_and_turret();
    game.world_mut().despawn(ship);
    let message = failure(|| _ = game.assert_order([Milestone::death("ship")]));
    assert_says(&message, "the death of \"ship\", but the trace does not");
    assert_says(&message, format!("{ship} \"ship\" was despawned directly"));
}

#[test]
fn a_second_birth_fails() {
    let (mut game, ship, _) = ship_and_turret();
    let flag = game.world_mut().get_mut::<InitializeEntity>(ship);
    flag.unwrap().enable();
    let message = failure(|| _ = game.step().assert_once_each());
    assert_says(&message, format!("more than once: {ship} \"ship\"\n"));
    assert_says(&message, format!("> frame 3: {ship} \"ship\" was init"));
}

#[test]
fn a_missed_clean_up_fails() {
    let (mut game, ship, turret) = ship_and_turret();
    game.world_mut().despawn(ship);
    let message = failure(|| _ = game.assert_once_each());
    let lost = format!("no clean-up: {ship} \"ship\", {turret} \"turret\"");
    assert_says(message, lost);

    let (mut game, ship, turret) = ship_and_turret();
    let mut entity = game.world_mut().entity_mut(turret);
    entity.remove::<DestroyEntity>();
    destroy(&mut game, ship);
    let message = failure(|| _ = game.step().assert_once_each());
    assert_says(message, format!("no clean-up: {turret} \"turret\"\n"));
}

#[test]
fn a_trace_with_a_gap_proves_nothing() {
    let mut game = Harness::new(TracePlugin::default().with_capacity(1));
    spawn(&mut game, "ship", ());
    let message = failure(|| _ = game.step().assert_once_each());
    assert_says(message, "dropped 1 events");
}

#[test]
fn a_leak_fails_even_if_it_is_hidden_or_does_not_participate() {
    let (mut game, ship, _) = ship_and_turret();
    let checkpoint = game.checkpoint();
    let smoke = spawn(&mut game, "smoke", ());
    let mesh = game.world_mut().spawn(Disabled).id();
    destroy(&mut game, ship);
    let message = failure(|| _ = game.step().assert_no_leaks(&checkpoint));
    assert_says(
        &message,
        format!("still there: {smoke} \"smoke\", {mesh}\n"),
    );
    assert_says(&message, format!("> frame 3: {smoke} \"smoke\" was init"));
}

#[test]
fn a_finding_fails() {
    let (mut game, ..) = ship_and_turret();
    let bomb = spawn(&mut game, "bomb", Fuse(1.0));
    let message = failure(|| _ = game.step().assert_no_findings());
    assert_says(
        &message,
        format!("{bomb} \"bomb\": Nothing counts its `Fuse`"),
    );
    assert_says(&message, format!("> frame 3: {bomb} \"bomb\" was init"));
}

#[test]
fn an_unload_that_has_not_happened_fails() {
    let mut game = Harness::default();
    let cave = subscene(&mut game, "cave", &["bat"]);
    let order = [
        Milestone::birth("bat"),
        Milestone::ready(cave),
        Milestone::unloaded("cave"),
    ];
    game.load(cave).unwrap();
    let message = failure(|| _ = game.assert_order(order.clone()));
    assert_says(message, "expected the unload of \"cave\"");
    game.unload(cave).assert_order(order);
}
