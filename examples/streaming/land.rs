//! A square of cells that stream by distance and remember, and what is in each.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_math::Vec2;
use bevy_reflect::Reflect;
use bevy_transform::components::Transform;

/// The width of a cell.
pub const CELL: f32 = 16.0;
pub const COINS_IN_A_CHEST: u32 = 3;
const TREES: u8 = 20;

/// How many cells lie along each side.
#[derive(Resource, Clone, Copy)]
pub struct Side(pub u32);

/// On a cell's own entity.
#[derive(Component, Reflect, Clone, Copy)]
#[reflect(Component)]
pub struct CellNumber(pub u32);

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Tree;

/// A chest, or a coin on the ground.
#[derive(Component, Reflect, Clone, Copy, Hash)]
#[reflect(Component)]
pub struct Coins(pub u32);

#[derive(Component, Reflect, Clone, Copy, Hash)]
#[reflect(Component)]
pub struct Wolf {
    pub health: u8,
}

pub fn plugin(app: &mut App) {
    let Side(side) = *app.world().resource();
    // Sources have names so that a save can refer to them.
    app.add_scene_source("land", SceneSource::code(move |scene| land(scene, side)))
        .add_scene_source("woods", SceneSource::code(woods))
        .register_type::<(CellNumber, Tree, Coins, Wolf)>();
}

pub fn at(place: Vec2) -> Transform {
    Transform::from_translation(place.extend(0.0))
}

/// The level holds only the cells, and one source serves them all.
fn land(scene: &mut SceneBuilder, side: u32) -> Result {
    for number in 0..side * side {
        let corner = Vec2::new((number % side) as f32, (number / side) as f32) * CELL;
        let woods = SubScene::new(SceneSource::named("woods"));
        // With no frame rate to hold the player back, a load would not keep up without a pause.
        scene.spawn((
            woods.at(at(corner)).remember().required(),
            StreamingBounds::xy(Vec2::ZERO, Vec2::splat(CELL)),
            CellNumber(number),
        ));
    }
    Ok(())
}

fn woods(scene: &mut SceneBuilder) -> Result {
    let mut random = fastrand::Rng::with_seed(1);
    let thing = |x, y| (Lifecycle::default(), at(Vec2::new(x, y)));
    for _ in 0..TREES {
        scene.spawn((Tree, thing(random.f32() * CELL, random.f32() * CELL)));
    }
    scene.spawn((Coins(COINS_IN_A_CHEST), thing(7.0, 9.0)));
    scene.spawn((Wolf { health: 3 }, Roaming, thing(5.0, 13.0)));
    Ok(())
}
