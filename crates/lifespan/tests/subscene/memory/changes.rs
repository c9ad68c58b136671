//! What is remembered, and how it comes back.

use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_lifespan::prelude::*;
use bevy_transform::prelude::*;

use super::support::*;
use crate::support::*;

#[test]
fn changes_kills_and_joiners_come_back_and_are_not_initialized_again() {
    let mut game = game();
    let camp = game.visit("camp", camp());
    play(&mut game, camp);
    let left = game.picture();
    for _ in 0..3 {
        game.leave(camp);
        assert_eq!(game.find("coin"), None);
        assert_eq!(game.come_back(camp), ["ready camp"]);
        assert_eq!(game.picture(), left);
    }
    assert_eq!(game.find("chest"), None);
    assert_eq!(
        (game.health("chief"), game.health("guard")),
        (Some(3), None)
    );
}

#[test]
fn a_subscene_that_does_not_ask_for_it_remembers_nothing() {
    let mut game = game();
    let camp = game.subscene("camp", SubScene::new(camp()));
    let first = game.come_back(camp);
    play(&mut game, camp);
    assert_eq!(game.leave_and_come_back(camp), first);
    assert_eq!((game.health("chief"), game.memory()), (Some(10), 0));
}

#[test]
fn hooks_see_the_remembered_values_and_never_the_dead() {
    #[derive(Resource, Default)]
    struct Seen(Vec<(String, u32)>);
    let mut game = game();
    let camp = game.visit("camp", camp());
    play(&mut game, camp);
    game.leave(camp);
    game.init_resource::<Seen>().add_observer(
        |added: On<Add<Health>>, all: Query<(&Name, &Health)>, mut seen: ResMut<Seen>| {
            let (name, health) = all.get(added.entity).unwrap();
            seen.0.push((name.to_string(), health.now));
        },
    );
    game.come_back(camp);
    assert_eq!(
        game.world().resource::<Seen>().0,
        [("chief".into(), 3), ("sword".into(), 1)]
    );
}

#[test]
fn members_that_come_back_enter() {
    #[derive(Resource, Default)]
    struct Count(usize);
    let mut game = game();
    game.init_resource::<Count>().add_systems(
        InitializeSystemGroup,
        |new: Entering<&Name>, mut count: ResMut<Count>| count.0 += new.iter().count(),
    );
    let camp = game.visit("camp", camp());
    play(&mut game, camp);
    game.leave(camp);
    game.insert_resource(Count(0));
    game.come_back(camp);
    assert_eq!(game.world().resource::<Count>().0, 5);
}

#[test]
fn what_is_not_reflected_or_never_saved_comes_from_the_source() {
    #[derive(Component, Debug, PartialEq)]
    struct Brain(u32);
    let mut game = game();
    game.never_save::<Health>();
    let source = SceneSource::code(|scene| {
        scene.spawn((member("bat"), Brain(1), health(10), Fuse(50.0)));
        Ok(())
    });
    let cave = game.visit("cave", source);
    game.edit("bat").insert((Brain(2), health(2), Fuse(20.0)));
    game.leave_and_come_back(cave);
    assert_eq!(game.edit("bat").get(), Some(&Brain(1)));
    assert_eq!(game.health("bat"), Some(10));
    assert!(game.edit("bat").get::<Fuse>().unwrap().0 <= 20.0);
}

#[test]
fn what_a_condition_has_begun_to_leave_out_is_made_again_as_after_a_restore() {
    #[derive(Component, Default)]
    #[require(Fuse(70.0))]
    struct Bomb;
    let mut game = game();
    game.never_save_if::<Fuse>(|world, it| world.get::<Health>(it).is_some_and(|it| it.now < 5));
    let source = SceneSource::code(|scene| {
        scene.spawn((member("bat"), Bomb, health(10), Fuse(50.0)));
        scene.spawn((member("rat"), Bomb, health(1), Fuse(50.0)));
        Ok(())
    });
    let cave = game.visit("cave", source);
    game.edit("bat").insert(health(2));
    for _ in 0..3 {
        game.leave_and_come_back(cave);
        let fuses = ["bat", "rat"].map(|name| game.edit(name).get::<Fuse>().unwrap().0.round());
        assert_eq!(fuses, [70.0, 50.0]);
    }
}

