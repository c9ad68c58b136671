//! Mistakes that show after a restore or a clone.

use bevy_reflect::Reflect;

use super::*;
use crate::support::*;

#[test]
fn a_game_that_clones_or_restores_and_cleans_up_without_entering() {
    for restores in [false, true] {
        let mut game = Harness::default();
        game.register_type::<Name>()
            .add_systems(DestroySystemGroup, |_: Destroying<Entity>| {});
        let rock = spawn(&mut game, "rock", ());
        game.step().assert_no_findings();
        let world = game.world_mut();
        if restores {
            world.restore_game(world.save_game().unwrap());
        } else {
            world.entity_mut(rock).clone_and_spawn();
            world.entity_mut(rock).destroy();
        }
        let copy = find(game.step_frames(3), "rock");
        let found = cause(&mut game, copy, |cause| *cause == Cause::NoEntering);
        assert_says(found, "from `Initializing` to `Entering`");

        game.add_systems(InitializeSystemGroup, |_: Entering<Entity>| {});
        game.assert_no_findings();
    }
}

#[test]
fn a_clone_is_no_mistake_in_a_game_that_cleans_nothing_up() {
    let mut game = Harness::default();
    let rock = spawn(&mut game, "rock", ());
    game.step().world_mut().entity_mut(rock).clone_and_spawn();
    game.step().assert_no_findings();
}

#[derive(Component, Reflect)]
#[reflect(Component)]
#[type_path = "avian2d::dynamics"]
struct RigidBody;

#[test]
fn a_memory_that_holds_avians_types_without_the_adapter() {
    let mut game = Harness::default();
    game.register_type::<RigidBody>();
    let source = SceneSource::code(|scene| {
        scene.spawn((Lifecycle::default(), RigidBody));
        Ok(())
    });
    let cell = game.world_mut().spawn(SubScene::new(source).remember());
    let cell = cell.id();
    game.load(cell).unwrap();
    game.unload(cell);
    assert_says(game.world_mut().checkup(), "Add `AvianLifecyclePlugin`");
}

#[test]
fn a_save_that_holds_avians_types_without_the_adapter() {
    let mut game = Harness::default();
    game.register_type::<RigidBody>();
    spawn(&mut game, "barrel", RigidBody);
    game.step().assert_no_findings();
    game.world().save_game().unwrap();
    let checkup = game.world_mut().checkup();
    let [finding] = checkup.findings() else {
        panic!("{checkup}")
    };
    assert_eq!(finding.cause.severity(), FindingSeverity::Fault);
    assert_says(finding, "Add `AvianLifecyclePlugin`");
}
