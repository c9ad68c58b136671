//! Every load, reload, swap and unload ends in one event.

use bevy_ecs::prelude::*;
use bevy_lifespan::{EndsWithSubScene, Harness, LoadErrorKind::*, prelude::*};

use crate::{
    endings::{End::*, *},
    support::*,
};

fn sections(game: &mut Harness, subscene: Entity) -> Mut<'_, SubSceneSections> {
    game.world_mut().get_mut(subscene).unwrap()
}

#[test]
fn a_load_ends_whichever_sections_are_released_whenever() {
    for frames in 0..4 {
        for released in [&[1][..], &[2], &[1, 2], &[0, 1, 2, 3]] {
            let mut game = noting_game();
            one_section_a_frame(&mut game);
            let scene = SubScene::new(three_sections()).required().load_at_start();
            let house = game.world_mut().spawn(scene).id();
            game.step_frames(frames);
            for &section in released {
                sections(&mut game, house).release(section);
            }
            game.step_frames(3);
            let kept = [(9, "a"), (1, "b"), (2, "c")].into_iter();
            let kept = kept.filter(|(section, _)| !released.contains(section));
            assert_eq!(names(&mut game), Vec::from_iter(kept.map(|it| it.1)));
            assert_eq!(
                (ends(&mut game), game.state(house), game.pause()),
                (vec![Ready], SubSceneState::Loaded, None),
                "{released:?} after {frames} frames"
            );
        }
    }
}

#[test]
fn a_section_that_a_hook_releases_does_not_enter() {
    let mut game = noting_game();
    game.add_observer(|_: On<Add<Name>>, mut all: Query<&mut SubSceneSections>| {
        all.iter_mut().for_each(|mut sections| sections.release(2));
    });
    let scene = SubScene::new(three_sections()).load_at_start();
    game.world_mut().spawn(scene);
    assert_eq!(game.step().log(), ["+a", "+b", "ready level"]);
}

#[test]
fn no_section_enters_twice_when_the_list_of_sections_is_replaced() {
    let mut game = noting_game();
    let house = game.subscene("house", three_sections());
    game.load(house).unwrap();
    game.log();
    (game.world_mut().entity_mut(house)).insert(SubSceneSections::default());
    assert_eq!(game.step_frames(3).log(), [""; 0]);
    assert!(sections(&mut game, house).is_loaded(2));
}

#[test]
fn a_clone_of_a_loaded_subscene_loads_members_of_its_own() {
    let mut game = noting_game();
    let cave = game.world_mut().spawn(SubScene::new(of(&["bat"]))).id();
    game.load(cave).unwrap();
    game.world_mut().entity_mut(cave).clone_and_spawn();
    assert_eq!(names(game.step()), ["bat", "bat"]);
    assert_eq!(ends(&mut game), [Ready, Ready]);
}

#[test]
fn a_subscene_that_streams_in_each_frame_does_not_keep_another_waiting() {
    let mut game = noting_game();
    one_section_a_frame(&mut game);
    let house = game.subscene("house", three_sections());
    game.load(house).unwrap();
    sections(&mut game, house).release(1);
    sections(&mut game, house).release(2);
    sections(game.step(), house).request(1);
    sections(&mut game, house).request(2);
    game.subscene("cave", SubScene::new(of(&["bat"])).load_at_start());
    for frame in 0..4 {
        game.step().world_mut().reload_subscene(house);
        sections(&mut game, house).release(1 + frame % 2);
        sections(&mut game, house).request(2 - frame % 2);
    }
    assert!(game.find("bat").is_some());
}

#[test]
fn a_load_that_is_switched_off_or_despawned_ends_as_an_unload_does() {
    let endings: [fn(&mut Harness, Entity); 3] = [
        |game, house| game.switch(house, false),
        |game, house| game.world_mut().entity_mut(house).despawn(),
        |game, house| _ = game.world_mut().entity_mut(house).destroy(),
    ];
    for end in endings {
        for (is_held, frames, expected) in [
            (true, 1, &[Unloaded][..]),
            (false, 1, &[Unloaded]),
            (false, 3, &[Ready, Unloaded]),
        ] {
            let mut game = noting_game();
            one_section_a_frame(&mut game);
            let scene = SubScene::new(three_sections()).required().load_at_start();
            let house = game.world_mut().spawn(scene).id();
            if is_held {
                game.hold_load(house);
            }
            end(game.step_frames(frames), house);
            assert_eq!(ends(game.step_frames(3)), expected);
            assert_eq!((names(&mut game), game.pause()), (vec![], None));
        }
    }
}

