//! Shots: fired and tested in parallel, and ended by a hit or by their timer.

use std::f32::consts::TAU;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_math::Vec2;
use bevy_time::Time;
use fastrand::Rng;

use crate::{
    BattleSystems,
    grid::{self, Grid},
    motion::{Position, Velocity},
    pooling::Pooling,
    ships::{Hull, Team},
};

const RELOAD_SECONDS: f32 = 0.3;
const SHOT_SECONDS: f32 = 1.0;
const SHOT_SPEED: f32 = 60.0;

pub fn plugin(app: &mut App) {
    let fight = (fire, grid::rebuild, find_hits).chain();
    app.add_plugins(DestroyTimer::<Fuse>::default())
        .init_resource::<Grid>()
        .add_systems(Update, fight.in_set(BattleSystems::Fight))
        .add_systems(DestroySystemGroup, deal_damage);
}

/// A gun that turns at a steady rate, and fires whenever it has reloaded.
#[derive(Component, Clone, Default)]
#[require(Name::new("turret"))]
pub struct Turret {
    pub aim: f32,
    pub reload: f32,
    radians_per_second: f32,
}

impl Turret {
    pub fn sweeping(radians_per_second: f32) -> Self {
        Self {
            radians_per_second,
            ..Self::default()
        }
    }

    /// Keeps a fleet from firing in step.
    pub fn calibrate(&mut self, dice: &mut Rng) {
        self.aim = dice.f32() * TAU;
        self.reload = dice.f32() * RELOAD_SECONDS;
    }
}

#[derive(Component, Default, Hash)]
pub struct Shot {
    struck: Option<Entity>,
}

/// The seconds until a shot that hits nothing fizzles out.
#[derive(Component, Countdown)]
pub struct Fuse(f32);

fn fire(
    mut turrets: Query<(Entity, &mut Turret, &LinkedTo)>,
    ships: Query<(&Position, &Team)>,
    time: Res<Time>,
    pooling: Res<Pooling>,
    buffer: InstantiateCommands,
) {
    turrets
        .par_iter_mut()
        .for_each(|(entity, mut turret, ship)| {
            turret.aim += turret.radians_per_second * time.delta_secs();
            turret.reload -= time.delta_secs();
            if turret.reload <= 0.0
                && let Ok((&position, &team)) = ships.get(ship.0)
            {
                turret.reload += RELOAD_SECONDS;
                let velocity = Velocity(Vec2::from_angle(turret.aim) * SHOT_SPEED);
                // A pool is fastest with a bundle that names all of its components.
                let shot = (
                    Lifecycle::default(),
                    Name::new("shot"),
                    Shot::default(),
                    Fuse(SHOT_SECONDS),
                    position,
                    velocity,
                    team,
                );
                // The key, not the thread, decides which id the shot gets.
                buffer.parallel(entity, |buffer| pooling.spawn(buffer, shot));
            }
        });
}

/// Marking writes one byte in place, so it needs no command and works on any thread.
fn find_hits(mut shots: Query<(&mut Shot, &Position, &Team, &mut DestroyEntity)>, grid: Res<Grid>) {
    shots
        .par_iter_mut()
        .for_each(|(mut shot, position, &team, mut destroy)| {
            if let Some(ship) = grid.enemy_at(position.0, team) {
                shot.struck = Some(ship);
                destroy.enable();
            }
        });
}

/// A ship that is marked here dies in the next round, still before this frame's gameplay.
fn deal_damage(spent: Destroying<&Shot>, mut ships: Query<(&mut Hull, &mut DestroyEntity)>) {
    for ship in spent.killed().filter_map(|shot| shot.struck) {
        if let Ok((mut hull, mut destroy)) = ships.get_mut(ship) {
            hull.0 = hull.0.saturating_sub(1);
            if hull.0 == 0 {
                destroy.enable();
            }
        }
    }
}
