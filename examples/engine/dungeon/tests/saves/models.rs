//! Colliders on the nodes of a glTF model.

use avian2d::prelude::*;
use bevy::prelude::*;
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
