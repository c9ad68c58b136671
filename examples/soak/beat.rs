//! The cycle in which the game repeats.

use bevy_app::{App, First};
use bevy_ecs::prelude::*;

/// Frames after which the game does the same again.
pub const CYCLE: u32 = 200;

/// The frame within the cycle.
#[derive(Resource, Default)]
pub struct Beat(pub u32);

pub fn plugin(app: &mut App) {
    let count = |mut beat: ResMut<Beat>| beat.0 = (beat.0 + 1) % CYCLE;
    app.init_resource::<Beat>().add_systems(First, count);
}
