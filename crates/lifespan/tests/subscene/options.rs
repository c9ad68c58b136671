//! Required subscenes, roles and sets.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

use crate::support::*;

const FULL: Option<PauseMode> = Some(PauseMode::Full);

/// The pause while a load is pending, and checks that none is left afterwards.
fn pause_while_loading(game: &mut Harness, subscene: Entity) -> Option<PauseMode> {
    game.hold_load(subscene).switch(subscene, true);
    let pause = game.step_frames(2).pause();
    game.release_load(subscene).load(subscene).unwrap();
    assert_eq!(game.pause(), None);
    game.unload(subscene);
    pause
}

#[test]
fn required_pauses_each_load_and_wait_for_load_the_first() {
    let scene = || SubScene::new(of(&["bat"]));
    for (scene, expected) in [
        (scene(), [None, None]),
        (scene().required(), [FULL, FULL]),
        (scene().wait_for_load(), [FULL, None]),
    ] {
        let mut game = game();
        let cave = game.subscene("cave", scene);
        assert_eq!(
            [(); 2].map(|()| pause_while_loading(&mut game, cave)),
            expected
        );
    }
}

#[test]
fn a_world_can_turn_the_required_pause_off() {
    let mut game = game();
    game.world_mut()
        .resource_mut::<SubSceneSettings>()
        .pause_for_required = false;
    let cave = game.subscene("cave", SubScene::new(of(&["bat"])).required());
    assert_eq!(pause_while_loading(&mut game, cave), None);
}

#[test]
fn failing_cancelling_or_despawning_releases_only_the_loads_own_pause() {
    let endings: [fn(&mut Harness, Entity); 3] = [
        |game, cave| _ = game.fail_load(cave, "no disk"),
        |game, cave| game.switch(cave, false),
        |game, cave| game.world_mut().entity_mut(cave).despawn(),
    ];
    for end in endings {
        let mut game = game();
        game.world_mut()
            .resource_mut::<PauseGame>()
            .hold("menu", PauseMode::Gameplay);
        let cave = game.subscene(
            "cave",
            SubScene::new(of(&["bat"])).required().load_at_start(),
        );
        assert_eq!(game.hold_load(cave).step().pause(), FULL);
        end(&mut game, cave);
        assert_eq!(game.step().pause(), Some(PauseMode::Gameplay));
    }
}

#[test]
fn a_required_inner_subscene_takes_the_pause_over_without_a_gap() {
    let mut game = game();
    let source = SceneSource::code(|scene| {
        scene.spawn(SubScene::new(of(&["rat"])).required().load_at_start());
        Ok(())
    });
    game.subscene("house", SubScene::new(source).required().load_at_start());
    assert_eq!([(); 2].map(|()| game.step().pause()), [FULL, None]);
    assert!(game.find("rat").is_some());
}

#[test]
fn a_subscene_is_loaded_only_in_its_roles() {
    let mut game = game();
    let scene = SubScene::new(of(&["hud"])).for_roles([WorldRole::Client]);
    let overlay = game.subscene("overlay", scene.required().load_at_start());
    assert_eq!(
        (game.step_frames(2).state(overlay), game.pause()),
        (SubSceneState::Unloaded, None)
    );
    game.insert_resource(WorldRole::Client);
    assert_eq!(game.step().log(), ["+hud", "ready overlay"]);
    game.insert_resource(WorldRole::Server);
    assert_eq!(game.step().log(), ["-hud (scene unload)"]);
}

#[test]
fn sets_switch_together_and_share_subscenes() {
    let mut game = game();
    let [a, shared, b] =
        [&["a"], &["shared"], &["b"]].map(|names| game.subscene("cell", of(names)));
    let left = game.world_mut().spawn(SubSceneSet::new([a, shared])).id();
    let right = game.world_mut().spawn(SubSceneSet::new([shared, b])).id();
    game.hold_load(a).switch(left, true);
    assert_eq!(game.step().state(left).progress(), 0.5);
    game.release_load(a).load(left).unwrap();
    game.load(right).unwrap();
    game.log();
    assert_eq!(game.unload(left).log(), ["-a (scene unload)"]);
    assert_eq!(game.unload(right).log().len(), 2);
}

#[test]
fn a_set_fails_as_one_and_can_be_tried_again() {
    let mut game = game();
    let [a, b] = [&["a"], &["b"]].map(|names| game.subscene("cell", of(names)));
    let both = game.world_mut().spawn(SubSceneSet::new([a, b])).id();
    assert_eq!(
        game.fail_load(b, "no disk").load(both).unwrap_err().cause,
        "no disk"
    );
    assert_eq!(game.step().find("a"), None);
    game.load(both).unwrap();
    assert!(game.find("a").is_some() && game.find("b").is_some());
}

#[test]
fn a_set_can_be_tried_again_in_the_frame_after_it_failed() {
    let mut game = game();
    let a = game.subscene("cell", of(&["a"]));
    let set = game.world_mut().spawn(SubSceneSet::new([a])).id();
    game.fail_load(a, "no disk").load(set).unwrap_err();
    game.load(set).unwrap();
    assert!(game.find("a").is_some());
}

#[test]
fn a_set_is_read_in_each_round_and_lets_go_when_it_ends() {
    let mut game = game();
    let a = game.subscene("cell", of(&["a"]));
    let set = game.world_mut().spawn(SubSceneSet::new([a])).id();
    game.load(set).unwrap();
    game.switch(set, false);
    game.world_mut().run_rounds();
    assert_eq!(game.find("a"), None);

    game.load(set).unwrap();
    game.world_mut().entity_mut(set).destroy();
    assert_eq!(game.step().find("a"), None);
}
