use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

#[derive(Component, Enableable)]
struct Empty;

#[derive(Component, Enableable)]
struct Number(u8);

#[derive(Component, Enableable)]
struct Unclear(bool, bool);

#[derive(Component, Enableable)]
struct Twice(#[enabled] bool, #[enabled] bool);

fn main() {}