#[test]
fn a_swap_that_is_overtaken_fails_and_a_fallback_does_not_overrule_the_newer_one() {
    let mut game = noting_game();
    game.add_observer(|_: On<SubSceneFailed>, mut commands: Commands| {
        commands.swap_level(of(&["menu"]));
    });
    let forest = SubScene::new(SceneSource::named("forest")).required();
    game.world_mut().swap_level(forest);
    let forest = game.world().resource::<Levels>().incoming().unwrap();
    game.hold_load(forest).step();
    game.world_mut().swap_level(SceneSource::named("desert"));
    let error = game.only_error();
    assert_eq!((error.kind, error.file.as_str()), (Cancelled, "forest"));
    assert_eq!(names(game.step_frames(3)), ["dune"]);
    assert_eq!((level_count(&mut game), game.pause()), (1, None));
    game.assert_no_findings();
}

#[test]
fn a_failed_swap_can_be_answered_with_another() {
    let mut game = noting_game();
    game.add_observer(|_: On<SubSceneFailed>, mut commands: Commands| {
        commands.swap_level(of(&["menu"]));
    });
    game.world_mut().swap_level(SceneSource::named("nowhere"));
    assert_eq!(ends(game.step_frames(2)), [Failed(NotSetUp), Ready]);
    assert_eq!(
        (names(&mut game), level_count(&mut game)),
        (vec!["menu".into()], 1)
    );
}

#[test]
fn a_reload_of_nothing_fails_and_two_reloads_at_once_are_one() {
    let mut game = noting_game();
    let cave = game.subscene("cave", of(&["bat"]));
    game.world_mut().reload_subscene(cave);
    assert_eq!(ends(game.step_frames(2)), [Failed(Cancelled)]);
    game.load(cave).unwrap();
    game.world_mut().reload_subscene(cave);
    game.world_mut().reload_subscene(cave);
    assert_eq!(ends(game.step_frames(2)), [Ready, Ready]);
}

#[test]
fn an_unload_ends_though_a_member_cannot_be_despawned() {
    let rock = || {
        SceneSource::code(|scene| {
            scene.spawn((member("limpet"), Limpet));
            scene.spawn((Name::new("plain limpet"), Limpet));
            scene.spawn(member("crab"));
            Ok(())
        })
    };
    let mut game = noting_game();
    let shore = game.world_mut().spawn(SubScene::new(rock())).id();
    game.load(shore).unwrap();
    game.switch(shore, false);
    assert_eq!(ends(game.step()), [Ready, Unloaded]);
    let rounds = |game: &Harness| game.world().resource::<LifecycleStats>().rounds;
    let before = rounds(&game);
    assert_eq!(
        (rounds(game.step_frames(3)), names(&mut game)),
        (before, vec![])
    );

    game.load(shore).unwrap();
    game.world_mut().reload_subscene(shore);
    assert_eq!(ends(game.step()), [Ready, Ready]);
    game.unload(shore).world_mut().swap_level(rock());
    ends(game.step());
    game.world_mut().swap_level(of(&["dune"]));
    assert_eq!(ends(game.step()), [Unloaded, Ready]);
    assert_eq!(names(&mut game), ["dune"]);
}

#[test]
fn an_unload_and_a_reload_end_though_each_clean_up_adds_a_member() {
    for way in 0..2 {
        let mut game = noting_game();
        respawn_for_ever(&mut game, way);
        let cave = game.world_mut().spawn(SubScene::new(of(&["bat"]))).id();
        game.load(cave).unwrap();
        game.world_mut().reload_subscene(cave);
        assert_eq!(names(game.step()), ["bat"]);
        game.step().switch(cave, false);
        assert_eq!(ends(game.step_frames(3)), [Ready, Ready, Unloaded]);
        assert_eq!(names(&mut game), [""; 0]);
        game.assert_once_each();
    }
}

#[test]
fn a_hook_that_panics_fails_the_load_and_the_next_load_has_all_its_values() {
    let mut game = noting_game();
    let source = SceneSource::code(|scene| {
        scene.spawn(member("a"));
        let bomb = (member("b"), Bomb("armed".into()), children![member("c")]);
        scene.section(1).spawn(bomb);
        Ok(())
    });
    let mine = game
        .world_mut()
        .spawn(SubScene::new(source).required())
        .id();
    // Fewer and more panics than the entity has components.
    for charges in [1, 12] {
        game.insert_resource(Charges(charges));
        for _ in 0..charges {
            assert!(game.load(mine).unwrap_err().cause.contains("bang"));
            assert_eq!(ends(game.step()), [Failed(Source)]);
            assert_eq!((names(&mut game), game.pause()), (vec![], None));
        }
        game.load(mine).unwrap();
        let bomb = game.named("b");
        assert_eq!(game.world().get::<Bomb>(bomb).unwrap().0, "armed");
        assert_eq!(ends(game.unload(mine)), [Ready, Unloaded]);
    }
}

