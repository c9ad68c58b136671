//! The level file, and its walls.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_lifespan::prelude::*;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, load)
        .add_systems(InitializeSystemGroup, paint);
}

/// A block that nothing can pass.
#[derive(Component, Reflect)]
#[require(InitializeEntity, Sprite)]
#[reflect(Component)]
#[type_path = "game"]
pub struct Wall {
    /// Its width and height.
    pub size: Vec2,
}

fn load(mut commands: Commands) {
    let source = SceneSource::asset("arena.scn.ron");
    commands.swap_level(SubScene::new(source).reload_on_change());
}

fn paint(mut new: Initializing<(&Wall, &mut Sprite)>) {
    for (wall, mut sprite) in &mut new {
        *sprite = Sprite::from_color(Color::srgb(0.3, 0.34, 0.42), wall.size);
    }
}

#[derive(SystemParam)]
pub struct Walls<'w, 's>(Query<'w, 's, (&'static Wall, &'static GlobalTransform)>);

impl Walls<'_, '_> {
    pub fn block(&self, center: Vec2, side: f32) -> bool {
        self.0.iter().any(|(wall, at)| {
            Rect::from_center_size(at.translation().xy(), wall.size + side).contains(center)
        })
    }

    /// Moves a square by `step`, sliding along what is in its way.
    pub fn slide(&self, at: &mut Transform, side: f32, step: Vec2) {
        for along in [step.with_y(0.0), step.with_x(0.0)] {
            let from = at.translation.xy();
            // An edit of the level may have put a wall on top of it.
            if !self.block(from + along, side) || self.block(from, side) {
                at.translation += along.extend(0.0);
            }
        }
    }
}
