//! Nests, and the enemies that they hatch from a prefab.

use bevy::prelude::*;
use bevy_lifespan::prelude::*;

use crate::{Cell, Player, Screen, level::Walls, square};

pub const SIDE: f32 = 24.0;
const SPEED: f32 = 70.0;

pub fn plugin(app: &mut App) {
    let eye = Prefab::new((
        square(Color::BLACK, 8.0),
        Transform::from_xyz(0.0, 3.0, 0.1),
    ));
    let body = (
        Enemy,
        square(Color::srgb(0.95, 0.3, 0.3), SIDE),
        Linger::until_released(),
    );
    let enemy = Prefab::new((body, DestroyOnExit(Screen::Playing))).with_child(eye);
    let act = (hatch.run_if(in_state(Screen::Playing)), chase);
    app.insert_resource(EnemyPrefab(enemy))
        .add_systems(InitializeSystemGroup, paint)
        .add_systems(Update, act.run_if(not_paused));
}

/// Hatches enemies during a match.
#[derive(Component, Reflect)]
#[require(InitializeEntity, Sprite)]
#[reflect(Component)]
#[type_path = "game"]
pub struct Nest {
    interval: f32,
    #[reflect(default)]
    waited: f32,
}

/// Walks toward the player, and dies biting.
#[derive(Component, Reflect, Clone)]
#[require(Cell)]
#[reflect(Component)]
#[type_path = "game"]
pub struct Enemy;

#[derive(Resource)]
struct EnemyPrefab(Prefab);

fn paint(mut new: Initializing<&mut Sprite, With<Nest>>) {
    for mut sprite in &mut new {
        *sprite = square(Color::srgb(0.4, 0.15, 0.25), 56.0);
    }
}

fn hatch(
    mut nests: Query<(&mut Nest, &Transform)>,
    enemy: Res<EnemyPrefab>,
    time: Res<Time>,
    mut buffer: InstantiateCommands,
) {
    for (mut nest, at) in &mut nests {
        nest.waited += time.delta_secs();
        if nest.waited >= nest.interval {
            nest.waited = 0.0;
            let at = Transform::from_translation(at.translation.with_z(2.0));
            buffer.instantiate(&enemy.0, (at, InLevel));
        }
    }
}

fn chase(
    mut enemies: Query<&mut Transform, (With<Enemy>, Without<Remains>)>,
    player: Single<&Transform, (With<Player>, Without<Enemy>)>,
    walls: Walls,
    time: Res<Time>,
) {
    for mut at in &mut enemies {
        let heading = (player.translation - at.translation)
            .xy()
            .normalize_or_zero();
        walls.slide(&mut at, SIDE, heading * SPEED * time.delta_secs());
    }
}
