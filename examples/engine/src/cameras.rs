//! A camera that follows the player, and a map in the corner.

use bevy::{
    camera::{ScalingMode, Viewport},
    prelude::*,
};
use bevy_lifespan::prelude::*;

use crate::Player;

pub fn plugin(app: &mut App) {
    app.add_behavior::<FollowCamera>()
        .add_systems(Startup, spawn_cameras);
}

/// Keeps the player in the middle of the view, or the origin while there is none.
#[derive(Component)]
#[require(Camera2d)]
pub struct FollowCamera;

#[behavior]
impl FollowCamera {
    /// After the player has moved and before transforms propagate, so the view does not lag.
    fn late_update(
        &mut self,
        view: &mut Transform,
        player: Option<Single<&Transform, (With<Player>, Without<FollowCamera>)>>,
    ) {
        let target = player.map_or(Vec2::ZERO, |at| at.translation.xy());
        view.translation = target.extend(0.0);
    }
}

fn spawn_cameras(mut buffer: InstantiateCommands) {
    let map = Camera {
        order: 1,
        viewport: Some(Viewport {
            physical_position: UVec2::splat(12),
            physical_size: UVec2::new(186, 132),
            ..default()
        }),
        ..default()
    };
    let whole_level = Projection::Orthographic(OrthographicProjection {
        scaling_mode: ScalingMode::FixedHorizontal {
            viewport_width: 1240.0,
        },
        ..OrthographicProjection::default_2d()
    });
    buffer.spawn((FollowCamera, NotSaved));
    buffer.spawn((Camera2d, map, whole_level));
}
