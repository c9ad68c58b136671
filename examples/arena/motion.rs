//! Where things are, and how they drift.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use bevy_time::Time;

use crate::BattleSystems;

/// The side of the square that each ship has to itself, on average.
const ROOM_PER_SHIP: f32 = 30.0;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, drift.in_set(BattleSystems::Move));
}

/// A square whose opposite edges meet.
#[derive(Resource)]
pub struct Arena {
    pub side: f32,
}

impl Arena {
    pub fn for_ships(ships: u32) -> Self {
        Self {
            side: (ships as f32).sqrt() * ROOM_PER_SHIP,
        }
    }
}

#[derive(Component, Clone, Copy, Default)]
pub struct Position(pub Vec2);

#[derive(Component, Clone, Copy, Default)]
#[require(Position)]
pub struct Velocity(pub Vec2);

fn drift(mut movers: Query<(&mut Position, &Velocity)>, arena: Res<Arena>, time: Res<Time>) {
    movers.par_iter_mut().for_each(|(mut position, velocity)| {
        position.0 += velocity.0 * time.delta_secs();
        if position.0.min_element() < 0.0 || position.0.max_element() >= arena.side {
            position.0 = position.0.rem_euclid(Vec2::splat(arena.side));
        }
    });
}
