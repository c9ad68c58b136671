//! The memory in saved games.

use bevy_app::App;
use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_lifespan::{SaveData, prelude::*};
use bevy_reflect::Reflect;

use super::support::*;
use crate::{saves::support::*, support::*};

fn with_camp(app: &mut App) {
    app.add_scene_source("camp", camp());
}

#[test]
fn a_save_holds_the_memory_whether_the_subscene_is_loaded_or_not() {
    for switches in 0..3 {
        let mut game = game_with(with_camp);
        let camp = game.visit("camp", SceneSource::named("camp"));
        play(&mut game, camp);
        let left = game.picture();
        for switch in 0..switches {
            game.switch(camp, switch == 1);
            game.step();
        }
        for mut later in restored(&game, with_camp) {
            assert_eq!(later.population(), game.population());
            let camp = later.named("camp");
            assert_eq!(later.leave_and_come_back(camp), ["ready camp"]);
            assert_eq!(later.picture(), left);
        }
    }
}

#[test]
fn a_save_from_the_clean_up_of_the_unload_holds_each_entity_once() {
    #[derive(Resource, Default)]
    struct Saves(Vec<SaveData>);
    let keep = |world: &mut DeferredWorld| {
        let save = world.save_with(SaveRequest::game()).unwrap();
        world.resource_mut::<Saves>().0.push(save);
    };
    let mut game = game_with(with_camp);
    let camp = game.visit("camp", SceneSource::named("camp"));
    play(&mut game, camp);
    let left = game.picture();
    game.init_resource::<Saves>()
        .add_systems(DestroySystemGroup, move |world: &mut World| {
            keep(&mut world.into())
        })
        .add_observer(move |_: On<Add<Name>>, mut world: DeferredWorld| keep(&mut world));
    game.leave_and_come_back(camp);
    let saves = game.world_mut().remove_resource::<Saves>().unwrap().0;
    assert!(saves.len() > 5);
    for save in saves {
        let mut later = restore(game_with(with_camp), save);
        let camp = later.step().named("camp");
        later.leave_and_come_back(camp);
        assert_eq!(later.picture(), left);
        let mut members = later.world_mut().query::<&InSubScene>();
        assert_eq!(members.iter(later.world()).count(), 4);
    }
}

#[test]
fn a_restore_replaces_the_memory_but_not_that_of_what_is_not_saved() {
    let mut game = game_with(with_camp);
    let camp = game.visit("camp", SceneSource::named("camp"));
    let menu = game.visit("menu", of(&["button", "banner"]));
    game.edit("menu").insert(NotSaved);
    game.leave(camp);
    let before = save(&game, SaveFormat::Text);
    game.come_back(camp);
    play(&mut game, camp);
    game.kill("banner");
    game.leave(menu);

    let mut game = restore(game, before);
    let camp = game.named("camp");
    assert_eq!(game.come_back(camp), ["ready camp"]);
    assert_eq!((game.health("chest"), game.find("coin")), (Some(10), None));
    assert_eq!(game.come_back(menu), ["ready menu"]);
    assert!(game.find("banner").is_none() && game.find("button").is_some());
}

#[test]
fn a_save_holds_no_memory_of_a_subscene_that_is_not_saved() {
    let mut game = game_with(with_camp);
    game.visit("camp", SceneSource::named("camp"));
    game.edit("camp").insert(NotSaved);
    for mut later in restored(&game, with_camp) {
        later.visit("camp", SceneSource::named("camp"));
        assert_eq!(later.health("chief"), Some(10));
    }
}

#[test]
fn a_saved_subscene_takes_its_memory_along_and_a_copy_has_its_own() {
    for is_loaded in [false, true] {
        let mut game = game_with(with_camp);
        let camp = game.visit("camp", SceneSource::named("camp"));
        play(&mut game, camp);
        let mut left = game.picture();
        left.retain(|line| !line.starts_with("camp"));
        if !is_loaded {
            game.leave(camp);
        }
        let saved = game.world().save_subscene(camp).unwrap();
        game.leave(camp);
        let copy = game.world_mut().spawn(Name::new("camp")).id();
        game.world_mut().restore_subscene(copy, saved);
        game.step();
        for subscene in [copy, camp] {
            assert_eq!(game.leave_and_come_back(subscene), ["ready camp"]);
            let mut found = game.picture();
            found.retain(|line| !line.starts_with("camp"));
            assert_eq!(found, left);
            game.kill("chief");
            game.leave(subscene);
        }
    }
}

