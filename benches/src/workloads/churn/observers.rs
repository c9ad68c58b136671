//! Churn in plain Bevy, with `Added` for the new and observers for the dying.

use bevy_app::{App, PreUpdate, Update};
use bevy_ecs::prelude::*;
use bevy_time::Time;

use super::{
    markers::tick_rows,
    waves::{Tally, Waves, eight, spawn_wave},
};
use crate::{
    trial::plain_app,
    workloads::components::{Fuse, Health},
};

pub fn app() -> App {
    let mut app = reactions();
    app.add_systems(PreUpdate, (tick, spawn).chain());
    app
}

/// The eight systems and eight observers alone.
pub fn reactions() -> App {
    let mut app = plain_app();
    app.init_resource::<Tally>()
        .add_systems(Update, eight!(initialize));
    for n in 1..=8 {
        app.add_observer(
            move |dying: On<Despawn<Health>>, all: Query<&Health>, mut tally: ResMut<Tally>| {
                tally.0 += all.get(dying.entity).map_or(0, |h| u64::from(h.0 + n));
            },
        );
    }
    app
}

pub fn tick(mut fuses: Query<(Entity, &mut Fuse)>, time: Res<Time>, mut commands: Commands) {
    tick_rows(&mut fuses, &time, |e| commands.entity(e).despawn());
}

fn spawn(mut commands: Commands, mut waves: ResMut<Waves>) {
    spawn_wave!(commands.spawn_batch, waves, ());
}

fn initialize<const N: u32>(mut new: Query<&mut Health, Added<Health>>) {
    new.iter_mut().for_each(|mut health| health.0 += N);
}
