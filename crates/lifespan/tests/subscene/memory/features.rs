//! The memory together with the library's other features.

use bevy_asset::AssetPlugin;
use bevy_ecs::{prelude::*, system::RunSystemOnce};
use bevy_lifespan::{Harness, prelude::*};
use bevy_scene::{ScenePlugin, bsn};

use super::support::*;
use crate::{saves::support::*, support::*};

#[test]
fn a_behavior_comes_back_as_a_restored_one_does() {
    components! { struct Sentry { starts: u32 } }
    #[behavior]
    impl Sentry {
        fn start(&mut self) {
            self.starts += 1;
        }
    }
    let mut game = game();
    game.register_type::<Sentry>().add_behavior::<Sentry>();
    let source = SceneSource::code(|scene| {
        scene.spawn((member("awake"), Sentry { starts: 0 }));
        scene.spawn((member("asleep"), Sentry { starts: 0 }));
        Ok(())
    });
    let wall = game.visit("wall", source);
    game.step()
        .edit("asleep")
        .get_mut::<BehaviorEnabled<Sentry>>()
        .unwrap()
        .disable();
    game.step().leave_and_come_back(wall);
    assert_eq!(on(game.step(), "awake"), Some(&Sentry { starts: 2 }));
    assert_eq!(on(&mut game, "asleep"), Some(&Sentry { starts: 1 }));
}

#[test]
fn a_subscene_unloads_and_comes_back_in_either_pause() {
    for mode in [PauseMode::Gameplay, PauseMode::Full] {
        let mut game = game();
        let camp = game.visit("camp", camp());
        play(&mut game, camp);
        game.world_mut()
            .resource_mut::<PauseGame>()
            .hold("menu", mode);
        game.kill("hat");
        game.leave_and_come_back(camp);
        game.world_mut().resource_mut::<PauseGame>().release("menu");
        assert!(game.step().log().iter().all(|line| !line.starts_with('+')));
        assert_eq!((game.health("chief"), game.find("hat")), (Some(3), None));
        assert!(game.find("coin").is_some());
    }
}

#[test]
fn a_pooled_member_comes_back_and_the_life_before_it_does_not() {
    let mut game = game();
    let camp = game.visit("camp", camp());
    let fire = |game: &mut Harness, name: &'static str| {
        let spawn = move |mut buffer: InstantiateCommands| {
            buffer.spawn_pooled((Name::new(name), InSubScene::new(camp)));
        };
        game.world_mut().run_system_once(spawn).unwrap();
        game.step();
    };
    fire(&mut game, "first");
    game.kill("first");
    fire(&mut game, "second");
    assert_eq!(game.world().resource::<LifecycleStats>().reuses, 1);
    assert_eq!(game.leave_and_come_back(camp), ["ready camp"]);
    assert_eq!(game.find("first"), None);
    assert!(game.edit("second").contains::<Pooled>());
}

#[test]
fn a_bsn_scene_remembers_its_root_and_its_children() {
    let mut game = game();
    game.add_plugins((AssetPlugin::default(), ScenePlugin));
    let source = SceneSource::bsn(|| {
        bsn! {
            Name("ship")
            InitializeEntity
            Children [ Name("gun") InitializeEntity ]
        }
    });
    let dock = game.visit("dock", source);
    game.edit("ship").insert(health(4));
    game.edit("gun").insert(health(5));
    assert_eq!(game.leave_and_come_back(dock), ["ready dock"]);
    assert_eq!(
        (game.health("ship"), game.health("gun")),
        (Some(4), Some(5))
    );
    game.kill("ship");
    for _ in 0..2 {
        assert_eq!(game.leave_and_come_back(dock), ["ready dock"]);
        assert_eq!((game.find("ship"), game.find("gun")), (None, None));
    }
}
