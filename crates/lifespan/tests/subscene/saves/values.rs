//! Values and references that are hard to save: each comes back, or fails the save.

use core::ops::{Range, RangeInclusive};
use std::collections::{BTreeMap, HashMap, HashSet};

use bevy_app::App;
use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet, MapEntities},
    prelude::*,
    reflect::ReflectFromWorld,
};
use bevy_lifespan::{LoadErrorKind, SaveError, prelude::*};
use bevy_reflect::{Reflect, Reflectable};

use super::support::*;
use crate::support::*;

#[track_caller]
fn assert_comes_back<C: Component + Reflectable + Clone + PartialEq + core::fmt::Debug>(value: C) {
    let register = |app: &mut App| _ = app.register_type::<C>();
    let mut game = game_with(register);
    game.world_mut().spawn((member("it"), value.clone()));
    for mut game in restored(&game, register) {
        assert_eq!(on(&mut game, "it"), Some(&value));
    }
}

#[test]
fn each_shape_of_value_comes_back_from_both_forms() {
    components! {
        struct Maybe(Option<u8>);
        enum Mood { Calm, Pair(char, [i8; 2]), One(String), Angry { at: Option<u64> } }
        struct All {
            moods: Vec<Mood>,
            nested: Vec<Option<Option<u8>>>,
            wrapped: [Option<Maybe>; 3],
            unit: Option<()>,
            numbers: (f32, f64, i64, u64, usize),
            by: BTreeMap<String, bool>,
            set: HashSet<u32>,
            ranges: (Range<f32>, RangeInclusive<u32>),
        }
    }
    assert_comes_back(All {
        moods: vec![
            Mood::Calm,
            Mood::Pair('\r', [-1, 1]),
            Mood::One("é\r\n\"".into()),
            Mood::Angry { at: Some(u64::MAX) },
        ],
        nested: vec![None, Some(None), Some(Some(0))],
        wrapped: [None, Some(Maybe(None)), Some(Maybe(Some(1)))],
        unit: Some(()),
        numbers: (f32::INFINITY, 0.1, i64::MIN, u64::MAX, 7),
        by: [("a".into(), true)].into(),
        set: [1, 2].into(),
        ranges: (0.5..1.0, 1..=6),
    });
}

#[test]
fn a_camera_keeps_its_viewport_exposure_and_usages() {
    use bevy_camera::{Camera, CameraMainTextureUsages, Exposure, Viewport};
    let register = |app: &mut App| _ = app.register_type::<Camera>();
    let mut game = game_with(register);
    let mut camera = Camera::default();
    camera.viewport.insert(Viewport::default()).depth = 0.25..0.5;
    let mut usages = CameraMainTextureUsages::default();
    usages.0 = !usages.0;
    game.world_mut()
        .spawn((member("eye"), camera, usages, Exposure { ev100: 3.0 }));
    for mut game in restored(&game, register) {
        let viewport = on::<Camera>(&mut game, "eye").unwrap().viewport.clone();
        assert_eq!(viewport.unwrap().depth, 0.25..0.5);
        assert_eq!(on::<Exposure>(&mut game, "eye").unwrap().ev100, 3.0);
        assert_eq!(
            on::<CameraMainTextureUsages>(&mut game, "eye").unwrap().0,
            usages.0
        );
    }
}

#[track_caller]
fn assert_save_fails<C: Component + Reflectable>(value: C, words: &[&str]) {
    let mut game = game_with(|app| _ = app.register_type::<C>());
    let id = game.world_mut().spawn((member("hero"), value)).id();
    for format in FORMATS {
        let request = SaveRequest::game().with_format(format);
        let error = game.world().save_with(request).unwrap_err();
        let text = error.to_string();
        let all = [C::type_path(), "hero", "never_save"];
        assert!(all.iter().chain(words).all(|w| text.contains(w)), "{text}");
        assert!(matches!(error, SaveError::Unwritable { entity, .. } if entity == Some(id)));
    }
    game.never_save::<C>();
    save(&game, SaveFormat::Text);
}

