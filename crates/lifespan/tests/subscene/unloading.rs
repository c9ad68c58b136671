//! Unloading, membership and shutdown.

use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

use crate::support::*;

#[test]
fn members_that_do_not_participate_can_be_read_in_the_pass_and_go_after_it() {
    let mut game = game();
    let source = SceneSource::code(|scene| {
        let rock = scene.spawn(Name::new("rock"));
        scene.spawn_with(move |ids| (member("bat"), Target(ids.get(rock))));
        Ok(())
    });
    let cave = game.subscene("cave", source);
    game.add_systems(
        DestroySystemGroup,
        move |dying: Destroying<&Target>, names: Query<&Name>| {
            let (target, death) = dying.with_deaths().next().unwrap();
            assert_eq!(
                (names.get(target.0).unwrap().as_str(), death.origin),
                ("rock", cave)
            );
            assert_eq!(dying.killed().count(), 0);
        },
    );
    game.load(cave).unwrap();
    assert_eq!(
        game.unload(cave).log(),
        ["+bat", "ready cave", "-bat (scene unload)"]
    );
    assert_eq!(game.find("rock"), None);
}

#[test]
fn an_entity_can_join_and_leave() {
    let mut game = game();
    let cave = game.subscene("cave", of(&["bat", "pet"]));
    game.load(cave).unwrap();
    let pet = game.named("pet");
    game.world_mut().entity_mut(pet).remove::<InSubScene>();
    game.world_mut()
        .spawn((member("torch"), InSubScene::new(cave).in_section(9)));
    game.step().log();
    assert_eq!(
        game.unload(cave).log(),
        ["-torch (scene unload)", "-bat (scene unload)"]
    );

    game.world_mut()
        .spawn((member("late"), InSubScene::new(cave)));
    assert_eq!(game.step().log(), ["+late", "-late (scene unload)"]);
    assert_eq!(game.find("pet"), Some(pet));
}

#[test]
fn what_clean_up_adds_to_an_unloading_subscene_goes_too() {
    let mut game = game();
    game.add_systems(
        DestroySystemGroup,
        |dying: Destroying<(&Name, &InSubScene)>, mut buffer: DestroyCommands| {
            for (_, &membership) in dying.iter().filter(|(name, _)| name.as_str() == "bat") {
                buffer.spawn((member("bones"), membership));
            }
        },
    );
    let cave = game.subscene("cave", of(&["bat"]));
    game.load(cave).unwrap();
    game.log();
    assert_eq!(
        game.unload(cave).log(),
        ["-bat (scene unload)", "+bones", "-bones (scene unload)"]
    );
}

#[test]
fn a_member_that_was_killed_in_the_same_frame_keeps_its_reason() {
    let mut game = game();
    let cave = game.subscene("cave", of(&["bat"]));
    game.load(cave).unwrap();
    let (bat, _) = (game.named("bat"), game.log());
    game.world_mut().entity_mut(bat).destroy();
    assert_eq!(game.unload(cave).log(), ["-bat (request)"]);
}

#[test]
fn a_ghost_leaves_an_unloading_subscene_alive() {
    let mut game = game();
    game.insert_resource(WorldRole::Client);
    let cave = game.subscene("cave", of(&["bat"]));
    game.load(cave).unwrap();
    let ghost = game.world_mut().spawn((Ghost, InSubScene::new(cave))).id();
    assert_eq!(game.unload(cave).state(cave), SubSceneState::Unloaded);
    assert!(!game.world().entity(ghost).contains::<InSubScene>());
}

#[test]
fn shutdown_unloads_everything_and_cancels_pending_loads() {
    let mut game = game();
    let source = SceneSource::code(|scene| {
        scene.spawn(member("bat"));
        scene.spawn(Name::new("rock"));
        Ok(())
    });
    let cave = game.subscene("cave", source);
    let pending = game.subscene("pending", SubScene::new(of(&["owl"])).required());
    let before = game.population();
    game.world_mut().swap_level(of(&["gate"]));
    game.load(cave).unwrap();
    game.hold_load(pending).switch(pending, true);
    game.step().log();

    game.world_mut().shut_down();
    let mut log = game.log();
    log.sort();
    assert_eq!(log, ["-bat (shutdown)", "-gate (shutdown)"]);
    assert_eq!((game.population(), game.pause()), (before, None));
    assert_eq!(
        [game.state(cave), game.state(pending)],
        [const { SubSceneState::Unloaded }; 2]
    );
    assert_eq!(game.release_load(pending).step_frames(3).log(), [""; 0]);
}

#[test]
fn after_much_coming_and_going_exactly_the_members_are_unloaded() {
    let mut game = game();
    let cave = game.subscene("cave", of(&[]));
    game.load(cave).unwrap();
    let visitors: Vec<_> = (0..10)
        .map(|i| game.world_mut().spawn(member(i.to_string())).id())
        .collect();
    for &visitor in visitors.iter().cycle().take(500) {
        game.world_mut()
            .entity_mut(visitor)
            .insert(InSubScene::new(cave));
        game.world_mut().spawn(InSubScene::new(cave)).despawn();
    }
    for &visitor in &visitors[2..] {
        game.world_mut().entity_mut(visitor).remove::<InSubScene>();
    }
    game.step().log();
    assert_eq!(
        game.unload(cave).log(),
        ["-0 (scene unload)", "-1 (scene unload)"]
    );
}