#[test]
fn a_kill_in_the_frame_of_the_unload_is_one_kill_and_its_loot_is_kept() {
    let mut game = game();
    game.add_systems(
        DestroySystemGroup,
        |dying: Destroying<&InSubScene, With<Health>>, mut commands: DestroyCommands| {
            for (&of, _) in dying
                .with_deaths()
                .filter(|(_, death)| death.reason.is_kill())
            {
                commands.queue(move |world: &mut World| {
                    let loot = world.spawn((member("loot"), of)).id();
                    world.query::<&mut Target>().single_mut(world).unwrap().0 = loot;
                });
            }
        },
    );
    let camp = game.visit("camp", camp());
    game.kill("chief");
    game.leave(camp);
    let mut log = game.log();
    log.retain(|line| line.contains("chief") || line.contains("sword"));
    assert_eq!(log, ["-chief (request)", "-sword (request)"]);
    assert_eq!(game.come_back(camp), ["ready camp"]);
    assert_eq!((game.find("chief"), game.find("sword")), (None, None));
    let loot = game.named("loot");
    assert_eq!(game.edit("guard").get(), Some(&Target(loot)));
}

#[test]
fn what_the_clean_up_of_the_unload_does_is_not_remembered() {
    let mut game = game();
    game.add_systems(
        DestroySystemGroup,
        |mut dying: Destroying<(&mut Health, &InSubScene)>, mut commands: DestroyCommands| {
            for (mut health, &of) in dying.iter_mut() {
                health.now = 0;
                commands.spawn((member("debris"), of));
            }
        },
    );
    game.add_scene_source("camp", camp());
    let level = || SubScene::new(SceneSource::named("camp")).remember();
    for _ in 0..3 {
        game.world_mut().swap_level(level());
        assert_eq!(game.step().health("chief"), Some(10));
        assert_eq!(game.find("debris"), None);
    }
}

#[test]
fn a_joiner_that_is_marked_as_unloaded_comes_back_unmarked() {
    let mut game = game();
    let camp = game.visit("camp", camp());
    play(&mut game, camp);
    game.edit("coin")
        .confirm_removal_for(DestroyReason::SceneUnload);
    assert_eq!(game.leave_and_come_back(camp), ["ready camp"]);
    let unmarked = DestroyEntity::default();
    assert_eq!(game.step().edit("coin").get(), Some(&unmarked));
}

#[test]
fn a_direct_despawn_and_remains_stay_dead() {
    let mut game = game();
    let camp = game.visit("camp", camp());
    game.edit("chest").despawn();
    game.edit("guard").insert(Linger::secs(60.0));
    game.kill("guard");
    assert!(game.step().edit("guard").contains::<Remains>());
    game.leave(camp);
    assert_eq!(game.find("guard"), None);
    game.come_back(camp);
    assert_eq!((game.find("chest"), game.find("guard")), (None, None));
}

#[test]
fn a_section_whose_members_are_all_dead_stays_empty() {
    let mut game = game();
    let source = SceneSource::code(|scene| {
        scene.spawn(member("walls"));
        scene.section(1).spawn(member("rat"));
        scene.section(2).spawn((member("cat"), health(9)));
        Ok(())
    });
    let house = game.visit("house", source);
    game.kill("rat");
    game.step().edit("cat").insert(health(1));
    for is_wanted in [false, true] {
        let mut house = game.world_mut().entity_mut(house);
        let mut sections = house.get_mut::<SubSceneSections>().unwrap();
        for section in [1, 2] {
            match is_wanted {
                true => sections.request(section),
                false => sections.release(section),
            }
        }
        assert_eq!(game.step().find("cat").is_some(), is_wanted);
    }
    assert_eq!((game.find("rat"), game.health("cat")), (None, Some(1)));
}

