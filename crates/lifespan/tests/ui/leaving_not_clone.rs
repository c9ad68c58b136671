use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

#[derive(Component)]
struct Cell(u32);

fn leave(_: Leaving<Cell>) {}

fn main() {}
