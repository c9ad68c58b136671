//! Churn in flecs: bulk creation, observers that take whole tables, and a vectorised timer.

use std::{cell::Cell, rc::Rc};

use bevy_app::{App, Update};
use bevy_ecs::system::{NonSendMut, Res, ResMut};
use bevy_time::Time;
use flecs_ecs::prelude::*;

use super::{
    count_down::count_down,
    waves::{Batch, KINDS, Tally, Waves},
};
use crate::{
    trial::plain_app,
    workloads::flecs::{Health, spawn_bodies},
};

#[derive(Component, Clone, Copy)]
struct Fuse(f32);

#[derive(Component)]
struct Dying;

struct Game {
    // Before the world, so that it is dropped first.
    fuses: Query<&'static mut Fuse>,
    world: World,
    kinds: [Entity; KINDS],
    tally: Rc<Cell<u64>>,
    expired: Vec<Entity>,
}

pub fn app() -> App {
    let world = World::new();
    let tally = Rc::new(Cell::new(0));
    for n in 1..=8 {
        (world.observer::<flecs::OnSet, &mut Health>()).each(move |health| health.0 += n);
        let tally = tally.clone();
        (world.observer::<flecs::OnRemove, &Health>())
            .each(move |health| tally.set(tally.get() + u64::from(health.0 + n)));
    }
    let game = Game {
        fuses: world.query::<&mut Fuse>().set_cached().build(),
        kinds: core::array::from_fn(|_| world.entity().id()),
        world,
        tally,
        expired: Vec::new(),
    };
    let mut app = plain_app();
    app.init_resource::<Tally>()
        .insert_non_send(game)
        .add_systems(Update, frame);
    app
}

fn frame(
    mut game: NonSendMut<Game>,
    time: Res<Time>,
    mut waves: ResMut<Waves>,
    mut tally: ResMut<Tally>,
) {
    game.expire(time.delta_secs());
    for (kind, Batch(new)) in game.kinds.into_iter().zip(waves.advance()) {
        let fuses: Vec<_> = new.iter().map(|&(_, fuse)| Fuse(fuse)).collect();
        spawn_bodies(&game.world, new.iter().map(|new| new.0), kind, &fuses);
    }
    tally.0 = game.tally.get();
}

impl Game {
    fn expire(&mut self, delta: f32) {
        self.fuses.run(|mut table| {
            while table.next() {
                let entities = table.entities();
                let mut fuses = table.field_mut::<Fuse>(0);
                let expire = |row| self.expired.push(entities[row]);
                count_down(fuses.as_mut_slice(), |fuse| &mut fuse.0, delta, expire);
            }
        });
        // Deleting by a tag calls each observer once for a table, and not once for an entity.
        let dying = self.world.component_id::<Dying>();
        for entity in self.expired.drain(..).rev() {
            EntityView::new_from(&self.world, entity).add(dying);
        }
        self.world.delete_entities_with(dying);
    }
}
