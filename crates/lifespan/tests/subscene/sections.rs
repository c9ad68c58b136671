//! Sections, and the budget for each frame.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, LoadErrorKind, prelude::*};

use crate::support::*;

fn house() -> SceneSource {
    SceneSource::code(|scene| {
        scene.section(2).spawn(member("attic"));
        let frame = scene.section(0).spawn(member("frame"));
        scene
            .section(1)
            .spawn_with(move |ids| (member("door"), ChildOf(ids.get(frame))));
        scene.spawn(member("window"));
        Ok(())
    })
}

fn house_text() -> SceneSource {
    let member = |name| format!(r#""Name": "{name}", "InitializeEntity": ()"#);
    SceneSource::text(scene_text(&[
        &format!(r#"{}, "SceneSection": (2)"#, member("attic")),
        &member("frame"),
        &format!(
            r#"{}, "SceneSection": (1), "ChildOf": (11)"#,
            member("door")
        ),
        &format!(r#"{}, "SceneSection": (1)"#, member("window")),
    ]))
}

fn sections(game: &mut Harness, subscene: Entity) -> Mut<'_, SubSceneSections> {
    game.world_mut().get_mut(subscene).unwrap()
}

fn sorted(mut log: Vec<String>) -> Vec<String> {
    log.sort();
    log
}

#[test]
fn sections_enter_whole_under_the_budget_with_zero_first_and_last() {
    for source in [house(), house_text()] {
        let mut game = game();
        game.world_mut()
            .resource_mut::<SubSceneSettings>()
            .entities_per_frame = 1;
        let house = game.subscene("house", SubScene::new(source).load_at_start());
        assert_eq!(game.step().log(), ["+frame"]);
        assert_eq!(game.state(house).progress(), 0.25);
        assert_eq!(sorted(game.step().log()), ["+door", "+window"]);
        assert_eq!(game.state(house).progress(), 0.75);
        assert_eq!(game.step().log(), ["+attic", "ready house"]);
        let log = game.unload(house).log();
        assert_eq!(
            [&log[0], &log[3]],
            ["-attic (scene unload)", "-frame (scene unload)"]
        );
    }
}

#[test]
fn subscenes_share_the_budget_in_the_order_of_their_requests() {
    let mut game = game();
    game.world_mut()
        .resource_mut::<SubSceneSettings>()
        .entities_per_frame = 3;
    for names in [&["a", "b"][..], &["c", "d"], &["e"]] {
        game.subscene("cell", SubScene::new(of(names)).load_at_start());
    }
    assert_eq!(game.step().log(), ["+a", "+b", "ready cell"]);
    assert_eq!(
        game.step().log(),
        ["+c", "+d", "+e", "ready cell", "ready cell"]
    );
}

#[test]
fn a_section_streams_by_itself_and_finds_section_zero_each_time() {
    for source in [house(), house_text()] {
        let mut game = game();
        let house = game.subscene("house", SubScene::new(source).sections_on_request());
        game.load(house).unwrap();
        assert_eq!(game.log(), ["+frame", "ready house"]);
        assert_eq!(
            sections(&mut game, house).iter().collect::<Vec<_>>(),
            [0, 1, 2]
        );
        for _ in 0..3 {
            sections(&mut game, house).request(1);
            assert_eq!(sorted(game.step().log()), ["+door", "+window"]);
            assert_eq!(game.parent("door"), game.named("frame"));
            assert!(sections(&mut game, house).is_loaded(1));
            sections(&mut game, house).release(1);
            sections(&mut game, house).release(0);
            let expected = ["-door (scene unload)", "-window (scene unload)"];
            assert_eq!(sorted(game.step().log()), expected);
            assert_eq!(game.state(house), SubSceneState::Loaded);
        }
    }
}

#[test]
fn an_entity_goes_with_the_section_that_it_moved_to() {
    let mut game = game();
    let house = game.subscene("house", house());
    game.load(house).unwrap();
    let (window, _) = (game.named("window"), game.log());
    game.world_mut()
        .entity_mut(window)
        .insert(InSubScene::new(house).in_section(2));
    sections(&mut game, house).release(1);
    assert_eq!(game.step().log(), ["-door (scene unload)"]);
    sections(&mut game, house).release(2);
    assert_eq!(
        sorted(game.step().log()),
        ["-attic (scene unload)", "-window (scene unload)"]
    );
}

#[test]
fn a_section_that_cannot_be_read_again_fails_once_and_keeps_the_rest() {
    let mut game = game();
    let house = game.subscene("house", house());
    game.load(house).unwrap();
    sections(&mut game, house).release(2);
    game.step().fail_load(house, "disk removed").log();
    sections(&mut game, house).request(2);
    assert_eq!(game.step_frames(5).only_error().cause, "disk removed");
    assert_eq!(
        (game.log(), game.state(house)),
        (vec![], SubSceneState::Loaded)
    );
    sections(&mut game, house).request(2);
    assert_eq!(game.step().log(), ["+attic"]);
}

#[test]
fn a_reference_into_another_section_fails_a_load_from_code() {
    let mut game = game();
    let source = SceneSource::code(|scene| {
        let door = scene.section(1).spawn(member("door"));
        scene
            .section(2)
            .spawn_with(move |ids| Target(ids.get(door)));
        Ok(())
    });
    let house = game.subscene("house", source);
    let error = game.load(house).unwrap_err();
    assert_eq!(
        (error.kind, game.find("door")),
        (LoadErrorKind::BadReference, None)
    );
    assert!(
        error.cause.contains("section 2 names one of section 1"),
        "{error}"
    );
}

#[test]
fn a_section_that_is_released_while_the_source_is_read_again_can_come_back() {
    let mut game = game();
    let house = game.subscene("house", house());
    game.load(house).unwrap();
    sections(&mut game, house).release(1);
    sections(game.step().hold_load(house), house).request(1);
    sections(game.step(), house).release(2);
    game.step().release_load(house).step().log();
    sections(&mut game, house).request(2);
    assert_eq!(game.step().log(), ["+attic"]);
}

#[test]
fn a_section_comes_back_from_the_source_that_the_rest_came_from() {
    let mut game = game();
    let house = game.subscene("house", house());
    game.load(house).unwrap();
    sections(&mut game, house).release(2);
    game.step()
        .world_mut()
        .entity_mut(house)
        .insert(SubScene::new(of(&["tent"])));
    sections(&mut game, house).request(2);
    assert_eq!(game.step().log().last().unwrap(), "+attic");
}

#[test]
fn a_prefab_instance_can_be_named_and_counts_whole_against_the_budget() {
    let mut game = game();
    let tower = Prefab::new(Name::new("tower")).with_child(Prefab::new(Name::new("bell")));
    let source = SceneSource::code(move |scene| {
        let hill = scene.spawn(member("hill"));
        let tower = scene.instantiate(&tower, ());
        scene.insert_with(tower, move |ids| ChildOf(ids.get(hill)));
        scene
            .section(1)
            .spawn_with(move |ids| (member("flag"), ChildOf(ids.get(tower))));
        Ok(())
    });
    game.world_mut()
        .resource_mut::<SubSceneSettings>()
        .entities_per_frame = 3;
    game.subscene("keep", SubScene::new(source).load_at_start());
    assert_eq!(sorted(game.step().log()), ["+bell", "+hill", "+tower"]);
    assert_eq!(game.step().parent("flag"), game.named("tower"));
    assert_eq!(game.parent("tower"), game.named("hill"));
}

#[test]
fn a_section_enters_without_a_parent_that_died_before_a_save() {
    for source in [house(), house_text()] {
        let mut game = game();
        game.add_scene_source("house", source);
        let scene = SubScene::new(SceneSource::named("house")).sections_on_request();
        let house = game.subscene("house", scene);
        game.load(house).unwrap();
        let frame = game.named("frame");
        game.world_mut().entity_mut(frame).destroy();
        let save = game.step().world().save_subscene(house).unwrap();
        game.world_mut().restore_subscene(house, save);
        sections(game.step(), house).request(1);
        let door = game.step().named("door");
        assert_eq!(game.world().get::<ChildOf>(door), None);
    }
}
