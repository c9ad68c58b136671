//! Remains stay where they are, and go at once with their subscene or a restore.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use bevy_transform::components::Transform;

use crate::{endings::*, support::*};

/// Kills a missile of the level that has a trail, and an orc. The trail and the orc linger.
fn after_a_fight() -> (Harness, Entity) {
    let mut game = noting_game();
    let forest = enter_level(&mut game, "forest");
    let world = game.world_mut();
    let (stays, at) = (Linger::until_released(), |x| {
        Transform::from_xyz(x, 0.0, 0.0)
    });
    let trail = (Name::new("trail"), stays, at(1.0));
    let missile = (member("missile"), InLevel, at(10.0), children![trail]);
    world.spawn(missile).destroy();
    world.spawn((member("orc"), InLevel, stays)).destroy();
    assert_eq!(names(game.step()), ["orc", "trail", "tree"]);
    game.log();
    (game, forest)
}

#[test]
fn remains_that_lose_their_parent_stay_in_place() {
    let (mut game, forest) = after_a_fight();
    let trail = game.named("trail");
    let trail = game.world().entity(trail);
    assert_eq!(trail.get::<Transform>().unwrap().translation.x, 11.0);
    assert_eq!(trail.get(), Some(&InSubScene::new(forest)));
}

#[test]
fn remains_that_keep_their_parent_keep_their_offset() {
    let mut game = noting_game();
    let (world, offset) = (game.world_mut(), Transform::from_xyz(1.0, 0.0, 0.0));
    let ship = world.spawn(Transform::from_xyz(10.0, 0.0, 0.0)).id();
    let spell = world.spawn(member("spell")).destroy().id();
    let links = (ChildOf(ship), LinkedTo(spell));
    let glow = world.spawn((Linger::secs(9.0), offset, links)).id();
    assert_eq!(game.step().world().get(glow), Some(&offset));
}

#[test]
fn an_unload_a_swap_and_a_restore_take_remains_at_once_with_no_second_clean_up() {
    let endings: [fn(&mut World, Entity); 4] = [
        |world, level| world.get_mut::<LoadSubScene>(level).unwrap().disable(),
        |world, _| world.swap_level(of(&[])),
        |world, _| world.restore_game(noting_game().world().save_game().unwrap()),
        |world, level| {
            let mut other = noting_game();
            let empty = other.subscene("empty", SceneSource::named("desert"));
            world.restore_subscene(level, other.world().save_subscene(empty).unwrap());
        },
    ];
    for end in endings {
        let (mut game, forest) = after_a_fight();
        end(game.world_mut(), forest);
        assert_eq!(names(game.step()), [""; 0]);
        let mut deaths = game.log();
        deaths.retain(|line| line.starts_with('-'));
        assert_eq!(deaths, ["-tree (scene unload)"]);
    }
}

#[test]
fn a_restore_takes_remains_that_belong_to_nothing() {
    let mut game = noting_game();
    let save = game.world().save_game().unwrap();
    let body = (member("orc"), NotSaved, Linger::until_released());
    game.world_mut().spawn(body).destroy();
    assert_eq!(names(game.step()), ["orc"]);
    game.world_mut().restore_game(save);
    assert_eq!(names(game.step()), [""; 0]);
}