#[test]
fn what_cannot_be_saved_is_named_with_its_entity_field_and_cure() {
    use std::time::Instant;
    components! {
        struct Shot { fired: Option<Instant> }
        struct Guns { shots: Vec<Shot> }
        struct Cells(HashMap<Cell, u8>);
    }
    #[derive(Reflect, Clone, Debug, PartialEq, Eq, Hash)]
    struct Cell(u8, u8);
    #[derive(Component, Reflect)]
    #[reflect(Component, from_reflect = false)]
    struct Unbuildable(u8);

    let shots = [None, Some(Instant::now())].map(|fired| Shot { fired });
    assert_comes_back(shots[0].clone());
    let shots = shots.into();
    assert_save_fails(Guns { shots }, &["`shots[1].fired.0`", "Instant"]);
    assert_save_fails(Cells([(Cell(1, 2), 3)].into()), &["#[reflect(Hash"]);
    assert_save_fails(Unbuildable(1), &["FromWorld"]);
}

#[test]
fn a_component_that_is_built_from_the_world_comes_back() {
    struct Voice(f32);
    #[derive(Component, Reflect)]
    #[reflect(Component, FromWorld, from_reflect = false)]
    struct Speaker {
        place: bevy_transform::components::Transform,
        listener: Entity,
        #[reflect(ignore)]
        voice: Voice,
    }
    impl FromWorld for Speaker {
        fn from_world(world: &mut World) -> Self {
            Self {
                place: Default::default(),
                listener: Entity::PLACEHOLDER,
                voice: Voice(world.resource::<Gravity>().0),
            }
        }
    }
    let set_up = |app: &mut App| _ = app.register_type::<Speaker>().insert_resource(Gravity(2.0));
    let mut game = game_with(set_up);
    let mut speaker = Speaker::from_world(game.world_mut());
    speaker.listener = game.world_mut().spawn(member("ear")).id();
    speaker.place.translation.y = 4.0;
    game.world_mut().spawn((member("radio"), speaker));
    for mut game in restored(&game, set_up) {
        let ear = game.named("ear");
        let found = on::<Speaker>(&mut game, "radio").unwrap();
        let found = (found.place.translation.y, found.listener, found.voice.0);
        assert_eq!(found, (4.0, ear, 2.0));
    }
}

#[test]
fn a_cycle_of_parents_fails_the_save_and_one_of_owners_comes_back() {
    let mut game = game();
    let world = game.world_mut();
    let a = world.spawn(member("a")).id();
    let b = world.spawn((member("b"), LinkedTo(a))).id();
    world.entity_mut(a).insert(LinkedTo(b));
    for mut game in restored(&game, |_| {}) {
        for (owner, other) in [("a", "b"), ("b", "a")] {
            let other = game.named(other);
            assert_eq!(on(&mut game, owner), Some(&LinkedTo(other)));
            assert_eq!(
                **on::<LinkedEntityGroup>(&mut game, owner).unwrap(),
                [other]
            );
        }
    }
    game.world_mut().entity_mut(a).insert(ChildOf(b));
    game.world_mut().entity_mut(b).insert(ChildOf(a));
    let error = game.world().save_game().unwrap_err();
    assert!(error.to_string().contains("cycle"), "{error}");
}

#[test]
fn every_reference_is_remapped_once_marked_or_not() {
    #[derive(Component, Reflect, Clone, Debug, PartialEq)]
    #[component(map_entities)]
    #[reflect(Component)]
    struct Web {
        marked: Entity,
        plain: Option<(u8, Entity)>,
        by: EntityHashMap<Vec<Entity>>,
        set: EntityHashSet,
    }
    impl MapEntities for Web {
        fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
            self.marked.map_entities(mapper);
        }
    }
    let web = |[a, b, c]: [Entity; 3]| Web {
        marked: a,
        plain: Some((1, b)),
        by: [(a, vec![b, c]), (c, vec![a])].into_iter().collect(),
        set: [b, c].into_iter().collect(),
    };
    let mut game = game_with(|app| _ = app.register_type::<Web>());
    let all = ["a", "b", "c"].map(|name| game.world_mut().spawn(member(name)).id());
    game.world_mut().entity_mut(all[1]).insert(web(all));
    // With each shift, some new ids are other entities' keys.
    for shift in 0..4 {
        let set_up = |app: &mut App| {
            app.register_type::<Web>();
            app.world_mut().spawn_batch(vec![(); shift]);
        };
        for mut game in restored(&game, set_up) {
            let all = ["a", "b", "c"].map(|name| game.named(name));
            assert_eq!(on(&mut game, "b"), Some(&web(all)));
        }
    }
}

