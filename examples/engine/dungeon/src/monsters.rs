//! Monsters, which lie in wait. Their prefab files give them all that they have.

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy_lifespan::prelude::*;

use crate::hero::Sword;

pub fn plugin(app: &mut App) {
    app.add_systems(FixedUpdate, wound);
}

/// Loses one point of health for each step in which a sword touches it.
#[derive(Component, Reflect)]
#[require(InitializeEntity)]
#[reflect(Component)]
#[type_path = "dungeon"]
pub struct Monster {
    /// It dies with none left.
    pub health: u32,
}

fn wound(
    swords: Query<&CollidingEntities, With<Sword>>,
    colliders: Query<&ColliderOf>,
    mut monsters: Query<(&mut Monster, &mut DestroyEntity)>,
) {
    let touched = swords.iter().flat_map(|touched| touched.iter());
    for collider in touched.filter_map(|&touched| colliders.get(touched).ok()) {
        if let Ok((mut monster, mut death)) = monsters.get_mut(collider.body) {
            monster.health = monster.health.saturating_sub(1);
            if monster.health == 0 {
                death.enable();
            }
        }
    }
}
