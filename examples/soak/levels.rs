//! Loads, reloads, level swaps and pauses.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

use crate::{battle::Pilot, beat::Beat};

#[derive(Component)]
struct Dungeon;

pub fn plugin(app: &mut App) {
    app.add_scene_source("rooms", SceneSource::code(rooms))
        .add_systems(Update, direct);
}

fn rooms(scene: &mut SceneBuilder) -> Result {
    let hall = scene.spawn((Lifecycle::default(), Pilot));
    for section in 0..3 {
        scene.section(section);
        for _ in 0..10 {
            scene.spawn_with(move |ids| (Lifecycle::default(), ChildOf(ids.get(hall))));
        }
    }
    Ok(())
}

fn direct(
    beat: Res<Beat>,
    mut pause: ResMut<PauseGame>,
    dungeon: Option<Single<(Entity, &mut LoadSubScene), With<Dungeon>>>,
    mut commands: Commands,
) {
    let rooms = || SubScene::new(SceneSource::named("rooms"));
    match (beat.0, dungeon.map(Single::into_inner)) {
        (10, _) => _ = commands.spawn((Dungeon, rooms().load_at_start())),
        (20 | 41, Some((_, mut load))) => load.disable(),
        (40 | 50, Some((_, mut load))) => load.enable(),
        (60, Some((dungeon, _))) => commands.reload_subscene(dungeon),
        (70, _) => commands.swap_level(rooms().required()),
        (80, Some((dungeon, _))) => commands.entity(dungeon).despawn(),
        (100, _) => pause.hold("menu", PauseMode::Gameplay),
        (110, _) => pause.hold("menu", PauseMode::Full),
        (120, _) => _ = pause.release("menu"),
        _ => {}
    }
}
