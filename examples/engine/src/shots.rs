//! Shots and sparks, which last until their timer runs out.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_lifespan::prelude::*;

use crate::{Enemy, Screen, enemies, level::Walls, square};

const SHOT_SPEED: f32 = 600.0;
const SPARK_SPEED: f32 = 110.0;
const SPARKS: u8 = 10;

pub fn plugin(app: &mut App) {
    app.add_plugins(DestroyTimer::<Burn>::default())
        .add_systems(InitializeSystemGroup, ignite)
        .add_systems(Update, (fly, hit).chain().run_if(not_paused))
        .add_systems(DestroySystemGroup, burst);
}

/// Kills the first enemy that it touches.
#[derive(Component)]
#[require(Burn(1.0))]
pub struct Shot;

/// What is left of an enemy.
#[derive(Component)]
#[require(Burn(0.6))]
pub struct Spark;

#[derive(Component, Countdown)]
#[require(InitializeEntity, Sprite, DestroyOnExit::<Screen>(Screen::Playing))]
struct Burn(f32);

#[derive(Component)]
struct Flight {
    from: Vec2,
    velocity: Vec2,
}

impl Shot {
    pub(crate) fn fired(from: Vec2, heading: Vec2) -> impl Bundle {
        let velocity = heading * SHOT_SPEED;
        (Self, Flight { from, velocity })
    }
}

/// Until this has run, the sprite is a white dot at the origin. No frame shows it like that.
fn ignite(mut new: Initializing<(&Flight, Has<Shot>, &mut Transform, &mut Sprite)>) {
    for (flight, is_shot, mut at, mut sprite) in &mut new {
        at.translation = flight.from.extend(1.0);
        *sprite = if is_shot {
            square(Color::srgb(1.0, 0.95, 0.5), 8.0)
        } else {
            square(Color::srgb(1.0, 0.55, 0.2), 5.0)
        };
    }
}

fn fly(mut flying: Query<(&Flight, &mut Transform)>, time: Res<Time>) {
    for (flight, mut at) in &mut flying {
        at.translation += flight.velocity.extend(0.0) * time.delta_secs();
    }
}

fn hit(
    mut shots: Query<(&Transform, &mut DestroyEntity), (With<Shot>, Without<Enemy>)>,
    mut targets: Query<(&Transform, &mut DestroyEntity), With<Enemy>>,
    walls: Walls,
) {
    for (shot, mut spend) in &mut shots {
        let at = shot.translation.xy();
        let is_near = |enemy: &Transform| enemy.translation.xy().distance(at) < enemies::SIDE;
        if let Some((_, mut kill)) = targets.iter_mut().find(|(enemy, _)| is_near(enemy)) {
            kill.enable();
            spend.enable();
        } else if walls.block(at, 0.0) {
            spend.enable();
        }
    }
}

fn burst(dying: Destroying<&Transform, With<Enemy>>, mut buffer: DestroyCommands) {
    for enemy in dying.killed() {
        let from = enemy.translation.xy();
        buffer.spawn_batch((0..SPARKS).map(|spark| {
            let velocity =
                Vec2::from_angle(TAU * f32::from(spark) / f32::from(SPARKS)) * SPARK_SPEED;
            (Spark, Flight { from, velocity })
        }));
    }
}
