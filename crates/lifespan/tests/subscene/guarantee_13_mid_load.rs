//! A save in the middle of a load, a reload or a swap gives the game that went on.

use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_lifespan::{Harness, SaveError, SavedGame, prelude::*};

use crate::{endings::*, support::*};

#[derive(Resource, Default)]
struct Saves(Vec<Result<SavedGame, SaveError>>);

fn save(mut world: DeferredWorld) {
    let save = world.save_game();
    world.resource_mut::<Saves>().0.push(save);
}

fn new_game() -> Harness {
    let mut game = noting_game();
    let moon = "(resources: {\"game::Gravity\": (1.6)}, entities: {})";
    game.init_resource::<Saves>()
        .add_scene_source("house", three_sections())
        .add_scene_source("moon", SceneSource::text(moon));
    game
}

/// Saves from every kind of place in which a game's code runs.
fn save_everywhere(game: &mut Harness) {
    game.add_observer(|_: On<Add<Name>>, world: DeferredWorld| save(world))
        .add_observer(|_: On<Despawn<Name>>, world: DeferredWorld| save(world))
        .add_observer(|_: On<SubSceneChanged>, world: DeferredWorld| save(world))
        .add_observer(|_: On<SubSceneFailed>, world: DeferredWorld| save(world))
        .add_observer(|_: On<SubSceneReady>, world: DeferredWorld| save(world))
        .add_systems(DestroySystemGroup, |world: &mut World| save(world.into()));
}

#[track_caller]
fn assert_each_save_goes_on_as(game: &mut Harness) {
    let outcome = |game: &mut Harness| {
        game.step_frames(5);
        let has_gravity = game.world().contains_resource::<Gravity>();
        (game.picture(), level_count(game), has_gravity, game.pause())
    };
    let expected = outcome(game);
    let saves = std::mem::take(&mut game.world_mut().resource_mut::<Saves>().0);
    assert!(!saves.is_empty());
    for save in saves {
        let (mut restored, save) = (new_game(), save.unwrap());
        restored.world_mut().restore_game(save.clone());
        assert_eq!(outcome(&mut restored), expected, "{}", save.text());
    }
}

#[test]
fn a_save_in_the_frame_of_a_swap_gives_the_new_level() {
    for old in [None, Some("forest")] {
        let mut game = new_game();
        old.map(|old| enter_level(&mut game, old));
        game.world_mut().swap_level(SceneSource::named("desert"));
        save(game.world_mut().into());
        assert_each_save_goes_on_as(&mut game);
        assert_eq!(names(&mut game), ["dune"]);
    }
}

#[test]
fn a_save_at_any_moment_of_a_swap_gives_the_level_that_it_ended_in() {
    for (old, new) in [
        ("forest", "house"),
        ("moon", "forest"),
        ("forest", "nowhere"),
    ] {
        let mut game = new_game();
        one_section_a_frame(&mut game);
        enter_level(&mut game, old);
        game.world_mut().spawn((member("hero"), Persistent));
        save_everywhere(game.step());
        let level = SubScene::new(SceneSource::named(new)).required();
        game.world_mut().swap_level(level);
        assert_each_save_goes_on_as(&mut game);
    }
}

#[test]
fn a_save_during_a_load_has_each_member_once_and_the_resources_of_other_subscenes() {
    let mut game = new_game();
    let moon = game.subscene("moon", SceneSource::named("moon"));
    game.load(moon).unwrap();
    let house = SubScene::new(SceneSource::named("house")).load_at_start();
    game.subscene("house", house);
    save_everywhere(&mut game);
    assert_each_save_goes_on_as(&mut game);
    assert_eq!(names(&mut game), ["a", "b", "c", "house", "moon"]);
}

#[test]
fn a_save_while_a_file_adds_its_resource_loads_that_file_again() {
    let mut game = new_game();
    game.save_resource::<Gravity>();
    let text = "(resources: {\"game::Gravity\": (1.6)}, entities: {
        10: (components: {\"Name\": \"crater\"}),
    })";
    game.subscene(
        "moon",
        SubScene::new(SceneSource::text(text)).load_at_start(),
    );
    save_everywhere(&mut game);
    assert_each_save_goes_on_as(&mut game);
}

#[test]
fn a_save_during_a_reload_gives_the_new_members() {
    let mut game = new_game();
    let cave = game.subscene("cave", SceneSource::named("forest"));
    game.load(cave).unwrap();
    let desert = SubScene::new(SceneSource::named("desert"));
    game.world_mut().entity_mut(cave).insert(desert);
    game.world_mut().reload_subscene(cave);
    save(game.world_mut().into());
    save_everywhere(&mut game);
    assert_each_save_goes_on_as(&mut game);
    assert_eq!(names(&mut game), ["cave", "dune"]);
}

#[test]
fn a_save_of_a_game_that_is_half_restored_is_refused() {
    let mut game = new_game();
    enter_level(&mut game, "house");
    let earlier = game.world().save_game().unwrap();
    game.add_observer(|_: On<Add<Name>>, world: DeferredWorld| save(world))
        .add_observer(|_: On<Restored>, world: DeferredWorld| save(world))
        .add_systems(DestroySystemGroup, |world: &mut World| save(world.into()));
    game.world_mut().restore_game(earlier);
    let mut saves = game.step().world_mut().resource_mut::<Saves>();
    let refused = saves.0.drain(..4);
    assert!(
        refused
            .into_iter()
            .all(|it| matches!(it, Err(SaveError::Restoring { .. })))
    );
    assert_each_save_goes_on_as(&mut game);
}

#[test]
fn an_entity_that_waits_for_the_first_level_still_joins_it() {
    let mut game = new_game();
    game.world_mut().spawn((member("torch"), InLevel));
    game.world_mut().swap_level(SceneSource::named("forest"));
    save(game.world_mut().into());
    assert_each_save_goes_on_as(&mut game);
}
