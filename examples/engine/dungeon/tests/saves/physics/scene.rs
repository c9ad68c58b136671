//! What the tests of both dimensions build their worlds from.

pub use bevy::prelude::*;
pub use bevy_lifespan::{Harness, prelude::*};
use bevy_lifespan_avian::AvianLifecyclePlugin;

pub use super::{avian::prelude::*, space::*};
pub use crate::support::GameExt;
use crate::support::app;

/// Rounding, where a position is computed again from transforms.
pub const ROUNDING: f64 = 1e-4;

pub fn new_game() -> Harness {
    let physics = PhysicsPlugins::default();
    app((TransformPlugin, physics, AvianLifecyclePlugin::default()))
}

pub fn at(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x, y, 0.0)
}

/// Its top is at a height of 0.
pub fn ground() -> impl Bundle {
    (RigidBody::Static, block(100.0, 1.0), at(0.0, -0.5))
}

pub fn falling(x: f32, y: f32) -> impl Bundle {
    (RigidBody::Dynamic, ball(0.5), at(x, y))
}

pub fn drifting(x: f32, y: f32, speed: f32) -> impl Bundle {
    (
        falling(x, y),
        GravityScale(0.0),
        LinearVelocity(Vector::X * speed),
    )
}

/// A lamp that swings on a rope of length 3.
pub fn add_pendulum(game: &mut Harness) {
    // The joint comes first, so that it is restored before its bodies.
    let rope = game.add("rope", ());
    let hook = game.add("hook", (RigidBody::Static, at(20.0, 10.0)));
    let lamp = game.add("lamp", falling(23.0, 10.0));
    let joint = DistanceJoint::new(hook, lamp).with_limits(3.0, 3.0);
    game.world_mut().entity_mut(rope).insert(joint);
}

/// Two crates, one on the other, that have fallen asleep on the ground.
pub fn add_sleeping_stack(game: &mut Harness) {
    game.add("ground", ground());
    game.add(
        "lower",
        (RigidBody::Dynamic, block(1.0, 1.0), at(-10.0, 0.5)),
    );
    game.add(
        "upper",
        (RigidBody::Dynamic, block(1.0, 1.0), at(-10.0, 1.5)),
    );
    game.step_frames(100);
    assert!(game.has::<Sleeping>("lower") && game.has::<Sleeping>("upper"));
}
