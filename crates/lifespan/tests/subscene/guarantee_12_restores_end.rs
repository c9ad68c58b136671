//! Every restore ends in `Restored` or `RestoreFailed`.

use core::panic::AssertUnwindSafe;

use bevy_ecs::{error::FallbackErrorHandler, prelude::*};
use bevy_lifespan::{Harness, LoadErrorKind::*, SavedGame, prelude::*};

use crate::{
    endings::{End::*, *},
    support::*,
};

fn restores(game: &mut Harness) -> Vec<End> {
    let mut ends = ends(game);
    ends.retain(|end| matches!(end, Restored | RestoreFailed(_)));
    ends
}

fn saved_level(source: &str) -> SavedGame {
    let mut game = noting_game();
    let level = enter_level(&mut game, source);
    game.world().save_subscene(level).unwrap()
}

#[test]
fn a_restore_ends_though_each_clean_up_respawns_the_player() {
    for (way, max_rounds) in [(0, 16), (1, 16), (2, 16), (1, 1), (2, 2)] {
        for is_whole_game in [true, false] {
            let mut game = noting_game();
            game.insert_resource(LifecycleSettings::default().with_max_rounds(max_rounds));
            let forest = enter_level(&mut game, "forest");
            game.world_mut().spawn((member("player"), InLevel));
            respawn_for_ever(game.step(), way);
            let world = game.world_mut();
            if is_whole_game {
                world.restore_game(world.save_game().unwrap());
            } else {
                world.restore_subscene(forest, world.save_subscene(forest).unwrap());
            }
            assert_eq!(restores(game.step()), [Restored], "{way} {max_rounds}");
            assert_eq!(names(game.step_frames(3)), ["player", "tree"]);
            assert_eq!(restores(&mut game), []);
            game.assert_once_each();
        }
    }
}

#[test]
fn a_restore_does_not_wait_for_a_world_that_a_system_keeps_filling() {
    let mut game = noting_game();
    game.world_mut().spawn(member("hero"));
    let save = game.step().world().save_game().unwrap();
    let spawn = |mut commands: Commands| _ = commands.spawn(Lifecycle::default());
    game.add_systems(SceneSystemGroup, spawn.in_set(OrderFirst));
    game.world_mut().restore_game(save);
    assert_eq!(ends(game.step()), [Restored]);
    assert_eq!(names(&mut game), ["hero"]);
}

#[test]
fn a_save_can_fill_the_incoming_level() {
    for own_source in ["desert", "nowhere"] {
        for waits in [false, true] {
            let mut game = noting_game();
            game.add_scene_source("cave", of(&["bat"]));
            enter_level(&mut game, "cave");
            game.world_mut().swap_level(SceneSource::named(own_source));
            let incoming = game.world().resource::<Levels>().incoming().unwrap();
            if waits && own_source == "desert" {
                game.hold_load(incoming).step();
            }
            (game.world_mut()).restore_subscene(incoming, saved_level("forest"));
            assert_eq!(game.step_frames(3).log(), ["-bat (scene unload)"]);
            assert_eq!(restores(&mut game), [Restored]);
            let levels = game.world().resource::<Levels>();
            assert_eq!((levels.active(), levels.incoming()), (Some(incoming), None));
            assert_eq!((game.parent("tree"), level_count(&mut game)), (incoming, 1));

            game.world_mut().swap_level(of(&[]));
            assert_eq!(game.step().log(), ["-tree (scene unload)", "ready level"]);
        }
    }
}

#[test]
fn an_incoming_level_loads_from_its_source_if_the_save_is_bad() {
    let mut game = noting_game();
    game.world_mut().swap_level(SceneSource::named("desert"));
    let incoming = game.world().resource::<Levels>().incoming().unwrap();
    (game.world_mut()).restore_subscene(incoming, SceneSource::text("("));
    assert_eq!(ends(game.step()), [RestoreFailed(Malformed), Ready]);
    assert_eq!(names(&mut game), ["dune"]);
}

#[test]
fn a_restore_into_a_level_that_is_replaced_fails() {
    let mut game = noting_game();
    let forest = enter_level(&mut game, "forest");
    (game.world_mut()).restore_subscene(forest, saved_level("forest"));
    game.world_mut().swap_level(SceneSource::named("desert"));
    assert_eq!(restores(game.step_frames(2)), [RestoreFailed(BadReference)]);
    assert_eq!(
        (names(&mut game), level_count(&mut game)),
        (vec!["dune".into()], 1)
    );
}

