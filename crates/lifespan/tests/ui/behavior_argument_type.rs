use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

#[derive(Component)]
struct Door;

#[behavior]
impl Door {
    fn update(&mut self, _delta: f32) {}
}

fn main() {}
