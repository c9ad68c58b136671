//! References from one subscene into another.

use bevy_ecs::{prelude::*, system::RunSystemOnce};
use bevy_lifespan::{Harness, prelude::*};

use super::support::*;
use crate::{saves::support::*, support::*};

components! { struct Lever(StableRef); }

fn door_of(game: &mut Harness) -> Option<Entity> {
    let door = game.edit("lever").get::<Lever>().unwrap().0.clone();
    let found = door.resolve(game.world());
    let in_system = move |refs: StableRefs| refs.get(&door);
    assert_eq!(game.world_mut().run_system_once(in_system).unwrap(), found);
    found
}

fn explained(game: &mut Harness, name: &str) -> String {
    let entity = game.named(name);
    game.world_mut().explain(entity).to_string()
}

#[test]
fn a_file_names_a_member_of_another_file() {
    let mut game = game();
    game.register_type::<Lever>();
    let lever = r#""bevy_ecs::name::Name": "lever", "game::Lever": (Named("north"))"#;
    let door = r#""bevy_ecs::name::Name": "door", "bevy_lifespan::StableName": ("north")"#;
    game.add_plugins(TracePlugin::default());
    game.visit("hall", SceneSource::text(scene_text(&[lever])));
    let is_noted = |line: &str| line.contains("lever") && line.contains(r#"`Named("north")`"#);
    assert!(game.trace().events().any(|it| is_noted(&it.to_string())));
    assert_eq!(door_of(&mut game), None);
    let told = explained(&mut game, "lever");
    assert!(
        told.contains(r#"`Named("north")` in its `Lever` does not resolve"#),
        "{told}"
    );

    let gate = game.subscene("gate", SceneSource::text(scene_text(&[door])));
    game.come_back(gate);
    assert_eq!(door_of(&mut game), game.find("door"));
    assert!(!explained(&mut game, "lever").contains("resolve"));

    let twin = game.world_mut().spawn(StableName::new("north")).id();
    assert_eq!(door_of(&mut game), None);
    assert!(
        game.world_mut()
            .checkup()
            .to_string()
            .contains("More than one entity")
    );
    game.world_mut().despawn(twin);
    assert_eq!(door_of(&mut game), game.find("door"));
}

#[test]
fn a_reference_lasts_through_unloads_moves_and_saves() {
    let set_up = |app: &mut bevy_app::App| {
        app.register_type::<Lever>()
            .add_scene_source("camp", camp())
            .add_scene_source("hall", of(&["lever"]));
    };
    for (name, moves) in [("chief", false), ("coin", false), ("guard", true)] {
        let mut game = game_with(set_up);
        let camp = game.visit("camp", SceneSource::named("camp"));
        let hall = game.visit("hall", SceneSource::named("hall"));
        play(&mut game, camp);
        let target = game.named(name);
        let of = move |refs: StableRefs| refs.of(target);
        let reference = game.world_mut().run_system_once(of).unwrap();
        assert_eq!(reference, StableRef::of(game.world(), target));
        game.edit("lever").insert(Lever(reference.unwrap()));
        if moves {
            game.edit(name).insert(InSubScene::new(hall));
        }
        game.leave(camp);
        assert_eq!(door_of(&mut game), moves.then_some(target));
        assert_eq!(
            explained(&mut game, "lever").contains("is unloaded"),
            !moves
        );
        game.leave(hall);

        for mut later in restored(&game, set_up) {
            for subscene in ["hall", "camp"] {
                let subscene = later.named(subscene);
                later.come_back(subscene);
            }
            assert_eq!(door_of(&mut later), Some(later.named(name)));
            later.edit(name).insert(Linger::secs(60.0));
            later.kill(name);
            assert_eq!(door_of(later.step()), None);
            assert!(explained(&mut later, "lever").contains("has died"));
        }
    }
}

#[test]
fn a_clone_is_another_member() {
    let mut game = game();
    let camp = game.visit("camp", camp());
    let chest = game.named("chest");
    let reference = StableRef::of(game.world(), chest).unwrap();
    let clone = game.edit("chest").clone_and_spawn();
    game.world_mut()
        .entity_mut(clone)
        .insert(Name::new("clone"));
    assert_ne!(StableRef::of(game.world(), clone).unwrap(), reference);
    game.leave_and_come_back(camp);
    assert_eq!(reference.resolve(game.world()), game.find("chest"));
    assert!(game.find("clone").is_some());
}

#[test]
fn what_is_not_remembered_and_has_no_name_gives_no_reference() {
    let mut game = game();
    let camp = game.subscene("camp", SubScene::new(camp()));
    game.come_back(camp);
    let chief = game.named("chief");
    assert_eq!(StableRef::of(game.world(), chief), None);
}

#[test]
fn a_remembered_entity_field_finds_what_lives_outside() {
    let mut game = game();
    let camp = game.visit("camp", camp());
    let woods = game.visit("woods", of(&["tree"]));
    let hero = game.world_mut().spawn(member("hero")).id();
    game.edit("chest").insert(Target(hero));
    let chief = game.edit("chief").insert(InSubScene::new(woods)).id();
    game.edit("sword").insert(InSubScene::new(woods));
    game.leave_and_come_back(camp);
    assert_eq!(game.edit("chest").get(), Some(&Target(hero)));
    assert_eq!(game.edit("guard").get(), Some(&Target(chief)));
}

#[test]
fn a_member_that_a_forgotten_home_makes_again_takes_over_its_references() {
    let mut game = game();
    let camp = game.visit("camp", camp());
    let woods = game.visit("woods", of(&["tree"]));
    let chest = game
        .edit("chest")
        .insert((Name::new("stolen"), InSubScene::new(woods)))
        .id();
    let reference = StableRef::of(game.world(), chest).unwrap();
    game.leave(woods);
    game.world_mut().forget_subscene(camp);
    game.leave_and_come_back(camp);
    game.come_back(woods);
    assert_eq!(reference.resolve(game.world()), Some(game.named("chest")));
    assert!(game.find("stolen").is_some());
}

#[test]
fn what_joins_after_a_restore_gets_no_id_that_the_save_has_used() {
    let set_up = |app: &mut bevy_app::App| _ = app.add_scene_source("camp", camp());
    let mut game = game_with(set_up);
    let camp = game.visit("camp", SceneSource::named("camp"));
    let coin = game
        .world_mut()
        .spawn((member("coin"), InSubScene::new(camp)))
        .id();
    let reference = StableRef::of(game.world(), coin).unwrap();
    for mut later in restored(game.step(), set_up) {
        let camp = later.named("camp");
        later
            .world_mut()
            .spawn((member("bone"), InSubScene::new(camp)));
        assert_eq!(reference.resolve(later.world()), later.find("coin"));
    }
}