#[test]
fn a_restore_of_the_game_fails_the_swap_that_waits() {
    let mut game = noting_game();
    enter_level(&mut game, "forest");
    let save = game.world().save_game().unwrap();
    game.world_mut().swap_level(SceneSource::named("desert"));
    game.world_mut().restore_game(save);
    assert_eq!(game.step_frames(2).only_error().kind, Cancelled);
    assert_eq!(
        (names(&mut game), level_count(&mut game)),
        (vec!["tree".into()], 1)
    );
}

#[test]
fn a_restore_that_is_overtaken_fails_and_a_fallback_does_not_overrule_the_newer_one() {
    let mut game = noting_game();
    let [older, newer, backup] = ["older", "newer", "backup"].map(|name| {
        let mut game = noting_game();
        game.world_mut().spawn(member(name));
        game.step().world().save_game().unwrap()
    });
    game.add_observer(
        move |_: On<bevy_lifespan::RestoreFailed>, mut commands: Commands| {
            commands.restore_game(backup.clone());
        },
    );
    game.world_mut().restore_game(older);
    game.world_mut().restore_game(newer);
    assert_eq!(
        ends(game.step_frames(3)),
        [RestoreFailed(Cancelled), Restored]
    );
    assert_eq!(names(&mut game), ["newer"]);
}

#[test]
fn a_hook_that_panics_fails_the_restore_and_leaves_none_of_the_save() {
    for is_whole_game in [true, false] {
        let mut game = noting_game();
        let forest = enter_level(&mut game, "forest");
        for name in ["a", "b", "c"] {
            (game.world_mut()).spawn((member(name), Bomb(name.into()), InLevel));
        }
        let picture = game.step().picture();
        let save = match is_whole_game {
            true => game.world().save_game().unwrap(),
            false => game.world().save_subscene(forest).unwrap(),
        };
        let restore = |game: &mut Harness| {
            match is_whole_game {
                true => game.world_mut().restore_game(save.clone()),
                false => game.world_mut().restore_subscene(forest, save.clone()),
            }
            restores(game.step_frames(3))
        };

        game.insert_resource(Charges(1));
        assert_eq!(restore(&mut game), [RestoreFailed(Source)]);
        assert!(game.only_error().cause.contains("bang"));
        assert_eq!((names(&mut game), game.pause()), (vec![], None));

        assert_eq!(restore(&mut game), [Restored]);
        assert_eq!(game.picture(), picture);
        let a = game.named("a");
        assert_eq!(game.world().get::<Bomb>(a).unwrap().0, "a");
    }
}

#[test]
fn a_restore_ends_though_an_old_entity_cannot_be_despawned() {
    let mut game = noting_game();
    enter_level(&mut game, "forest");
    let save = game.world().save_game().unwrap();
    (game.world_mut()).spawn((member("limpet"), Limpet, InLevel));
    (game.world_mut()).spawn((Name::new("pet limpet"), Limpet, Persistent));
    game.step().world_mut().restore_game(save);
    assert_eq!(restores(game.step()), [Restored]);
    assert_eq!(names(&mut game), ["tree"]);
    assert!(!game.world().save_game().unwrap().text().contains("impet"));
    assert_eq!(
        game.world().resource::<LifecycleStats>().round_limit_hits,
        0
    );
}

#[test]
fn a_restore_that_waits_outlasts_a_panic_in_the_unload_of_another_subscene() {
    let mut game = noting_game();
    game.world_mut().spawn(member("hero"));
    let save = game.step().world().save_game().unwrap();
    let forest = enter_level(&mut game, "forest");
    // A ghost leaves its subscene in the loader's step, and Bevy's default handler panics in turn.
    game.insert_resource(WorldRole::Client)
        .insert_resource(FallbackErrorHandler::default());
    let ghost = (member("ghost"), Ghost, InSubScene::new(forest));
    let mut is_armed = true;
    (game.world_mut().spawn(ghost)).observe(move |_: On<Remove<InSubScene>>| {
        assert!(!core::mem::take(&mut is_armed), "bang");
    });
    game.step().switch(forest, false);
    game.world_mut().restore_game(save);
    let rounds = AssertUnwindSafe(|| game.world_mut().run_rounds());
    assert!(std::panic::catch_unwind(rounds).is_err());
    assert_eq!(restores(game.step_frames(2)), [Restored]);
    assert!(game.find("hero").is_some());
}
