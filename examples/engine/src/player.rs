//! The player: walks, fires, and survives one bite at a time.

use bevy::prelude::*;
use bevy_lifespan::prelude::*;

use crate::{Enemy, Screen, Shot, level::Walls, square};

const SIDE: f32 = 26.0;
const SPEED: f32 = 220.0;
const RELOAD_SECONDS: f32 = 0.015;
const SHIELD_RECHARGE_SECONDS: f32 = 3.0;
const SHIELDED: Color = Color::srgb(0.3, 0.85, 1.0);
const EXPOSED: Color = Color::srgb(0.9, 0.9, 0.9);

pub fn plugin(app: &mut App) {
    let act = (walk, fire, take_bites, recharge).chain();
    app.add_systems(OnEnter(Screen::Playing), enter)
        .add_systems(Update, act.run_if(not_paused))
        .add_systems(DestroySystemGroup, lose);
}

/// The entity that the keys steer.
#[derive(Component, Reflect)]
#[require(InitializeEntity, Shield)]
#[reflect(Component)]
#[type_path = "game"]
pub struct Player {
    facing: Vec2,
    reload: f32,
}

/// Absorbs one bite while it is enabled, and then recharges.
#[derive(Component, Enableable, Reflect, Default)]
#[reflect(Component)]
#[type_path = "game"]
pub struct Shield {
    enabled: bool,
    recharge: f32,
}

fn enter(mut buffer: InstantiateCommands) {
    buffer.spawn((
        Player {
            facing: Vec2::X,
            reload: 0.0,
        },
        square(SHIELDED, SIDE),
        Transform::from_xyz(0.0, -40.0, 3.0),
        DestroyOnExit(Screen::Playing),
    ));
}

fn walk(
    player: Single<(&mut Player, &mut Transform)>,
    keys: Res<ButtonInput<KeyCode>>,
    walls: Walls,
    time: Res<Time>,
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let x = axis(KeyCode::ArrowLeft, KeyCode::ArrowRight);
    let y = axis(KeyCode::ArrowDown, KeyCode::ArrowUp);
    if let Some(heading) = Vec2::new(x, y).try_normalize() {
        let (mut player, mut at) = player.into_inner();
        player.facing = heading;
        walls.slide(&mut at, SIDE, heading * SPEED * time.delta_secs());
    }
}

fn fire(
    player: Single<(&mut Player, &Transform)>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut buffer: InstantiateCommands,
) {
    let (mut player, at) = player.into_inner();
    player.reload -= time.delta_secs();
    if keys.pressed(KeyCode::Space) && player.reload <= 0.0 {
        player.reload = RELOAD_SECONDS;
        let muzzle = at.translation.xy() + player.facing * SIDE / 2.0;
        buffer.spawn_pooled(Shot::fired(muzzle, player.facing));
    }
}

fn take_bites(
    player: Single<(&Transform, &mut Shield, &mut DestroyEntity), Without<Enemy>>,
    mut enemies: Query<(&Transform, &mut DestroyEntity), (With<Enemy>, Without<Remains>)>,
) {
    let (at, mut shield, mut die) = player.into_inner();
    for (enemy, mut spend) in &mut enemies {
        if enemy.translation.xy().distance(at.translation.xy()) < SIDE {
            spend.enable();
            if shield.is_enabled() {
                shield.disable();
                shield.recharge = SHIELD_RECHARGE_SECONDS;
            } else {
                die.enable();
            }
        }
    }
}

fn recharge(mut down: Query<(&mut Shield, &mut Sprite), WithDisabled<Shield>>, time: Res<Time>) {
    for (mut shield, mut sprite) in &mut down {
        shield.recharge -= time.delta_secs();
        let is_ready = shield.recharge <= 0.0;
        shield.set_enabled(is_ready);
        sprite.color = if is_ready { SHIELDED } else { EXPOSED };
    }
}

/// Leaving the match ends the player too, but that is no kill.
fn lose(dying: Destroying<(), With<Player>>, mut next: ResMut<NextState<Screen>>) {
    if dying.killed().next().is_some() {
        next.set(Screen::Menu);
    }
}
