//! "Initialization did not run."

use bevy_app::{App, Update};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, schedule::ScheduleLabel};
use bevy_lifespan::{Cause, Harness, LifeStage, LifecycleGroup, prelude::*};

use super::*;
use crate::support::*;

#[test]
fn no_initialize_flag() {
    let mut game = Harness::default();
    let rock = game.world_mut().spawn(DestroyEntity::default()).id();
    assert_cause(game.step(), rock, Cause::NoInitializeFlag);
}

#[test]
fn flag_already_off() {
    let mut game = Harness::default();
    let off = spawn(&mut game, "off", InitializeEntity::DISABLED);
    let born = spawn(&mut game, "born", ());
    assert_cause(game.step(), off, Cause::InitializeFlagOff);
    assert_no_cause(&game, born, Cause::InitializeFlagOff);
}

#[test]
fn hidden() {
    let mut game = Harness::default();
    let rock = spawn(&mut game, "rock", Disabled);
    assert_cause(game.step(), rock, Cause::Hidden);
    assert_eq!(game.world().explain(rock).stage, LifeStage::AwaitingBirth);
    game.world_mut().entity_mut(rock).remove::<Disabled>();
    game.step().world_mut().entity_mut(rock).insert(Disabled);
    game.step().assert_no_findings();
}

#[test]
fn full_pause_with_its_holder() {
    let mut game = Harness::default();
    pause(&mut game, PauseMode::Full);
    game.step();
    let rock = spawn(&mut game, "rock", ());
    let cursor = spawn(&mut game, "cursor", IgnorePause);
    assert_no_cause(&game, cursor, Cause::FullPause);
    assert_cause(game.step(), rock, Cause::FullPause);
    let held = cause(&mut game, rock, |c| matches!(c, Cause::PauseHeld { .. }));
    assert_says(held, "held by \"menu\", in mode `Full`");
}

#[test]
fn round_limit() {
    let breed = |new: Initializing<()>, mut buffer: EndInitializeCommands| {
        for () in &new {
            buffer.spawn(Lifecycle::default());
        }
    };
    let mut game = Harness::default();
    game.add_systems(InitializeSystemGroup, breed);
    let first = spawn(&mut game, "first", ());
    let world = game.step().world_mut();
    let mut waiting = world.query_filtered::<Entity, WithEnabled<InitializeEntity>>();
    let last = waiting.single(world).unwrap();
    assert_cause(&mut game, last, Cause::RoundLimit);
    assert_no_cause(&game, first, Cause::RoundLimit);
}

#[test]
fn a_pass_parameter_outside_its_group() {
    let mut game = Harness::default();
    game.add_systems(Update, (|| {}, |_: Initializing<Entity>| {}))
        .add_systems(InitializeSystemGroup, |_: Destroying<Entity>| {});
    let rock = spawn(&mut game, "rock", ());
    let expected = [
        (LifecycleGroup::Initialize, "system 2 of Update"),
        (LifecycleGroup::Destroy, "system 1 of InitializeSystemGroup"),
    ];
    for (wanted, system) in expected {
        let is_it = |c: &Cause| matches!(c, Cause::OutsideGroup { group, .. } if *group == wanted);
        assert_says(cause(game.step(), rock, is_it), system);
    }
}

#[test]
fn a_schedule_that_the_group_runs_is_inside_it() {
    #[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
    struct Arm;

    let mut game = Harness::new(|app: &mut App| {
        app.add_systems(Arm, |new: Initializing<()>| assert_eq!(new.count(), 1))
            .add_systems(InitializeSystemGroup, |world: &mut World| {
                world.run_schedule(Arm)
            });
    });
    spawn(&mut game, "rock", ());
    game.step().assert_no_findings();
}

#[test]
fn an_initialize_system_that_filters_by_presence() {
    let mut game = Harness::default();
    game.add_systems(
        InitializeSystemGroup,
        |_: Query<&mut Fuse, With<InitializeEntity>>| {},
    );
    assert_says(
        game.world_mut().checkup(),
        "Replace the query with `Initializing`",
    );
}

#[test]
fn a_skipped_system_is_a_hint_for_the_entities_that_it_missed() {
    #[derive(Resource)]
    struct Ready;

    let mut game = Harness::default();
    let when_ready = (|_: Initializing<()>| {}).run_if(resource_exists::<Ready>);
    let with_a_fuse = |_: Destroying<()>, _: Single<&Fuse>| {};
    game.add_systems(
        InitializeSystemGroup,
        (|_: Initializing<()>| {}, when_ready),
    )
    .add_systems(DestroySystemGroup, with_a_fuse);
    let early = spawn(&mut game, "early", ());
    game.step().insert_resource(Ready);
    let late = spawn(&mut game, "late", ());
    destroy(&mut game, early);
    game.step().assert_no_findings();

    let hints = game.world().explain(early).hints;
    assert_eq!(hints.len(), 2);
    assert_says(&hints[0], "system 2 of InitializeSystemGroup");
    assert_says(&hints[1], "system 1 of DestroySystemGroup");
    assert_eq!(game.world().explain(late).hints, [""; 0]);
}

#[test]
fn a_world_without_the_lifecycle() {
    let checkup = World::new().checkup();
    assert_eq!(checkup.findings()[0].cause, Cause::NotSetUp);
}
