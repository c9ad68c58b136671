//! The tests of `physics`, on `avian3d`.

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

use avian3d as avian;

mod space {
    use avian3d::prelude::*;
    use bevy::ecs::prelude::*;
    pub use bevy::math::{Dir3 as Direction, Vec3 as Vector};

    pub fn ball(radius: f32) -> Collider {
        Collider::sphere(radius)
    }

    pub fn block(width: f32, height: f32) -> Collider {
        Collider::cuboid(width, height, width)
    }

    /// The joint that only this dimension has.
    pub fn own_joint(a: Entity, b: Entity) -> impl Bundle {
        SphericalJoint::new(a, b)
    }
}