#[test]
fn an_observer_that_panics_costs_no_other_subscene_its_event() {
    let mut game = noting_game();
    let [first, second] = [&["a"], &["b"]].map(|names| game.subscene("cell", of(names)));
    (game.world_mut().entity_mut(first))
        .observe(|_: On<SubSceneChanged>| -> () { panic!("changed") })
        .observe(|_: On<SubSceneReady>| -> () { panic!("ready") });
    let told = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    let tell = told.clone();
    (game.world_mut().entity_mut(second)).observe(move |_: On<SubSceneReady>| {
        tell.store(true, std::sync::atomic::Ordering::Relaxed);
    });
    game.switch(first, true);
    game.switch(second, true);
    game.step();
    assert!(told.load(std::sync::atomic::Ordering::Relaxed));
}

#[test]
fn an_inner_subscene_that_is_retried_for_ever_does_not_hold_the_outer_back() {
    let mut game = noting_game();
    game.add_observer(
        |failed: On<SubSceneFailed>, mut all: Query<&mut LoadSubScene>| {
            all.get_mut(failed.entity).unwrap().enable();
        },
    );
    let source = SceneSource::code(|scene| {
        scene.spawn(SubScene::new(SceneSource::named("nowhere")).load_at_start());
        Ok(())
    });
    game.subscene("town", SubScene::new(source).load_at_start());
    assert_eq!(game.step_frames(2).log(), ["ready town"]);
}

#[test]
fn shutdown_ends_the_requests_that_wait() {
    let mut game = noting_game();
    let save = game.world().save_game().unwrap();
    game.world_mut().swap_level(SceneSource::named("forest"));
    game.world_mut().restore_game(save);
    game.world_mut().shut_down();
    let expected = [Failed(Cancelled), RestoreFailed(Cancelled), Unloaded];
    assert_eq!(ends(game.step_frames(2)), expected);
}

#[test]
fn a_ghost_that_ends_with_its_subscene_goes_through_the_destroy_group() {
    let mut game = noting_game();
    game.insert_resource(WorldRole::Client);
    let cave = game.subscene("cave", of(&["bat"]));
    game.load(cave).unwrap();
    let (bat, _) = (game.named("bat"), game.log());
    (game.world_mut().entity_mut(bat)).insert((Ghost, EndsWithSubScene));
    assert_eq!(game.unload(cave).log(), ["-bat (scene unload)"]);
}

#[test]
fn a_switch_that_an_editor_writes_through_a_pointer_is_seen() {
    let mut game = noting_game();
    let cave = game.subscene("cave", of(&["bat"]));
    let world = game.step_frames(2).world_mut();
    let id = world.component_id::<LoadSubScene>().unwrap();
    let mut switch = world.get_mut_by_id(cave, id).unwrap();
    // Only the row is marked as changed, and not its table.
    let _ = switch.as_mut();
    let mut switch = world.get_mut::<LoadSubScene>(cave).unwrap();
    switch.bypass_change_detection().enable();
    assert_eq!(ends(game.step()), [Ready]);
}

#[test]
fn a_swap_outlasts_the_scene_root() {
    let mut game = noting_game();
    let root = game.world().resource::<Levels>().scene_root();
    game.world_mut().swap_level(SceneSource::named("forest"));
    game.world_mut().despawn(root);
    game.world_mut().spawn(Persistent);
    let forest = game.step().parent("tree");
    assert_eq!(game.world().resource::<Levels>().active(), Some(forest));
}

#[test]
fn an_entity_that_a_hook_attaches_to_a_new_member_keeps_its_own_life() {
    for charges in [0, 1] {
        let mut game = noting_game();
        let hero = game.world_mut().spawn((member("hero"), Persistent)).id();
        let pet = game.world_mut().spawn(member("pet")).id();
        game.step().log();
        game.insert_resource(Charges(charges)).add_observer(
            move |boat: On<Add<Health>>, mut commands: Commands| {
                commands.entity(boat.entity).add_children(&[hero, pet]);
            },
        );
        game.world_mut().swap_level(SceneSource::code(|scene| {
            scene.spawn(Health { now: 1, most: 1 });
            scene.spawn(Bomb(String::new()));
            Ok(())
        }));
        let expected = ["ready level", "-pet (scene unload)"][charges as usize];
        assert_eq!(game.step_frames(2).log(), [expected]);
        assert_eq!(game.find("hero"), Some(hero));
    }
}

#[test]
fn a_reload_that_shutdown_overtakes_before_any_round_has_its_event() {
    let mut game = noting_game();
    let cave = game.subscene("cave", SubScene::new(of(&["bat"])).load_at_start());
    game.world_mut().reload_subscene(cave);
    game.world_mut().shut_down();
    assert_eq!(ends(&mut game), [Unloaded]);
}
