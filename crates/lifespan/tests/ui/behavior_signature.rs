#![allow(unexpected_cfgs)]

use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

#[derive(Component)]
struct Door;

#[derive(Message)]
struct Knock;

#[behavior]
impl Door {
    fn loaded(&mut self, _: Ancestor<&Name>) {}

    async fn attached(&mut self) {}

    fn enabled() {}

    fn start(self) {}

    fn update(&mut self, _: &mut Commands) {}

    fn late_update(&mut self, _: MessageReader<Knock>) {}

    fn draw<T>(&mut self) {}

    fn stop(&mut self, _: &mut World) {}

    fn disabled(&mut self, _: Vec<&Name>) {}
}

fn main() {}