#[test]
fn a_member_that_moves_to_another_subscene_exists_once() {
    let mut game = game();
    let camp = game.visit("camp", camp());
    let woods = game.visit("woods", of(&["tree"]));
    game.edit("chest")
        .insert((InSubScene::new(woods), health(4)));
    game.edit("sword").insert(Persistent);
    game.leave(woods);
    game.leave_and_come_back(camp);
    assert_eq!(game.find("chest"), None);
    assert!(game.edit("sword").contains::<Persistent>());
    game.come_back(woods);
    assert_eq!(game.health("chest"), Some(4));
}

#[test]
fn what_joins_an_unloaded_subscene_is_there_when_it_loads() {
    let mut game = game();
    let camp = game.subscene("camp", SubScene::new(camp()).remember());
    game.world_mut()
        .spawn((member("letter"), InSubScene::new(camp).in_section(7)));
    assert_eq!(game.step().find("letter"), None);
    assert!(!game.come_back(camp).contains(&"+letter".into()));
    assert_eq!(game.edit("letter").get(), Some(&InSubScene::new(camp)));
}

#[test]
fn what_bevy_spawns_for_a_member_is_remembered_too() {
    let mut game = game();
    let source = SceneSource::code(|scene| {
        let part = |name| (member(name), health(10));
        let arm = (part("arm"), children![part("hand")]);
        scene.spawn((member("robot"), children![part("head"), arm, part("leg")]));
        scene.spawn((member("cart"), children![part("wheel"), part("axle")]));
        Ok(())
    });
    let yard = game.visit("yard", source);
    game.kill("head");
    let hand = game.edit("hand").insert(health(2)).id();
    game.edit("robot").insert(Target(hand));
    game.edit("wheel").remove::<ChildOf>();
    game.kill("cart");
    let left = game.step().picture();
    for _ in 0..2 {
        assert_eq!(game.leave_and_come_back(yard), ["ready yard"]);
        assert_eq!(game.picture(), left);
    }
}

#[test]
fn a_member_that_was_hidden_before_its_birth_is_born_later() {
    let mut game = game();
    let source = SceneSource::code(|scene| {
        scene.spawn((member("ambush"), Disabled));
        Ok(())
    });
    let road = game.visit("road", source);
    game.leave_and_come_back(road);
    game.edit("ambush").remove::<Disabled>();
    assert_eq!(game.step().log(), ["+ambush"]);
    assert_eq!(game.leave_and_come_back(road), ["ready road"]);
    assert!(!game.edit("ambush").contains::<Disabled>());
}

#[test]
fn what_is_not_saved_enters_as_new_each_time() {
    let mut game = game();
    let source = SceneSource::code(|scene| {
        scene.spawn((member("butterfly"), NotSaved));
        Ok(())
    });
    let meadow = game.visit("meadow", source);
    game.kill("butterfly");
    game.world_mut()
        .spawn((member("spark"), NotSaved, InSubScene::new(meadow)));
    assert_eq!(
        game.step().leave_and_come_back(meadow),
        ["+butterfly", "ready meadow"]
    );
    assert_eq!(game.find("spark"), None);
}

#[test]
fn joiners_count_toward_the_budget_of_a_frame() {
    let mut game = game();
    let (first, second) = (game.visit("a", of(&["x"])), game.visit("b", of(&["y"])));
    for _ in 0..9 {
        game.world_mut()
            .spawn((Lifecycle::default(), InSubScene::new(first)));
    }
    game.leave(first);
    game.leave(second);
    game.world_mut()
        .resource_mut::<SubSceneSettings>()
        .entities_per_frame = 10;
    game.switch(first, true);
    game.switch(second, true);
    game.step();
    assert_ne!(game.find("x").is_some(), game.find("y").is_some());
    game.step();
    assert!(game.find("x").is_some() && game.find("y").is_some());
}

#[test]
fn an_untouched_subscene_keeps_a_few_bytes_a_member() {
    let mut game = game();
    game.add_plugins(TransformPlugin);
    let source = SceneSource::code(|scene| {
        for x in 0..100 {
            let place = Transform::from_xyz(x as f32, 1.0, 0.0);
            let tree = scene.spawn((Lifecycle::default(), health(10), place));
            scene.spawn_with(move |ids| (place, ChildOf(ids.get(tree))));
        }
        Ok(())
    });
    let woods = game.visit("woods", source);
    game.step().step().leave(woods);
    assert!(
        (200..=8 * 200).contains(&game.memory()),
        "{}",
        game.memory()
    );
}

