//! The progress that a loading screen shows.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, SubSceneSections, prelude::*};

use super::support::*;
use crate::support::*;

fn progress(world: &World, subscene: Entity) -> f32 {
    world.get::<SubSceneState>(subscene).unwrap().progress()
}

/// Lets the models load one by one. Each must move the bar, and no frame may move it back.
fn assert_each_counts(folder: &Folder, mut game: Harness, scene: SubScene, models: &[&str]) {
    let camp = game.subscene("camp", scene.load_at_start());
    let mut shown = 0.0;
    for model in models {
        let before = progress(game.step_frames(20).world(), camp);
        assert!(before < 1.0);
        folder.release(model);
        game.until(|world| {
            let now = progress(world, camp);
            assert!(now >= std::mem::replace(&mut shown, now));
            now > before
        });
    }
    assert_eq!(progress(game.until_loaded(camp).world(), camp), 1.0);
}

#[test]
fn each_preload_and_each_model_moves_it() {
    let names = ["a", "b", "c"];
    let folder = Folder::with(&names.map(|name| (name, "node")));
    let scenes: [fn(&Harness) -> SubScene; 4] = [
        |_| (["a", "b", "c"].map(scene_of).into_iter()).fold(of(&[]).into(), SubScene::preload),
        |_| written(&[("one", "b"), ("two", "c"), ("twin", "c")]).preload(scene_of("a")),
        |game| coded(game, &[(0, "one", "a"), (0, "two", "b"), (1, "three", "c")]),
        |_| {
            let scene = SubScene::new(SceneSource::world_asset(scene_of("b")));
            scene.preload(scene_of("a")).preload(scene_of("c"))
        },
    ];
    for scene in scenes {
        names.iter().for_each(|name| folder.hold(name));
        let game = folder.background_game();
        let scene = scene(&game);
        assert_each_counts(&folder, game, scene, &names);
    }
}

#[test]
fn it_does_not_go_back_when_a_load_is_given_more_to_do() {
    let mut game = game();
    (game.world_mut().resource_mut::<SubSceneSettings>()).entities_per_frame = 1;
    let source = SceneSource::code(|scene| {
        for section in [0, 1, 2, 3, 3, 3, 3, 3] {
            scene.section(section).spawn(());
        }
        Ok(())
    });
    let house = game.subscene("house", SubScene::new(source).load_at_start());
    let mut sections = game.world_mut().get_mut::<SubSceneSections>(house).unwrap();
    sections.release(3);
    assert_eq!(game.step().state(house).progress(), 1.0 / 3.0);
    let mut sections = game.world_mut().get_mut::<SubSceneSections>(house).unwrap();
    sections.request(3);
    assert_eq!(game.step().state(house).progress(), 1.0 / 3.0);
    assert_eq!(game.step().state(house).progress(), 3.0 / 8.0);
}
