use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

#[derive(Component)]
struct Plain(f32);

fn timer(_: Countdowns<Plain>) {}

fn switch(mut buffer: InstantiateCommands, entity: Entity) {
    buffer.enable::<Plain>(entity);
}

fn main() {}