#[test]
fn stored_forms_are_remembered_with_their_entities() {
    #[derive(Component, Debug, PartialEq)]
    struct Grudge(u32, #[entities] Entity);
    let set_up = |app: &mut App| {
        with_camp(app);
        app.save_as::<Grudge, (u32, Entity)>(|it| (it.0, it.1), |it| Grudge(it.0, it.1));
    };
    let mut game = game_with(set_up);
    let camp = game.visit("camp", SceneSource::named("camp"));
    let chief = game.named("chief");
    game.edit("guard").insert(Grudge(7, chief));
    game.leave_and_come_back(camp);
    game.leave(camp);
    for mut later in restored(&game, set_up) {
        let camp = later.named("camp");
        later.come_back(camp);
        let chief = later.named("chief");
        assert_eq!(on(&mut later, "guard"), Some(&Grudge(7, chief)));
    }
}

#[test]
fn remembered_values_are_migrated_and_renamed_types_still_match() {
    components! { struct Mana(u32); struct Magic { now: u32, most: u32 } }
    #[derive(Reflect)]
    struct OldMana(u32);
    let mut game = game_with(|app| {
        let tower = SceneSource::code(|scene| {
            scene.spawn((health(1), Mana(5)));
            scene.spawn((health(2), Mana(5)));
            Ok(())
        });
        app.register_type::<Mana>().add_scene_source("tower", tower);
    });
    let tower = game.visit("tower", SceneSource::named("tower"));
    let world = game.world_mut();
    let wizards: Vec<_> = world
        .query_filtered::<Entity, With<Mana>>()
        .iter(world)
        .collect();
    world.entity_mut(wizards[0]).insert(Mana(2));
    world.entity_mut(wizards[1]).remove::<Mana>();
    game.leave(tower);
    let later = |app: &mut App| {
        let tower = SceneSource::code(|scene| {
            scene.spawn((health(1), Magic { now: 5, most: 5 }));
            scene.spawn((health(2), Magic { now: 5, most: 5 }));
            Ok(())
        });
        app.register_type::<Magic>()
            .add_scene_source("tower", tower)
            .save_version(1)
            .rename_type::<Magic>("game::Mana")
            .migrate(1, |old: OldMana| {
                Ok(Magic {
                    now: old.0,
                    most: 9,
                })
            });
    };
    for mut later in restored(&game, later) {
        let tower = later.named("tower");
        later.come_back(tower);
        let world = later.world_mut();
        let all: Vec<_> = world.query::<(&Health, &Magic)>().iter(world).collect();
        assert_eq!(all, [(&health(1), &Magic { now: 2, most: 9 })]);
    }
}

#[test]
fn a_save_is_of_format_1_only_if_that_has_all_its_fields() {
    let scene = || SubScene::new(SceneSource::named("camp"));
    let placed = scene().at(bevy_transform::prelude::Transform::IDENTITY);
    for (scene, version) in [(scene(), 1), (scene().remember(), 2), (placed, 2)] {
        let mut game = game_with(with_camp);
        game.subscene("camp", scene);
        let text = game.world().save_game().unwrap().text().to_owned();
        assert!(text.contains(&format!(" version: {version},")), "{text}");
        assert_eq!(
            text.contains("remember") || text.contains(" at:"),
            version == 2
        );
    }
}

#[test]
fn the_members_of_a_subscene_that_is_despawned_while_a_save_enters_are_not_remembered_as_dead() {
    for is_level in [false, true] {
        let enter = |game: &mut bevy_lifespan::Harness| {
            let camp = SubScene::new(SceneSource::named("camp")).remember();
            match is_level {
                true => game.world_mut().swap_level(camp),
                false => _ = game.world_mut().spawn(camp.load_at_start()),
            }
            game.step_frames(2);
        };
        let mut game = game_with(with_camp);
        enter(&mut game);
        let camp = game.edit("chief").get::<InSubScene>().unwrap().subscene;
        play(&mut game, camp);

        let mut later = game_with(with_camp);
        // Only for one without a parent, since Bevy reports an error if that goes.
        type Loose<'w, 's> = Query<'w, 's, &'static InSubScene, Without<ChildOf>>;
        let despawn = |add: On<Add<Target>>, loose: Loose, mut commands: Commands| {
            if let Ok(of) = loose.get(add.entity) {
                commands.entity(of.subscene).try_despawn();
            }
        };
        let observer = later.world_mut().add_observer(despawn).id();
        let mut later = restore(later, save(&game, SaveFormat::Compact));
        assert_eq!(later.step().find("chief"), None);
        later.world_mut().despawn(observer);

        enter(&mut later);
        assert_eq!(later.find("chest"), None);
        // A level takes its members along before they can be captured.
        assert_eq!(later.health("chief"), Some(if is_level { 10 } else { 3 }));
    }
}
