use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

fn spawn(mut buffer: InstantiateCommands) {
    let parent = buffer.spawn(());
    buffer.spawn(ChildOf(parent));
}

fn main() {}
