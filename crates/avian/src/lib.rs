//! Makes the saved games and the memories of [`bevy_lifespan`] work with avian's physics.
//!
//! Turn on the feature `2d` for `avian2d` or `3d` for `avian3d`, and add [`AvianLifecyclePlugin`].

// `dim2` and `dim3` each compile the files of `common`, as avian's two crates share one source.
#[cfg(feature = "2d")]
mod dim2;
#[cfg(feature = "3d")]
mod dim3;

#[cfg(not(any(feature = "2d", feature = "3d")))]
compile_error!("turn on the feature `2d` or `3d` of `bevy_lifespan_avian`");

use bevy::prelude::*;

/// Brings avian's bodies, colliders, joints and sleep back from a save, and from the memory of a
/// subscene. It also has `SubScene::at` move the poses and velocities that a source gives.
///
/// Avian reflects its solver's indices, which mean nothing in another world, and does not reflect
/// `Collider`. This plugin keeps the first out of saves and puts the second in. It can be added
/// before or after avian's plugins and the lifecycle's.
///
/// Contacts are not saved. Avian finds them again in the first step after a restore, and reports
/// each as a `CollisionStart`.
///
/// ```
/// use avian2d::prelude::*;
/// use bevy::prelude::*;
/// use bevy_lifespan::{Harness, prelude::*};
/// use bevy_lifespan_avian::AvianLifecyclePlugin;
///
/// let new_game = || {
///     Harness::new((
///         TransformPlugin,
///         PhysicsPlugins::default(),
///         AvianLifecyclePlugin::default(),
///     ))
/// };
/// let mut game = new_game();
/// let ball = (RigidBody::Dynamic, Collider::circle(0.5));
/// game.world_mut().spawn((ball, Lifecycle::default()));
/// game.step_frames(10).compare_restored(new_game()).assert_same_for(10);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AvianLifecyclePlugin {}

impl Plugin for AvianLifecyclePlugin {
    fn build(&self, app: &mut App) {
        #[cfg(feature = "2d")]
        dim2::build(app);
        #[cfg(feature = "3d")]
        dim3::build(app);
    }

    fn finish(&self, app: &mut App) {
        #[cfg(feature = "2d")]
        dim2::finish(app);
        #[cfg(feature = "3d")]
        dim3::finish(app);
    }
}
