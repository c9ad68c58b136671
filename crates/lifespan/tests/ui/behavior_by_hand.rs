#![allow(unexpected_cfgs)]

use bevy_ecs::prelude::*;
use bevy_lifespan::{SceneManagerBehavior, ServiceBehavior, prelude::*};

#[derive(Component)]
struct Door;

#[behavior]
impl Door {}

impl ServiceBehavior for Door {}

impl SceneManagerBehavior for Door {}

fn main() {}
