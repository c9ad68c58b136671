//! Saves that are taken after an unload has ended, and before its last entities have gone.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

use super::support::*;
use crate::support::*;

fn with_yard(app: &mut App) {
    let yard = SceneSource::code(|scene| {
        scene.spawn(member("hen"));
        scene.spawn(member("well"));
        Ok(())
    });
    app.add_scene_source("yard", yard);
}

fn with_one_round(app: &mut App) {
    with_yard(app);
    app.insert_resource(LifecycleSettings::default().with_max_rounds(1));
}

fn count(game: &mut Harness, name: &str) -> usize {
    let mut names = game.world_mut().query::<&Name>();
    let names = names.iter(game.world());
    names.filter(|it| it.as_str() == name).count()
}

#[track_caller]
fn assert_restores_to_the_same(game: &mut Harness, set_up: fn(&mut App)) {
    let restored = restored(game, set_up);
    let expected = game.step_frames(3).picture();
    for mut later in restored {
        assert_eq!(later.step_frames(3).picture(), expected);
    }
}

#[test]
fn the_old_members_of_a_reload_are_not_restored_beside_the_new() {
    let mut game = game_with(with_one_round);
    let yard = SubScene::new(SceneSource::named("yard")).remember();
    let yard = game.subscene("yard", yard);
    game.load(yard).unwrap();
    let (hen, well) = (game.step().named("hen"), game.named("well"));
    // The kill takes the frame's only round.
    game.world_mut().entity_mut(hen).destroy();
    game.world_mut().reload_subscene(yard);
    assert_eq!(count(game.step(), "well"), 2);

    game.world_mut().spawn((member("bucket"), ChildOf(well)));
    game.world_mut()
        .spawn((member("frog"), OutlivesOwner, ChildOf(well)));
    assert_restores_to_the_same(&mut game, with_one_round);
    let counts = ["hen", "well", "bucket", "frog"].map(|name| count(&mut game, name));
    assert_eq!(counts, [0, 1, 0, 1]);
}

#[test]
fn what_was_attached_to_a_cancelled_level_is_not_restored() {
    let mut game = game_with(with_yard);
    game.world_mut().swap_level(SceneSource::named("yard"));
    let level = game.world().resource::<Levels>().incoming().unwrap();
    game.hold_load(level);
    game.world_mut().spawn((member("sign"), ChildOf(level)));
    game.step()
        .world_mut()
        .swap_level(SceneSource::named("yard"));
    assert_eq!(count(&mut game, "sign"), 1);

    assert_restores_to_the_same(&mut game, with_yard);
    assert_eq!(count(&mut game, "sign"), 0);
}
