//! Colliders on the nodes of a glTF model.

use avian2d::prelude::*;
use bevy::{ecs::resource::IsResource, prelude::*};
use bevy_lifespan::{Harness, prelude::*};

use crate::support::{GameExt, app};

#[test]
fn colliders_that_avian_built_on_a_model_are_built_again() {
    let mut game = app(dungeon::engine);
    let model = game
        .step()
        .world()
        .resource::<AssetServer>()
        .load("models/hero.gltf#Scene0");
    let hands = ColliderConstructorHierarchy::new(None)
        .with_constructor_for_name("hand", ColliderConstructor::Circle { radius: 0.1 });
    game.add("statue", (RigidBody::Static, WorldAssetRoot(model), hands));
    for _ in 0..3 {
        game.step_until(Harness::WAIT_FRAMES, |world| {
            world.query::<&RigidBodyColliders>().iter(world).count() == 1
        });
        assert_eq!(game.read::<RigidBodyColliders>("statue").len(), 2);
        assert_eq!(game.count::<With<Collider>>(), 2);
        game.save_and_restore(SaveFormat::Compact);
    }
}

fn all_meshes_are_there(world: &mut World) -> bool {
    let mut shown = world.query::<&Mesh3d>();
    let meshes = world.resource::<Assets<Mesh>>();
    shown.iter(world).all(|mesh| meshes.contains(mesh))
}

#[test]
fn a_remembered_model_comes_back_with_its_colliders_and_what_was_attached() {
    let mut game = app(dungeon::engine);
    let server = game.step().world().resource::<AssetServer>().clone();
    let source = SceneSource::code(move |scene| {
        let hands = ColliderConstructorHierarchy::new(None)
            .with_constructor_for_name("hand", ColliderConstructor::Circle { radius: 0.1 });
        let model = WorldAssetRoot(server.load("models/hero.gltf#Scene0"));
        scene.spawn((Name::new("statue"), RigidBody::Static, model, hands));
        Ok(())
    });
    game.add_scene_source("niche", source);
    let niche = SubScene::new(SceneSource::named("niche")).wait_for_models();
    let niche = niche.remember().at(Transform::from_xyz(10.0, 0.0, 0.0));
    let niche = game.world_mut().spawn((Name::new("niche"), niche)).id();
    game.load(niche).unwrap();
    let arm = game.named("right arm");
    let spear = (Collider::circle(0.2), Transform::from_xyz(1.0, 0.0, 0.0));
    game.add("spear", (spear, ChildOf(arm)));

    let picture = |game: &mut Harness| {
        let arm = game.step_frames(3).named("right arm");
        assert_eq!(game.read::<ChildOf>("spear").parent(), arm);
        let colliders = game.read::<RigidBodyColliders>("statue").len();
        let place = game.read::<GlobalTransform>("spear").translation();
        (game.count::<Without<IsResource>>(), colliders, place)
    };
    let before = picture(&mut game);
    assert!(before.1 == 3 && before.2.x > 10.0, "{before:?}");
    for round in 0..20 {
        let niche = game.named("niche");
        assert_eq!(game.unload(niche).count::<With<Collider>>(), 0);
        if round % 4 == 3 {
            game.save_and_restore(SaveFormat::Compact);
        }
        let niche = game.named("niche");
        game.load(niche).unwrap();
        assert_eq!(picture(&mut game), before, "round {round}");
    }
}

#[test]
fn a_gltf_scene_as_a_source_is_restored_once_with_its_meshes() {
    let mut game = app(dungeon::engine);
    let room = SubScene::new(SceneSource::world_asset("rooms/cellar.gltf#Scene0"));
    let room = game.step().world_mut().spawn(room).id();
    game.load(room).unwrap();
    let members = game.step().count::<With<InSubScene>>();
    for format in [SaveFormat::Text, SaveFormat::Compact] {
        let request = SaveRequest::game().with_format(format);
        let save = game.world().save_with(request).unwrap();
        assert_eq!(save.report().pathless_handles, [""; 0]);
        game = app(dungeon::engine);
        game.step().world_mut().restore_game(save);
        (game.step()).step_until(Harness::WAIT_FRAMES, all_meshes_are_there);
        assert_eq!(game.step_frames(5).count::<With<Mesh3d>>(), 2);
        assert_eq!(game.count::<With<InSubScene>>(), members);
    }
}

#[test]
fn a_gltf_file_without_a_scene_label_fails_the_load() {
    let mut game = app(dungeon::engine);
    let room = SubScene::new(SceneSource::world_asset("rooms/cellar.gltf"));
    let room = game.step().world_mut().spawn(room).id();
    assert!(game.load(room).unwrap_err().cause.contains("#Scene0"));
}
