//! An update that integrates a position, as a behavior's callback and as a plain system.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_time::Time;

use super::{Workload, components::Position};
use crate::{
    measure::Plan,
    target::Bound,
    trial::{FRAME, Trial, lifecycle_app, plain_app, sum},
};

#[derive(Component)]
struct Mover([f32; 3]);

#[behavior]
impl Mover {
    fn update(&self, position: &mut Position, time: Res<Time>) {
        integrate(position, self, time.delta_secs());
    }
}

fn move_all(mut movers: Query<(&mut Position, &Mover)>, time: Res<Time>) {
    let delta = time.delta_secs();
    (movers.iter_mut()).for_each(|(mut position, mover)| integrate(&mut position, mover, delta));
}

#[inline]
fn integrate(position: &mut Position, mover: &Mover, delta: f32) {
    for (position, speed) in position.0.iter_mut().zip(mover.0) {
        *position += speed * delta;
    }
}

pub fn workload() -> Workload {
    Workload::new(
        "behavior-100k",
        100_000,
        Plan {
            turns: 15,
            steps: 21,
        },
    )
    .subject("ours", |entities| {
        let mut app = lifecycle_app();
        app.add_behavior::<Mover>();
        trial(app, entities)
    })
    .subject("bevy", |entities| {
        let mut app = plain_app();
        app.add_systems(Update, move_all);
        trial(app, entities)
    })
    .target(&["bevy"], Bound::AtMost(1.3))
}

fn trial(mut app: App, entities: usize) -> Trial {
    let movers = (0..entities).map(|_| (Position::default(), Mover([1.0, 2.0, 3.0])));
    app.world_mut().spawn_batch(movers);
    Trial::new(app)
        .checksum(|app| sum(app, |p: &Position| (p.0.iter().sum::<f32>() / FRAME) as u64))
}