#[test]
fn references_to_different_missing_entities_stay_different() {
    components! { struct Threat(HashMap<Entity, u32>); }
    let register = |app: &mut App| _ = app.register_type::<Threat>();
    let mut game = game_with(register);
    let world = game.world_mut();
    let alive = world.spawn(member("alive")).id();
    let [dead, also_dead, outside] = [(); 3].map(|()| world.spawn_empty().id());
    world.despawn(dead);
    world.despawn(also_dead);
    let keys = [alive, dead, also_dead, outside, Entity::PLACEHOLDER];
    let threat = Threat(keys.into_iter().zip(0..).collect());
    world.spawn((member("boss"), threat, Target(also_dead)));
    assert_eq!(save(&game, SaveFormat::Text).report().cut_references, 1);

    for game in restored(&game, register) {
        for mut game in restored(&game, register) {
            let (alive, target) = (
                game.named("alive"),
                on::<Target>(&mut game, "boss").unwrap().0,
            );
            let threat = on::<Threat>(&mut game, "boss").unwrap().0.clone();
            let values = [alive, target, Entity::PLACEHOLDER].map(|key| threat[&key]);
            assert_eq!((threat.len(), values), (5, [0, 2, 4]));
            let exists = |key: &&Entity| game.world().get_entity(**key).is_ok();
            assert_eq!(threat.keys().filter(exists).count(), 1);
        }
    }
}