#[test]
fn a_failed_load_loses_nothing() {
    #[derive(Resource)]
    struct IsBroken;
    let mut game = game();
    game.add_observer(|_: On<Add<Target>>, broken: Option<Res<IsBroken>>| {
        assert!(broken.is_none(), "broken");
    });
    let camp = game.visit("camp", camp());
    play(&mut game, camp);
    let left = game.picture();
    game.leave(camp);
    game.insert_resource(IsBroken);
    let population = game.population();
    game.switch(camp, true);
    game.step().only_error();
    assert_eq!(game.population(), population);
    game.world_mut().remove_resource::<IsBroken>();
    game.come_back(camp);
    assert_eq!(game.picture(), left);
}

#[test]
fn forgetting_makes_the_next_load_like_the_first() {
    for is_loaded in [false, true] {
        for forgets_all in [false, true] {
            let mut game = game();
            let camp = game.subscene("camp", SubScene::new(camp()).remember());
            let first = (game.come_back(camp), game.picture());
            play(&mut game, camp);
            game.leave(camp);
            if is_loaded {
                game.come_back(camp);
            }
            match forgets_all {
                true => game.world_mut().resource_mut::<SubSceneMemories>().clear(),
                false => game.world_mut().forget_subscene(camp),
            }
            assert_eq!((game.leave_and_come_back(camp), game.picture()), first);
            game.kill("chest");
            game.leave_and_come_back(camp);
            assert_eq!(game.find("chest"), None);
        }
    }
}

#[test]
fn a_required_component_that_was_removed_stays_away_and_a_moved_member_is_in_place_at_once() {
    #[derive(Component)]
    #[require(Health = health(10))]
    struct Troll;
    let mut game = game();
    let source = SceneSource::code(|scene| {
        scene.spawn((member("troll"), Troll, Transform::IDENTITY));
        Ok(())
    });
    let bridge = game.visit("bridge", source);
    let place = Transform::from_xyz(4.0, 0.0, 0.0);
    let global = GlobalTransform::from(place);
    game.edit("troll")
        .remove::<Health>()
        .insert((place, global));
    game.leave_and_come_back(bridge);
    assert_eq!(game.health("troll"), None);
    assert_eq!(game.edit("troll").get(), Some(&global));
}

#[test]
fn a_list_from_the_source_keeps_its_other_fields() {
    crate::saves::support::components! {
        #[relationship(relationship_target = Bag)]
        struct InBag(Entity);
        #[relationship_target(relationship = InBag)]
        struct Bag { #[relationship] items: Vec<Entity>, gold: u32 }
    }
    let mut game = game();
    game.register_type::<(Bag, InBag)>();
    let source = SceneSource::code(|scene| {
        let (items, gold) = (Vec::new(), 77);
        let bag = scene.spawn((member("bag"), Bag { items, gold }));
        scene.spawn_with(move |ids| (member("apple"), InBag(ids.get(bag))));
        Ok(())
    });
    let inn = game.visit("inn", source);
    for _ in 0..2 {
        let (items, gold) = (vec![game.named("apple")], 77);
        assert_eq!(game.edit("bag").get(), Some(&Bag { items, gold }));
        game.leave_and_come_back(inn);
    }
}

#[test]
fn a_subscene_that_begins_to_remember_while_it_is_loaded_does_so_from_its_next_load() {
    let mut game = game();
    let scene = SubScene::new(camp());
    let camp = game.subscene("camp", scene.clone());
    let first = game.come_back(camp);
    game.edit("camp").insert(scene.remember());
    game.edit("chief").insert(health(3));
    assert_eq!(game.leave_and_come_back(camp).len(), first.len());
    assert_eq!(game.health("chief"), Some(10));
    game.edit("chief").insert(health(4));
    game.leave_and_come_back(camp);
    assert_eq!(game.health("chief"), Some(4));
}
