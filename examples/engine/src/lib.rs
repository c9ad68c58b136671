//! A small 2D arena: walk with the arrow keys, fire with space, pause with P.

mod cameras;
mod enemies;
mod fading;
mod grid;
mod level;
mod menu;
mod player;
mod referee;
mod shots;

use bevy::prelude::*;
use bevy_lifespan::prelude::*;

pub use cameras::FollowCamera;
pub use enemies::{Enemy, Nest};
pub use grid::{Cell, Grid};
pub use level::Wall;
pub use player::{Player, Shield};
pub use referee::Tally;
pub use shots::{Shot, Spark, SpriteState};

/// Where the player is in the program.
#[derive(States, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[type_path = "game"]
pub enum Screen {
    /// Waiting for the space key.
    #[default]
    Menu,
    /// In a match.
    Playing,
}

/// The game. It needs `DefaultPlugins` and `LifecyclePlugins`.
pub fn plugin(app: &mut App) {
    app.init_state::<Screen>()
        .register_type::<DestroyOnExit<Screen>>()
        .insert_resource(ClearColor(Color::srgb(0.07, 0.08, 0.11)))
        .add_plugins((
            cameras::plugin,
            enemies::plugin,
            fading::plugin,
            grid::plugin,
            level::plugin,
            menu::plugin,
            player::plugin,
            referee::plugin,
            shots::plugin,
        ));
}

fn square(color: Color, side: f32) -> Sprite {
    Sprite::from_color(color, Vec2::splat(side))
}
