//! Shots and sparks, which last until their timer runs out. The shots are pooled.

use std::f32::consts::TAU;

use bevy::{
    camera::{primitives::Aabb, visibility::VisibilityClass},
    ecs::bundle::NoBundleEffect,
    prelude::*,
    render::sync_world::{RenderEntity, SyncToRenderWorld},
    sprite::Anchor,
    sprite_render::SpriteMeshMaterial,
};
use bevy_lifespan::prelude::*;

use crate::{Enemy, Grid, Screen, enemies, level::Walls, square};

const SHOT_SPEED: f32 = 600.0;
const SHOT_SECONDS: f32 = 0.5;
const SPARK_SPEED: f32 = 110.0;
const SPARKS: u8 = 10;

/// What a reused sprite keeps. Bevy sets the first four up once for an entity, and the others
/// are derived or never change here.
pub type SpriteState = (
    (RenderEntity, SyncToRenderWorld, VisibilityClass, Mesh2d),
    (
        MeshMaterial2d<SpriteMeshMaterial>,
        GlobalTransform,
        TransformTreeChanged,
        Aabb,
    ),
    (Visibility, InheritedVisibility, ViewVisibility, Anchor),
);

pub fn plugin(app: &mut App) {
    app.add_plugins(DestroyTimer::<Burn>::default())
        .reuse_despite_hooks::<Shot, SpriteState>()
        .add_systems(InitializeSystemGroup, ignite)
        .add_systems(Update, (fly, hit).chain().run_if(not_paused))
        .add_systems(DestroySystemGroup, burst);
}

/// Kills the first enemy that it touches.
#[derive(Component, Reflect)]
#[require(Burn(SHOT_SECONDS))]
#[reflect(Component)]
#[type_path = "game"]
pub struct Shot;

/// What is left of an enemy.
#[derive(Component, Reflect)]
#[require(Burn(0.6))]
#[reflect(Component)]
#[type_path = "game"]
pub struct Spark;

#[derive(Component, Countdown, Reflect)]
#[require(InitializeEntity, Sprite, DestroyOnExit::<Screen>(Screen::Playing))]
#[reflect(Component)]
#[type_path = "game"]
struct Burn(f32);

#[derive(Component, Reflect)]
#[reflect(Component)]
#[type_path = "game"]
struct Flight {
    from: Vec2,
    velocity: Vec2,
}

impl Shot {
    pub(crate) fn fired(from: Vec2, heading: Vec2) -> impl Bundle<Effect: NoBundleEffect> {
        let velocity = heading * SHOT_SPEED;
        // A pool writes over what the bundle names. A required component would be removed and
        // added again, which costs more and drops what the render world has for the sprite.
        let named = (
            Burn(SHOT_SECONDS),
            Sprite::default(),
            Transform::default(),
            DestroyOnExit(Screen::Playing),
        );
        (Self, Flight { from, velocity }, named)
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
    grid: Res<Grid>,
    walls: Walls,
) {
    for (shot, mut spend) in &mut shots {
        let at = shot.translation.xy();
        let is_touched = |enemy: &Transform| enemy.translation.xy().distance(at) < enemies::SIDE;
        let target = (grid.near(at))
            .find(|&enemy| targets.get(enemy).is_ok_and(|(enemy, _)| is_touched(enemy)));
        if let Some((_, mut kill)) = target.and_then(|enemy| targets.get_mut(enemy).ok()) {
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
