//! Ships: born from a prefab, set up once, and wrecked into debris and score.

use std::f32::consts::TAU;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_math::Vec2;
use fastrand::Rng;

use crate::{
    BattleSystems,
    motion::{Arena, Position, Velocity},
    pooling::Pooling,
    shots::Turret,
};

const HULL_POINTS: u32 = 3;
const SHIP_SPEED: f32 = 12.0;
const DEBRIS_SECONDS: f32 = 1.0;
const DEBRIS_SCATTER: [Vec2; 3] = [
    Vec2::new(5.0, 0.0),
    Vec2::new(-3.0, 4.0),
    Vec2::new(-3.0, -4.0),
];

pub fn plugin(app: &mut App) {
    app.add_plugins(DestroyTimer::<Debris>::default())
        .init_resource::<Score>()
        .init_resource::<Wrecks>()
        .add_systems(Startup, reinforce)
        .add_systems(InitializeSystemGroup, (launch, calibrate))
        .add_systems(
            Update,
            (scatter_debris, reinforce)
                .chain()
                .in_set(BattleSystems::Reinforce),
        )
        .add_systems(DestroySystemGroup, (note_wrecks, score_kills));
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Team {
    Red,
    Blue,
}

/// The hits that a ship can still take.
#[derive(Component, Clone, Hash)]
#[require(Velocity, Name::new("ship"))]
pub struct Hull(pub u32);

/// The seconds until a piece of wreckage burns out.
#[derive(Component, Countdown)]
pub struct Debris(f32);

/// Where ships were shot down in this frame, and how they moved.
#[derive(Resource, Default)]
struct Wrecks(Vec<(Position, Velocity)>);

/// The ships that each team has shot down.
#[derive(Resource, Clone, Copy, Default, Hash)]
pub struct Score {
    pub red: u64,
    pub blue: u64,
}

#[derive(Resource)]
pub struct Shipyard {
    ship: Prefab,
    fleet_size: usize,
    dice: Rng,
}

impl Shipyard {
    pub fn new(ships: u32, seed: u64) -> Self {
        // Linked parts die with their owner, in the same pass.
        let ship = Prefab::new(Hull(HULL_POINTS))
            .with_linked(Prefab::new(Turret::sweeping(1.5)))
            .with_linked(Prefab::new(Turret::sweeping(-2.5)));
        Self {
            ship,
            fleet_size: ships as usize / 2,
            dice: Rng::with_seed(seed),
        }
    }
}

/// Brings both fleets up to strength. The ships exist from the next round on.
fn reinforce(
    yard: Res<Shipyard>,
    ships: Query<&Team, With<Hull>>,
    mut buffer: InstantiateCommands,
) {
    for team in [Team::Red, Team::Blue] {
        let afloat = ships.iter().filter(|&&other| other == team).count();
        buffer.instantiate_batch(&yard.ship, (afloat..yard.fleet_size).map(|_| team));
    }
}

/// Gameplay never sees a ship before this has placed it.
fn launch(
    mut new: Initializing<(&mut Position, &mut Velocity), With<Hull>>,
    arena: Res<Arena>,
    mut yard: ResMut<Shipyard>,
) {
    let dice = &mut yard.dice;
    for (mut position, mut velocity) in &mut new {
        position.0 = Vec2::new(dice.f32(), dice.f32()) * arena.side;
        velocity.0 = Vec2::from_angle(dice.f32() * TAU) * SHIP_SPEED;
    }
}

/// Shares the dice with `launch`. Group systems that conflict run in the order of registration.
fn calibrate(mut new: Initializing<&mut Turret>, mut yard: ResMut<Shipyard>) {
    for mut turret in &mut new {
        turret.calibrate(&mut yard.dice);
    }
}

/// `killed` leaves out shutdown, which should leave no debris and score no points.
fn note_wrecks(dying: Destroying<(&Position, &Velocity), With<Hull>>, mut wrecks: ResMut<Wrecks>) {
    (wrecks.0).extend(
        dying
            .killed()
            .map(|(&position, &velocity)| (position, velocity)),
    );
}

/// Ships die in a frame's second round, when its old debris is gone. Spawned from here, the new
/// debris waits for the next frame's first round, and takes over what burns out then.
fn scatter_debris(
    mut wrecks: ResMut<Wrecks>,
    pooling: Res<Pooling>,
    mut buffer: InstantiateCommands,
) {
    for (position, velocity) in wrecks.0.drain(..) {
        for kick in DEBRIS_SCATTER {
            let debris = (
                Lifecycle::default(),
                Name::new("debris"),
                Debris(DEBRIS_SECONDS),
                position,
                Velocity(velocity.0 + kick),
            );
            pooling.spawn(&mut buffer, debris);
        }
    }
}

fn score_kills(dying: Destroying<&Team, With<Hull>>, mut score: ResMut<Score>) {
    for team in dying.killed() {
        match team {
            Team::Red => score.blue += 1,
            Team::Blue => score.red += 1,
        }
    }
}
