//! Hooks and observers see an entity once, with all its values, its flags and its parent.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};

use crate::support::*;

#[derive(Resource, Default)]
struct Seen(Vec<String>);

/// Notes each insert of `Health`, with what the entity has at that moment.
fn watching_game() -> Harness {
    let mut game = game();
    game.init_resource::<Seen>().add_observer(
        |new: On<Insert<Health>>, mut world: bevy_ecs::world::DeferredWorld| {
            let entity = world.entity(new.entity);
            let name = |entity| match world.get::<Name>(entity) {
                Some(name) => name.as_str(),
                None if world.get::<SubScene>(entity).is_some() => "level",
                None => "an empty entity",
            };
            let spawned = entity.get().map(InitializeEntity::is_enabled);
            let loaded = entity.get().map(InitializeSubSceneEntity::is_enabled);
            assert_eq!((spawned, loaded), (Some(false), Some(true)));
            assert!(entity.contains::<InSubScene>());
            let line = format!(
                "{} {} under {}{}",
                name(new.entity),
                entity.get::<Health>().unwrap().now,
                entity.get::<ChildOf>().map_or("nothing", |it| name(it.0)),
                if entity.contains::<Target>() {
                    ", aiming"
                } else {
                    ""
                },
            );
            world.resource_mut::<Seen>().0.push(line);
        },
    );
    game
}

fn health(now: u32) -> Health {
    Health { now, most: 99 }
}

fn seen_in_level(source: SceneSource) -> (Harness, Vec<String>) {
    let mut game = watching_game();
    game.world_mut().swap_level(source);
    assert_eq!(game.step().world().resource::<Errors>().0, []);
    let seen = game.world().resource::<Seen>().0.clone();
    (game, seen)
}

#[test]
fn an_entity_from_code_enters_after_its_parent_with_what_was_added_later() {
    let (_, seen) = seen_in_level(SceneSource::code(|scene| {
        let door = scene.spawn((member("door"), health(1)));
        let house = scene.spawn((member("house"), health(2)));
        scene.insert_with(door, move |ids| {
            (ChildOf(ids.get(house)), Target(ids.get(house)), health(3))
        });
        scene.spawn((member("hero"), health(4), Persistent));
        Ok(())
    }));
    let expected = [
        "house 2 under level",
        "door 3 under house, aiming",
        "hero 4 under scene root",
    ];
    assert_eq!(seen, expected);
}

#[test]
fn a_prefab_instance_enters_with_its_overrides_and_references() {
    let mut tower = Prefab::new((Name::new("tower"), health(1)));
    let bell = tower.add_child(Prefab::new((Name::new("bell"), health(2))));
    tower.insert_with(bell, |parts| Target(parts.get(PrefabPart::ROOT)));
    let (_, seen) = seen_in_level(SceneSource::code(move |scene| {
        scene.instantiate(&tower, health(50));
        Ok(())
    }));
    assert_eq!(seen, ["tower 50 under level", "bell 2 under tower, aiming"]);
}

#[test]
fn a_topmost_member_from_a_file_enters_under_its_level() {
    let house = r#""game::Health": (now: 2, most: 2), "Name": "house", "InitializeEntity": ()"#;
    let (_, seen) = seen_in_level(SceneSource::text(scene_text(&[house])));
    assert_eq!(seen, ["house 2 under level"]);
}

#[test]
fn children_are_listed_in_the_order_in_which_the_source_links_them() {
    let (mut game, _) = seen_in_level(SceneSource::code(|scene| {
        let [b, a] = ["b", "a"].map(|name| scene.spawn(member(name)));
        let shelf = scene.spawn((member("shelf"), children![member("first")]));
        for book in [a, b] {
            scene.insert_with(book, move |ids| ChildOf(ids.get(shelf)));
        }
        Ok(())
    }));
    let [shelf, first, a, b] = ["shelf", "first", "a", "b"].map(|name| game.named(name));
    assert_eq!(
        game.world().get::<Children>(shelf).unwrap()[..],
        [first, a, b]
    );
}

#[test]
fn entities_that_own_each_other_enter() {
    let (mut game, seen) = seen_in_level(SceneSource::code(|scene| {
        let hen = scene.spawn((member("hen"), health(1)));
        let egg = scene.spawn_with(move |ids| (member("egg"), health(2), LinkedTo(ids.get(hen))));
        scene.insert_with(hen, move |ids| LinkedTo(ids.get(egg)));
        Ok(())
    }));
    assert_eq!(seen, ["hen 1 under level", "egg 2 under level"]);
    let [hen, egg] = ["hen", "egg"].map(|name| game.named(name));
    assert_eq!(game.world().get(hen), Some(&LinkedTo(egg)));
}
