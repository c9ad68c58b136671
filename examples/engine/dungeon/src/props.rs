//! Walls and barrels. A room's file says where they are, and they get their bodies here.

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy_lifespan::prelude::*;

use crate::purse::Purse;

pub fn plugin(app: &mut App) {
    app.add_systems(InitializeSystemGroup, (build_walls, build_barrels))
        .add_systems(DestroySystemGroup, spill);
}

#[derive(Component, Reflect)]
#[require(InitializeEntity)]
#[reflect(Component)]
#[type_path = "dungeon"]
pub struct Wall {
    /// Before its transform scales it.
    pub size: Vec2,
}

/// Rolls away when it is shoved, and pays when it is smashed.
#[derive(Component, Reflect)]
#[require(InitializeEntity)]
#[reflect(Component)]
#[type_path = "dungeon"]
pub struct Barrel {
    pub(crate) copper: u32,
}

fn build_walls(new: Initializing<(Entity, &Wall)>, mut buffer: EndInitializeCommands) {
    for (wall, Wall { size }) in &new {
        buffer.insert(
            wall,
            (RigidBody::Static, Collider::rectangle(size.x, size.y)),
        );
    }
}

fn build_barrels(
    new: Initializing<Entity, With<Barrel>>,
    assets: Res<AssetServer>,
    mut buffer: EndInitializeCommands,
) {
    for barrel in &new {
        let body = (
            RigidBody::Dynamic,
            Collider::circle(0.4),
            LinearDamping(3.0),
            AngularDamping(3.0),
        );
        let model = WorldAssetRoot(assets.load("models/barrel.gltf#Scene0"));
        buffer.insert(barrel, (body, model));
    }
}

/// A barrel that goes with its room, or with a restore, was not smashed.
fn spill(dying: Destroying<&Barrel>, mut purse: Single<&mut Purse>) {
    for barrel in dying.killed() {
        purse.add_copper(barrel.copper);
    }
}
