#![allow(unexpected_cfgs)]

use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

#[derive(Component)]
struct Door;

#[behavior(servise)]
impl Door {
    fn udpate(&mut self) {}

    fn on_begin_play(&mut self) {}

    fn slam_shut(&mut self) {}
}

fn main() {}
