//! The flag as a component that flecs can toggle.

use bevy_app::{App, Update};
use bevy_ecs::system::{NonSend, Res};
use flecs_ecs::prelude::*;

use super::step::{SwitchOn, on_then_off, prove};
use crate::{
    trial::{Trial, plain_app},
    workloads::flecs::spawn_bodies,
};

#[derive(Component, Clone, Copy)]
struct Stunned(#[expect(dead_code, reason = "flecs keeps the flag beside it")] bool);

struct Game {
    world: World,
    entities: Vec<Entity>,
}

pub fn trial(entities: usize) -> Trial {
    let world = World::new();
    world.component::<Stunned>().add_trait::<flecs::CanToggle>();
    let flags = vec![Stunned(false); entities];
    let entities = spawn_bodies(&world, 0..entities, world.entity().id(), &flags);
    let mut app = plain_app();
    app.insert_non_send(Game { world, entities })
        .add_systems(Update, switch);
    on_then_off(app).checksum(|app| prove(app, count))
}

fn switch(game: NonSend<Game>, on: Res<SwitchOn>) {
    let flag = game.world.component_id::<Stunned>();
    for &entity in &game.entities {
        let entity = EntityView::new_from(&game.world, entity);
        if on.0 {
            entity.enable(flag);
        } else {
            entity.disable(flag);
        }
    }
}

fn count(app: &mut App) -> u64 {
    let mut enabled = 0;
    (app.world().non_send::<Game>().world).each::<&Stunned>(|_| enabled += 1);
    enabled
}
