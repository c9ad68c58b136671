//! The hero, whose sword hangs on a node of the model.

use avian2d::prelude::*;
use bevy::{
    prelude::*,
    world_serialization::{WorldInstance, WorldInstanceReady, WorldInstanceSpawner},
};
use bevy_lifespan::prelude::*;

use crate::{props::Barrel, purse::Purse};

const SPEED: f32 = 5.0;
/// Where the hero turns back, in the last room.
const FAR_END: f32 = 58.0;
const PAUSE_HOLDER: &str = "the hero's model";

pub fn plugin(app: &mut App) {
    let wait = wait_for_model.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop);
    app.add_systems(Startup, spawn)
        .add_systems(RunFixedMainLoop, wait)
        .add_systems(FixedUpdate, (walk, strike))
        .add_observer(arm);
}

/// Walks east along the middle of the rooms, and back.
#[derive(Component, Reflect)]
#[require(InitializeEntity)]
#[reflect(Component)]
#[type_path = "dungeon"]
pub struct Hero {
    is_armed: bool,
    #[reflect(default)]
    is_returning: bool,
}

/// Smashes the barrels that it touches, and wounds monsters.
#[derive(Component, Reflect)]
#[reflect(Component)]
#[type_path = "dungeon"]
pub struct Sword;

fn spawn(assets: Res<AssetServer>, mut commands: Commands) {
    commands.spawn((
        Name::new("hero"),
        Hero {
            is_armed: false,
            is_returning: false,
        },
        Purse::default(),
        WorldAssetRoot(assets.load("models/hero.gltf#Scene0")),
        (
            RigidBody::Dynamic,
            Collider::circle(0.5),
            LockedAxes::ROTATION_LOCKED,
        ),
        Transform::from_xyz(1.0, 0.0, 0.0),
    ));
}

/// The model loads in the background, after a restore too, and the sword needs its hand.
fn wait_for_model(
    heroes: Query<Option<&WorldInstance>, With<Hero>>,
    spawner: Res<WorldInstanceSpawner>,
    mut pause: ResMut<PauseGame>,
) {
    let is_ready =
        |model: Option<&WorldInstance>| model.is_some_and(|m| spawner.instance_is_ready(**m));
    if heroes.iter().all(is_ready) {
        pause.release(PAUSE_HOLDER);
    } else {
        pause.hold(PAUSE_HOLDER, PauseMode::Gameplay);
    }
}

/// A restored hero is armed already: the save puts the sword back into the hand.
fn arm(
    ready: On<WorldInstanceReady>,
    mut heroes: Query<&mut Hero>,
    children: Query<&Children>,
    names: Query<&Name>,
    mut commands: Commands,
) {
    let find = |above, wanted: &str| {
        let is_wanted = |&node: &Entity| names.get(node).is_ok_and(|name| name.as_str() == wanted);
        children.iter_descendants(above).find(is_wanted)
    };
    if let Ok(mut hero) = heroes.get_mut(ready.entity)
        && !hero.is_armed
        && let Some(hand) = find(ready.entity, "right arm").and_then(|arm| find(arm, "hand"))
    {
        hero.is_armed = true;
        commands.spawn((
            Name::new("sword"),
            Sword,
            (
                Collider::rectangle(1.0, 0.1),
                Sensor,
                CollidingEntities::default(),
            ),
            Transform::from_xyz(0.5, 0.0, 0.0),
            ChildOf(hand),
        ));
    }
}

fn walk(mut heroes: Query<(&mut Hero, &Position, &mut LinearVelocity)>) {
    for (mut hero, at, mut velocity) in &mut heroes {
        hero.is_returning |= at.x > FAR_END;
        let speed = if hero.is_returning { -SPEED } else { SPEED };
        velocity.0 = Vec2::new(speed, -4.0 * at.y);
    }
}

fn strike(
    swords: Query<&CollidingEntities, With<Sword>>,
    mut barrels: Query<&mut DestroyEntity, With<Barrel>>,
) {
    for &touched in swords.iter().flat_map(|touched| touched.iter()) {
        if let Ok(mut smash) = barrels.get_mut(touched) {
            smash.enable();
        }
    }
}
