//! Memories that outlast their subscene's entity.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use bevy_transform::prelude::*;

use super::support::*;
use crate::support::*;

fn two_levels() -> Harness {
    let mut game = game();
    game.add_scene_source("camp", camp())
        .add_scene_source("town", of(&["mayor"]));
    game
}

fn go_to(game: &mut Harness, name: &str) -> Entity {
    game.world_mut()
        .swap_level(SubScene::new(SceneSource::named(name)).remember());
    game.step().world().resource::<Levels>().active().unwrap()
}

#[test]
fn a_level_remembers_however_it_ends() {
    let endings: [fn(&mut Harness, Entity); 4] = [
        |game, _| _ = go_to(game, "town"),
        |_, _| {},
        |game, level| _ = game.world_mut().despawn(level),
        |game, level| {
            let mut level = game.world_mut().entity_mut(level);
            level.insert(DestroyEntity::default());
            level.get_mut::<DestroyEntity>().unwrap().enable();
        },
    ];
    for end in endings {
        let mut game = two_levels();
        let level = go_to(&mut game, "camp");
        play(&mut game, level);
        game.world_mut().spawn((member("arrow"), InLevel));
        game.world_mut().spawn((member("flag"), ChildOf(level)));
        let left = game.step().picture();
        end(&mut game, level);
        game.step().log();
        go_to(&mut game, "camp");
        assert!(game.log().iter().all(|line| !line.starts_with('+')));
        let without_root = |mut lines: Vec<String>| {
            lines.retain(|line| !line.starts_with("scene root"));
            lines
        };
        assert_eq!(without_root(game.picture()), without_root(left));
    }
}

#[test]
fn a_kill_in_the_frame_of_a_swap_takes_what_the_dead_one_owns() {
    let mut game = two_levels();
    go_to(&mut game, "camp");
    let chief = game.named("chief");
    game.world_mut()
        .spawn((member("hat"), InLevel, ChildOf(chief)));
    game.step().kill("chief");
    go_to(&mut game, "town");
    go_to(&mut game, "camp");
    assert_eq!((game.find("chief"), game.find("sword")), (None, None));
    assert!(game.find("hat").is_none() && game.find("guard").is_some());
}

#[test]
fn a_level_that_is_coming_can_be_forgotten() {
    let mut game = two_levels();
    go_to(&mut game, "camp");
    game.kill("chest");
    game.step();
    game.world_mut()
        .swap_level(SubScene::new(SceneSource::named("camp")).remember());
    let incoming = game.world().resource::<Levels>().incoming().unwrap();
    game.world_mut().forget_subscene(incoming);
    assert!(game.step().find("chest").is_some());
}

#[test]
fn each_placement_of_a_source_has_a_memory_of_its_own() {
    let mut game = game();
    let hut = SceneSource::code(|scene| {
        scene.spawn((health(10), Transform::from_xyz(1.0, 0.0, 0.0)));
        Ok(())
    });
    game.add_scene_source("hut", hut);
    let visit = |game: &mut Harness, hurt: Option<f32>| {
        let huts = [10.0, 20.0].map(|x| {
            let hut = SubScene::new(SceneSource::named("hut")).at(Transform::from_xyz(x, 0.0, 0.0));
            game.world_mut().spawn(hut.remember().load_at_start()).id()
        });
        let world = game.step().world_mut();
        let mut seen = Vec::new();
        for (mut health, mut place) in world
            .query::<(&mut Health, &mut Transform)>()
            .iter_mut(world)
        {
            if Some(place.translation.x) == hurt {
                (health.now, place.translation.x) = (1, 25.0);
            }
            seen.push((place.translation.x as u32, health.now));
        }
        huts.into_iter().for_each(|hut| _ = world.despawn(hut));
        game.step();
        seen.sort();
        seen
    };
    visit(&mut game, Some(21.0));
    assert_eq!(visit(&mut game, None), [(11, 10), (25, 1)]);
}

#[test]
fn a_subscene_that_is_despawned_while_it_enters_remembers_what_it_did_before() {
    let spawn_camp: fn(&mut Harness) = |game| {
        let camp = SubScene::new(SceneSource::named("camp")).remember();
        game.world_mut().spawn(camp.load_at_start());
        game.step();
    };
    let swap_to_camp: fn(&mut Harness) = |game| {
        let camp = SubScene::new(SceneSource::named("camp")).remember();
        game.world_mut().swap_level(camp);
        game.step();
    };
    let camp_of = |game: &mut Harness| game.edit("chief").get::<InSubScene>().unwrap().subscene;
    for enter in [spawn_camp, swap_to_camp] {
        for last in ["chief", "guard", "coin"] {
            let mut game = two_levels();
            enter(&mut game);
            let camp = camp_of(&mut game);
            play(&mut game, camp);
            let left = game.picture();
            game.world_mut().despawn(camp);
            game.step();

            let despawn = move |add: On<Add<Name>>,
                                members: Query<(&Name, &InSubScene)>,
                                mut commands: Commands| {
                if let Ok((name, of)) = members.get(add.entity)
                    && name.as_str() == last
                {
                    commands.entity(of.subscene).despawn();
                }
            };
            let observer = game.world_mut().add_observer(despawn).id();
            enter(&mut game);
            assert_eq!(game.step().find("chief"), None);
            game.world_mut().despawn(observer);

            enter(&mut game);
            assert_eq!(game.picture(), left, "{last}");
        }
    }
}

#[test]
fn subscenes_inside_one_that_remembers_keep_their_memory_and_their_switch() {
    let mut game = two_levels();
    let source = SceneSource::code(|scene| {
        scene.spawn((Name::new("camp"), SubScene::new(camp()).remember()));
        let town = SubScene::new(SceneSource::named("town")).load_at_start();
        scene.spawn((Name::new("town"), town));
        Ok(())
    });
    let land = game.visit("land", source);
    let (camp, town) = (game.named("camp"), game.named("town"));
    game.come_back(camp);
    play(&mut game, camp);
    game.leave(town);
    let left = game.picture();
    game.leave_and_come_back(land);
    assert_eq!(game.step().picture(), left);

    game.leave(land);
    game.world_mut().forget_subscene(land);
    game.come_back(land);
    let camp = game.named("camp");
    game.come_back(camp);
    assert_eq!(game.health("chief"), Some(10));
}

#[test]
fn the_memory_of_a_subscene_that_none_can_replace_goes_with_it() {
    let mut game = game();
    let camp = game.visit("camp", camp());
    play(&mut game, camp);
    game.world_mut().despawn(camp);
    assert_eq!(game.step().memory(), 0);
}
