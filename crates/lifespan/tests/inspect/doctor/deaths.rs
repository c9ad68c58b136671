//! "Not destroyed", wrong clean-up, and children that are left out.

use bevy_ecs::{change_detection::MaybeLocation, entity_disabling::Disabled, prelude::*};
use bevy_lifespan::{Cause, Harness, LifeStage, prelude::*};

use super::*;
use crate::support::*;

#[test]
fn no_destroy_flag() {
    let mut game = Harness::default();
    let rock = game.world_mut().spawn_empty().id();
    assert_cause(game.step(), rock, Cause::NoDestroyEntity);
    assert_eq!(
        game.world().explain(rock).stage,
        LifeStage::NotParticipating
    );
}

#[test]
fn flag_never_enabled_or_cancelled() {
    let mut game = Harness::new(DestroyTimer::<Fuse>::default());
    let rock = spawn(&mut game, "rock", Fuse(9.0));
    assert_cause(game.step(), rock, Cause::NeverMarked);
    destroy(&mut game, rock);
    let stage = game.world().explain(rock).stage;
    assert_eq!(stage, LifeStage::Marked(DestroyReason::Request));
    game.world_mut()
        .get_mut::<DestroyEntity>(rock)
        .unwrap()
        .disable();
    assert_cause(game.step(), rock, Cause::MarkCancelled);
}

#[test]
fn a_ghost_that_waits_for_the_server() {
    let mut game = Harness::default();
    game.insert_resource(WorldRole::Client);
    let ghost = spawn(&mut game, "ghost", Ghost);
    game.step().assert_no_findings();
    destroy(&mut game, ghost);
    assert_cause(game.step(), ghost, Cause::GhostWaits);
}

#[test]
fn a_destroy_system_that_filters_by_presence_is_found_before_the_first_death() {
    let right = (
        |_: Destroying<&Name, With<DestroyEntity>>| {},
        |_: Query<&Name, WithEnabled<DestroyEntity>>| {},
        |_: Query<(&Name, &DestroyEntity)>| {},
        |_: Query<&Name, Alive>| {},
        |_: Query<&Name>, _: Commands| {},
        |_: &mut World| {},
    );
    let mut game = Harness::default();
    game.add_systems(DestroySystemGroup, right);
    game.assert_no_findings();

    game.add_systems(
        DestroySystemGroup,
        |_: Query<&Name, With<DestroyEntity>>| {},
    );
    let checkup = game.world_mut().checkup();
    let [finding] = checkup.findings() else {
        panic!("{checkup}")
    };
    assert!(matches!(finding.cause, Cause::FiltersByPresence { .. }));
    assert_says(finding, "system 7 of DestroySystemGroup");
}

#[test]
fn a_direct_despawn_with_its_location_where_bevy_tracks_it() {
    let mut game = Harness::default();
    let rock = spawn(&mut game, "rock", ());
    let (_, line) = (game.step().world_mut().despawn(rock), line!());
    let found = cause(&mut game, rock, |c| {
        matches!(c, Cause::DirectDespawn { .. })
    });
    match MaybeLocation::caller().into_option() {
        Some(_) => assert_says(found, format!("at {}:{line}:", file!())),
        None => assert_says(found, "`track_location` feature shows the call"),
    }
}

#[test]
fn a_direct_despawn_is_found_when_the_trace_keeps_nothing() {
    let mut game = Harness::new(TracePlugin::default().with_capacity(0));
    let rock = spawn(&mut game, "rock", ());
    game.step().world_mut().despawn(rock);
    cause(game.step(), rock, |c| {
        matches!(c, Cause::DirectDespawn { .. })
    });
}

#[test]
fn removed_before_it_could_be_initialized() {
    let mut game = Harness::default();
    let rock = spawn(&mut game, "rock", Disabled);
    destroy(&mut game, rock);
    assert_cause(game.step(), rock, Cause::RemovedUnborn);
}

#[test]
fn a_child_with_no_link_or_marked_to_outlive_or_that_does_not_participate() {
    #[derive(Component)]
    #[relationship(relationship_target = Followers)]
    struct Follows(Entity);

    #[derive(Component)]
    #[relationship_target(relationship = Follows)]
    struct Followers(Vec<Entity>);

    let mut game = Harness::default();
    let ship = spawn(&mut game, "ship", ());
    let turret = spawn(&mut game, "turret", LinkedTo(ship));
    let drone = spawn(&mut game, "drone", Follows(ship));
    let pilot = spawn(&mut game, "pilot", (ChildOf(ship), OutlivesOwner));
    let mesh = game.world_mut().spawn(ChildOf(ship)).id();
    assert_no_cause(game.step(), turret, Cause::NoLink);
    for _before_and_after in 0..2 {
        assert_cause(&mut game, drone, Cause::NoLink);
        assert_cause(&mut game, pilot, Cause::OutlivesOwner);
        assert_cause(&mut game, mesh, Cause::DoesNotParticipate);
        assert_no_cause(&game, turret, Cause::DoesNotParticipate);
        _ = game
            .world_mut()
            .get_entity_mut(ship)
            .map(|mut ship| _ = ship.destroy());
        game.step();
    }
    assert_eq!(game.world().explain(mesh).stage, LifeStage::Gone);
}

#[test]
fn a_direct_despawn_is_a_mistake_only_while_a_system_takes_destroying() {
    let mut game = Harness::default();
    game.add_systems(DestroySystemGroup, |_: Leaving<Name>| {});
    let rock = spawn(&mut game, "rock", ());
    game.step().world_mut().despawn(rock);
    game.step().assert_no_findings();
    let is_it = |cause: &Cause| matches!(cause, Cause::DirectDespawn { .. });
    assert_says(cause(&mut game, rock, is_it), "`Leaving` showed a copy");

    game.add_systems(DestroySystemGroup, |_: Destroying<&Name>| {});
    game.world_mut().checkup();
    let found = cause(&mut game, rock, is_it);
    assert_eq!(found.severity(), FindingSeverity::Fault);
    assert_says(found, "no `Destroying` system saw it");
}

#[test]
fn entering_and_leaving_in_the_wrong_schedule() {
    let mut game = Harness::default();
    game.set_error_handler(bevy_ecs::error::ignore)
        .add_systems(bevy_app::Update, |_: Entering<Entity>| {})
        .add_systems(InitializeSystemGroup, |_: Leaving<Name>| {})
        .add_systems(
            InitializeSystemGroup,
            |_: Entering<(), With<InitializeEntity>>| {},
        );
    let checkup = game.step().world_mut().checkup();
    let [entering, leaving] = checkup.findings() else {
        panic!("{checkup}")
    };
    assert_says(entering, "`Entering` fails in ");
    assert_says(entering, "of Update");
    assert_says(leaving, "`Leaving` fails in ");
    assert_says(leaving, "Add that system to `DestroySystemGroup`");
}
