//! The tests of `physics`, on `avian2d`.

#![allow(clippy::duplicate_mod, reason = "each dimension has its own avian")]

#[path = "physics/bodies.rs"]
mod bodies;
#[path = "physics/joints.rs"]
mod joints;
#[path = "physics/memory.rs"]
mod memory;
#[path = "physics/rules.rs"]
mod rules;
#[path = "physics/scene.rs"]
mod scene;
#[path = "physics/sleep.rs"]
mod sleep;

use avian2d as avian;

mod space {
    use avian2d::prelude::*;
    use bevy::ecs::prelude::*;
    pub use bevy::math::{Dir2 as Direction, Vec2 as Vector};

    pub fn ball(radius: f32) -> Collider {
        Collider::circle(radius)
    }

    pub fn block(width: f32, height: f32) -> Collider {
        Collider::rectangle(width, height)
    }

    /// The joint that only this dimension has, of which there is none.
    pub fn own_joint(_: Entity, _: Entity) -> impl Bundle {}
}
