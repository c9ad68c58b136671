//! A killed enemy counts at once, and its body fades out through `bevy_tweening`.

use std::time::Duration;

use bevy::prelude::*;
use bevy_lifespan::prelude::*;
use bevy_tweening::{AnimCompletedEvent, Tween, TweenAnim, TweeningPlugin, lens::SpriteColorLens};

const FADE: Duration = Duration::from_millis(500);

pub fn plugin(app: &mut App) {
    app.add_plugins(TweeningPlugin)
        .add_observer(fade)
        .add_observer(release);
}

/// All of a body is marked, so an enemy's eye fades with it.
fn fade(died: On<Add<Remains>>, sprites: Query<&Sprite>, mut commands: Commands) {
    if let Ok(sprite) = sprites.get(died.entity) {
        let lens = SpriteColorLens {
            start: sprite.color,
            end: sprite.color.with_alpha(0.0),
        };
        let tween = Tween::new(EaseFunction::QuadraticOut, FADE, lens);
        commands
            .entity(died.entity)
            .try_insert(TweenAnim::new(tween));
    }
}

fn release(faded: On<AnimCompletedEvent>, bodies: Query<&Remains>, mut commands: Commands) {
    if bodies
        .get(faded.anim_entity)
        .is_ok_and(Remains::awaits_release)
    {
        commands.entity(faded.anim_entity).release_remains();
    }
}
