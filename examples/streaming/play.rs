//! The player walks through each cell, row by row, and then back. The way back changes nothing.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_math::Vec2;
use bevy_reflect::Reflect;
use bevy_transform::components::Transform;

use crate::land::{CELL, Coins, Side, Wolf, at};

const STEPS_IN_A_CELL: u32 = 4;
const WOLF_SPEED: f32 = 0.8 * CELL / STEPS_IN_A_CELL as f32;
/// Below the load radius, so that a wolf never runs into a cell that is not there.
const WOLF_SIGHT: f32 = 0.5 * CELL;
const SWORD_REACH: f32 = 0.4 * CELL;
const ARM_REACH: f32 = 2.0;
const ANCHOR: StreamingAnchor = StreamingAnchor::new(0.75 * CELL, 1.25 * CELL);

#[derive(Component, Reflect, Clone, Copy, Default, Hash)]
#[reflect(Component)]
pub struct Player {
    pub step: u32,
    pub purse: u32,
    pub kills: u32,
    pub chests: u32,
    pub drops: u32,
    /// How often a wolf has followed across a border.
    pub crossings: u32,
}

#[derive(Resource, Clone, Copy, PartialEq)]
pub enum Way {
    Out,
    Rest,
    Back,
}

pub fn plugin(app: &mut App) {
    let adventure = (chase, strike, loot, drop_coin).run_if(resource_equals(Way::Out));
    app.register_type::<Player>()
        .insert_resource(Way::Rest)
        .add_systems(Update, (walk, adventure).chain().run_if(not_paused));
}

pub fn new_game(world: &mut World) {
    let start = at(place_of(0, *world.resource()));
    world.spawn((Player::default(), ANCHOR, start, Persistent));
    world.swap_level(SubScene::new(SceneSource::named("land")).required());
}

pub fn last_step(Side(side): Side) -> u32 {
    (side * side - 1) * STEPS_IN_A_CELL
}

fn place_of(step: u32, Side(side): Side) -> Vec2 {
    let center = |cell: u32| {
        let (row, along) = (cell / side, cell % side);
        let column = [along, side - 1 - along][row as usize % 2];
        (Vec2::new(column as f32, row as f32) + 0.5) * CELL
    };
    let (cell, part) = (step / STEPS_IN_A_CELL, step % STEPS_IN_A_CELL);
    center(cell).lerp(center(cell + 1), part as f32 / STEPS_IN_A_CELL as f32)
}

fn walk(player: Single<(&mut Player, &mut Transform)>, way: Res<Way>, side: Res<Side>) {
    let (mut player, mut place) = player.into_inner();
    player.step = match *way {
        Way::Out => player.step + 1,
        Way::Rest => player.step,
        Way::Back => player.step.saturating_sub(1),
    };
    *place = at(place_of(player.step, *side));
}

fn chase(
    player: Single<(&mut Player, &Transform), Without<Wolf>>,
    mut wolves: Query<&mut Transform, With<Wolf>>,
) {
    let (mut player, prey) = player.into_inner();
    for mut wolf in &mut wolves {
        let from = wolf.translation;
        if from.distance(prey.translation) < WOLF_SIGHT {
            wolf.translation = from.move_towards(prey.translation, WOLF_SPEED);
            player.crossings +=
                u32::from((from / CELL).floor() != (wolf.translation / CELL).floor());
        }
    }
}

fn strike(
    player: Single<(&mut Player, &Transform)>,
    mut wolves: Query<(&mut Wolf, &Transform, &mut DestroyEntity)>,
) {
    let (mut player, place) = player.into_inner();
    if player.step % 7 >= 3 {
        return;
    }
    for (mut wolf, at, mut destroy) in &mut wolves {
        if at.translation.distance(place.translation) < SWORD_REACH {
            wolf.health -= 1;
            if wolf.health == 0 {
                destroy.enable();
                player.kills += 1;
            }
        }
    }
}

/// Empties two chests in three. What lies on the ground stays there.
fn loot(
    player: Single<(&mut Player, &Transform)>,
    mut chests: Query<(&mut Coins, &Transform), Without<Roaming>>,
) {
    let (mut player, place) = player.into_inner();
    for (mut coins, at) in &mut chests {
        let is_near = at.translation.distance(place.translation) < ARM_REACH;
        if is_near && coins.0 > 0 && !player.step.is_multiple_of(3) {
            player.purse += core::mem::take(&mut coins.0);
            player.chests += 1;
        }
    }
}

fn drop_coin(player: Single<(&mut Player, &Transform)>, mut commands: Commands) {
    let (mut player, &place) = player.into_inner();
    if player.purse > 0 && player.step.is_multiple_of(11) {
        (player.purse, player.drops) = (player.purse - 1, player.drops + 1);
        commands.spawn((Coins(1), Roaming, place, Lifecycle::default()));
    }
}