#[test]
fn a_relationship_list_keeps_its_other_fields_and_its_order() {
    components! {
        #[relationship(relationship_target = Bag)]
        struct InBag { since: Option<Entity>, #[relationship] bag: Entity }
        #[relationship_target(relationship = InBag, linked_spawn)]
        struct Bag { wanted: Vec<Entity>, #[relationship] items: Vec<Entity>, gold: u32 }
    }
    let register = |app: &mut App| _ = app.register_type::<(Bag, InBag)>();
    let mut game = game_with(register);
    let world = game.world_mut();
    let [a, b, full, empty] =
        ["a", "b", "full", "empty"].map(|name| world.spawn(member(name)).id());
    let hidden = world.spawn(NotSaved).id();
    for (item, bag) in [(b, full), (a, full), (hidden, empty)] {
        world.entity_mut(item).insert(InBag {
            since: Some(a),
            bag,
        });
    }
    for bag in [full, empty] {
        let mut bag = world.get_mut::<Bag>(bag).unwrap();
        (bag.gold, bag.wanted) = (77, vec![a]);
    }
    for mut game in restored(&game, register) {
        let [a, b] = ["a", "b"].map(|name| game.named(name));
        for (name, items) in [("full", vec![b, a]), ("empty", vec![])] {
            let (wanted, gold) = (vec![a], 77);
            assert_eq!(
                on(&mut game, name),
                Some(&Bag {
                    wanted,
                    items,
                    gold
                })
            );
        }
    }
}

#[test]
fn a_missing_owner_is_refused_even_if_its_list_is_not_reflected() {
    components! {
        #[relationship(relationship_target = Crew)]
        struct Aboard(Entity);
    }
    #[derive(Component)]
    #[relationship_target(relationship = Aboard, linked_spawn)]
    struct Crew(Vec<Entity>);

    let register = |app: &mut App| _ = app.register_type::<Aboard>();
    let mut game = game_with(register);
    let ship = game.world_mut().spawn(member("ship")).id();
    game.world_mut().spawn((Name::new("cook"), Aboard(ship)));
    for mut game in restored(&game, register) {
        let cook = game.named("cook");
        assert_eq!(on::<Crew>(&mut game, "ship").unwrap().0, [cook]);
    }
    let text = game.world().save_game().unwrap().text().to_owned();
    let damaged = text.replace(&format!("({})", ship.to_bits()), "(77)");
    let error = refusal(&mut game_with(register), SceneSource::text(damaged));
    assert_eq!(error.kind, LoadErrorKind::BadReference, "{error}");
}

#[test]
fn queries_meet_the_restored_entities_in_the_saved_order() {
    let order = |game: &mut bevy_lifespan::Harness| {
        let mut all = game.world_mut().query::<(&Health, Has<Children>)>();
        let all = all
            .iter(game.world())
            .map(|(h, is_parent)| (is_parent, h.now));
        let mut all: Vec<_> = all.collect();
        all.sort_by_key(|&(is_parent, _)| is_parent);
        all
    };
    let mut game = game();
    let world = game.world_mut();
    let spawn = |now| {
        world
            .spawn((Lifecycle::default(), Health { now, most: 9 }))
            .id()
    };
    let all: Vec<_> = (0..9).map(spawn).collect();
    world.despawn(all[1]);
    for parent in [6, 2, 4] {
        world.spawn(ChildOf(all[parent]));
    }
    let expected = order(&mut game);
    for mut game in restored(&game, |_| {}) {
        assert_eq!(order(&mut game), expected);
    }
}

#[test]
fn a_save_holds_linger_but_no_remains() {
    use bevy_lifespan::Linger;
    let mut game = game();
    let world = game.world_mut();
    let hero = world.spawn((member("hero"), Linger::secs(2.0))).id();
    let body = world
        .spawn((member("body"), Linger::until_released(), Persistent))
        .id();
    world
        .spawn((member("pet"), Linger::until_released(), ChildOf(hero)))
        .destroy();
    world.entity_mut(body).destroy();
    game.step()
        .world_mut()
        .spawn((member("fly"), ChildOf(body)));
    assert!(game.find("body").is_some() && game.find("pet").is_some());
    for mut game in restored(&game, |_| {}) {
        assert_eq!(
            ["body", "pet", "fly"].map(|name| game.find(name)),
            [None; 3]
        );
        assert_eq!(on(&mut game, "hero"), Some(&Linger::secs(2.0)));
    }
}

#[test]
fn the_text_of_a_value_is_what_bevy_would_write() {
    use bevy_transform::components::{GlobalTransform, Transform};
    #[derive(Component, Reflect, Clone, Default)]
    #[reflect(Component)]
    struct Mixed {
        unit: Option<NotSaved>,
        lists: Vec<Vec<Option<Option<bool>>>>,
        places: (Transform, GlobalTransform),
        mode: Vec<WorldRole>,
        partial: Partial,
        name: Name,
    }
    #[derive(Reflect, Clone, Default)]
    struct Partial(u8, #[reflect(skip_serializing)] u8);

    let mixed = Mixed {
        unit: Some(NotSaved),
        lists: vec![vec![], vec![None, Some(None), Some(Some(true))]],
        mode: vec![WorldRole::Server],
        ..Mixed::default()
    };
    let mut game = game_with(|app| _ = app.register_type::<Mixed>());
    let world = game.world_mut();
    let entity = world.spawn((member("it"), mixed, Fuse(0.1))).id();
    let registry = world.resource::<AppTypeRegistry>().read();
    let bevys = bevy_world_serialization::DynamicWorldBuilder::from_world(world, &registry);
    let bevys = bevys
        .extract_entity(entity)
        .build()
        .serialize(&registry)
        .unwrap();
    let ours = world.save_game().unwrap();
    let [ours, bevys] = [ours.text(), &bevys].map(|text| text.split_once("entities:").unwrap().1);
    assert_eq!(ours.trim_end(), bevys.trim_end());
}
