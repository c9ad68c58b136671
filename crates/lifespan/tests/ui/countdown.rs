#![allow(unexpected_cfgs)]

use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

#[derive(Component, Countdown)]
struct Double(f64);

#[derive(Component, Countdown)]
struct Two(f32, f32);

#[derive(Component, Countdown)]
struct Empty;

#[derive(Component, Countdown)]
enum Choice {
    Only(f32),
}

fn main() {}
