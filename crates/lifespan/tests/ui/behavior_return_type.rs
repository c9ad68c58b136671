use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

#[derive(Component)]
struct Door;

#[behavior]
impl Door {
    fn attached(&mut self) -> bool {
        false
    }

    fn update(&mut self) -> u32 {
        1
    }
}

fn main() {}
