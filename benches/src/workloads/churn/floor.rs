//! The spawns, timers and despawns of churn in hand-tuned Bevy, with no lifecycle at all.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_time::Time;

use super::{
    count_down::count_down,
    waves::{Waves, spawn_wave},
};
use crate::{trial::plain_app, workloads::components::Fuse};

pub fn app() -> App {
    let mut app = plain_app();
    app.add_systems(Update, frame);
    app
}

fn frame(
    world: &mut World,
    fuses: &mut QueryState<(Entity, &mut Fuse)>,
    mut expired: Local<Vec<Entity>>,
) {
    let delta = world.resource::<Time>().delta_secs();
    for (entities, mut fuses) in fuses.contiguous_iter_mut(world).expect("a dense query") {
        let expire = |row| expired.push(entities[row]);
        count_down(fuses.bypass_change_detection(), |f| &mut f.0, delta, expire);
    }
    for entity in expired.drain(..).rev() {
        world.despawn(entity);
    }
    spawn_wave!(world.spawn_batch, world.resource_mut::<Waves>(), ());
}
