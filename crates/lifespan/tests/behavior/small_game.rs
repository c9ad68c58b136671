//! A follow camera, a health bar and an audio service, written as a game would write them.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use bevy_time::Time;
use bevy_transform::prelude::*;

#[derive(Component)]
struct Health(f32);

#[derive(Component)]
struct Player {
    speed: f32,
}

#[behavior(actor)]
impl Player {
    fn start(&self, mut audio: Service<&mut Audio>) {
        audio.played.push("hello");
    }

    fn update(&mut self, transform: &mut Transform, health: &mut Health, time: Res<Time>) {
        transform.translation.x += self.speed * time.delta_secs();
        health.0 -= 1.0;
    }

    fn destroyed(&self, mut audio: Service<&mut Audio>, mut buffer: InstantiateCommands) {
        audio.played.push("goodbye");
        buffer.spawn(Name::new("grave"));
    }
}

#[derive(Component)]
struct FollowCamera {
    behind: f32,
}

#[behavior]
impl FollowCamera {
    fn late_update(&self, transform: &mut Transform, player: Tagged<Player, &Transform>) {
        transform.translation.x = player.translation.x - self.behind;
    }
}

#[derive(Component, Default)]
struct HealthBar {
    fill: f32,
}

#[behavior]
impl HealthBar {
    fn late_update(&mut self, health: Ancestor<&Health>) {
        self.fill = health.0 / 8.0;
    }
}

#[derive(Component, Default)]
struct Audio {
    played: Vec<&'static str>,
}

#[behavior(service)]
impl Audio {}

fn game(app: &mut App) {
    app.add_plugins(TransformPlugin)
        .add_service(Audio::default())
        .add_behavior::<Player>()
        .add_behavior::<FollowCamera>()
        .add_behavior::<HealthBar>();
}

#[test]
fn the_camera_and_the_bar_follow_the_player_without_lag() {
    let mut game = Harness::new(game);
    let world = game.world_mut();
    let player = (Player { speed: 64.0 }, Health(8.0), Transform::default());
    let player = world.spawn(player).id();
    let bar = world.spawn((HealthBar::default(), ChildOf(player))).id();
    let camera = (FollowCamera { behind: 10.0 }, Transform::default());
    let camera = world.spawn(camera).id();
    game.step_frames(4);

    let world = game.world_mut();
    let drawn_at = world.get::<GlobalTransform>(camera).unwrap().translation();
    assert_eq!(drawn_at.x, -6.0);
    assert_eq!(world.get::<HealthBar>(bar).unwrap().fill, 0.5);
    assert_eq!(world.held_behaviors(), []);

    world.entity_mut(player).destroy();
    game.step();
    let world = game.world_mut();
    let audio = world.query::<&Audio>().single(world).unwrap();
    assert_eq!(audio.played, ["hello", "goodbye"]);
    assert!(world.query::<&Name>().iter(world).any(|n| &**n == "grave"));
    let held = world.held_behaviors();
    assert_eq!(held.len(), 1);
    let expected = format!(
        "`behavior::small_game::FollowCamera` on entity {camera} is held back: it needs a \
         `bevy_transform::components::transform::Transform` on another entity tagged \
         `behavior::small_game::Player`"
    );
    assert_eq!(held[0].to_string(), expected);
}
