//! Scene files that are right, as Bevy and as people write them.

use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, LoadErrorKind, prelude::*};
use bevy_world_serialization::DynamicWorldBuilder;

use crate::support::*;

const CLEAN: &str = r#"(
  resources: {},
  entities: {
    4294967295: (
      components: {
        "bevy_ecs::name::Name": "Château",
        "bevy_lifespan::InitializeEntity": (),
        "game::Health": (now: 3, most: 5)
      }
    ),
    4294967294: (
      components: {
        "bevy_ecs::name::Name": "two
lines",
        "bevy_ecs::hierarchy::ChildOf": (4294967295),
        "game::Fuse": (2.0)
      }
    )
  }
)
"#;

fn picture_of(mut game: Harness, source: SceneSource) -> Vec<String> {
    let scene = game.subscene("scene", source);
    game.load(scene).unwrap();
    game.picture()
}

#[test]
fn a_file_as_people_save_it_gives_the_same_world() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let marked = format!("\u{FEFF}{}", CLEAN.replace('\n', "\r\n"));
    let variants: [Vec<u8>; 9] = [
        marked.clone().into(),
        format!("// old Mac\n{CLEAN}").replace('\n', "\r").into(),
        format!(
            "// Über\n{} /* end */ // no newline",
            CLEAN.replace("entities: {", "entities: { // all")
        )
        .into(),
        CLEAN
            .replace("(2.0)", "(2.0,),")
            .replace("most: 5)", "most: 5,),")
            .into(),
        CLEAN.trim_end().replace("  ", "\t").into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(CLEAN, u16::to_le_bytes),
        utf16(CLEAN, u16::to_be_bytes),
    ];
    let clean = picture_of(game(), SceneSource::text(CLEAN));
    assert!(
        clean[0].starts_with("Château: Some(Health { now: 3, most: 5 })"),
        "{clean:?}"
    );
    assert!(
        clean[0].contains(r#"children Some(["two\nlines"])"#),
        "{clean:?}"
    );

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("château été #1.scn.ron");
    for (index, variant) in variants.iter().enumerate() {
        std::fs::write(&path, variant).unwrap();
        assert_eq!(
            picture_of(game(), SceneSource::file(&path)),
            clean,
            "variant {index}"
        );
    }
    assert_eq!(
        picture_of(background_game(), SceneSource::file(&path)),
        clean
    );
}

#[test]
fn brackets_in_text_and_comments_do_not_count_as_nesting() {
    let many = "([{".repeat(100);
    let names = [format!(r#""\"{many}""#), format!(r##"r#""{many}"#"##)];
    for name in names {
        let entity = format!("/* /* */ {many} */ // it's {many}\n \"Name\": {name}");
        let picture = picture_of(game(), SceneSource::text(scene_text(&[&entity])));
        assert!(picture[0].starts_with(&format!("\"{many}:")), "{picture:?}");
    }
}

#[test]
fn a_file_from_bevys_own_serializer_loads_with_its_order_of_children() {
    let mut author = game();
    let world = author.world_mut();
    let [a, b, c, left_out] =
        ["a", "b", "c", "left out"].map(|name| world.spawn(member(name)).id());
    let root = world
        .spawn(member("root"))
        .add_children(&[b, left_out, c, a])
        .id();
    world.entity_mut(a).insert((Target(c), LinkedTo(b)));
    world.entity_mut(b).insert(Target(left_out));
    author.step();
    let registry = author.world().resource::<AppTypeRegistry>().read();
    let builder = DynamicWorldBuilder::from_world(author.world(), &registry);
    let text = builder
        .extract_entities([a, b, c, root].into_iter())
        .build()
        .serialize(&registry);

    let mut game = game();
    let scene = game.subscene("scene", SceneSource::text(text.unwrap()));
    game.load(scene).unwrap();
    let [a, b, c, root] = ["a", "b", "c", "root"].map(|name| game.named(name));
    assert_eq!(game.log().len(), 5, "four births and the ready event");
    let world = game.world();
    assert_eq!(**world.get::<Children>(root).unwrap(), [b, c, a]);
    assert_eq!(**world.get::<LinkedEntityGroup>(b).unwrap(), [a]);
    assert_eq!(
        [a, b].map(|e| world.get::<Target>(e).unwrap().0),
        [c, Entity::PLACEHOLDER]
    );
}

fn with_gravity(gravity: f32) -> SceneSource {
    SceneSource::text(format!(
        "(\nresources: {{\n\"game::Gravity\": ({gravity:?})}}, entities: {{}})"
    ))
}

#[test]
fn a_files_resources_last_while_it_is_loaded() {
    let mut game = game();
    let moon = game.subscene("moon", with_gravity(1.6));
    for _ in 0..2 {
        game.load(moon).unwrap();
        assert_eq!(game.world().get_resource(), Some(&Gravity(1.6)));
        assert!(!game.unload(moon).world().contains_resource::<Gravity>());
    }
    for gravity in [9.8, 3.7] {
        game.world_mut().swap_level(with_gravity(gravity));
        assert_eq!(game.step().world().get_resource(), Some(&Gravity(gravity)));
    }
}

#[test]
fn a_file_overwrites_a_live_resource_only_if_it_may() {
    let mut game = game();
    game.insert_resource(Gravity(9.8));
    let moon = game.subscene("moon", with_gravity(1.6));
    let error = game.load(moon).unwrap_err();
    assert_eq!(
        (error.kind, error.line),
        (LoadErrorKind::LiveResource, Some(3))
    );
    assert_eq!(game.world().get_resource(), Some(&Gravity(9.8)));

    let moon = game.subscene(
        "moon",
        SubScene::new(with_gravity(1.6)).overwrite_resources(),
    );
    game.load(moon).unwrap();
    assert_eq!(
        game.unload(moon).world().get_resource(),
        Some(&Gravity(1.6))
    );
}

#[test]
fn of_two_files_that_race_for_a_resource_the_second_fails() {
    let mut game = game();
    for gravity in [1.6, 3.7] {
        game.subscene(
            "planet",
            SubScene::new(with_gravity(gravity)).load_at_start(),
        );
    }
    assert_eq!(game.step().only_error().kind, LoadErrorKind::LiveResource);
    assert_eq!(game.step().world().get_resource(), Some(&Gravity(1.6)));
}

#[test]
fn a_level_may_bring_a_resource_that_goes_with_the_old_levels_inner_subscene() {
    let mut game = game();
    game.world_mut().swap_level(SceneSource::code(|scene| {
        scene.spawn(SubScene::new(with_gravity(1.6)).load_at_start());
        Ok(())
    }));
    game.step_frames(2)
        .world_mut()
        .swap_level(with_gravity(9.8));
    assert_eq!(game.step().world().get_resource(), Some(&Gravity(9.8)));
}

#[test]
fn an_entity_that_is_not_marked_is_remapped_too() {
    #[derive(Component, bevy_reflect::Reflect)]
    #[reflect(Component)]
    struct Likes(Entity);

    let mut game = game();
    game.register_type::<Likes>();
    let text = scene_text(&[
        r#""Name": "a", "Likes": (11)"#,
        r#""Name": "b", "Likes": (12)"#,
        r#""Name": "c", "Likes": (10), "SceneSection": (1)"#,
    ]);
    let scene = game.subscene("scene", SceneSource::text(text));
    game.load(scene).unwrap();
    let [a, b, c] = ["a", "b", "c"].map(|name| game.named(name));
    assert_eq!(
        [a, b, c].map(|entity| game.world().get::<Likes>(entity).unwrap().0),
        [b, Entity::PLACEHOLDER, a],
        "section 1 is out of reach from section 0"
    );
}

#[test]
fn observers_see_an_entity_of_a_file_or_a_save_once_whole_and_after_its_parent() {
    #[derive(Resource, Default)]
    struct Seen(Vec<String>);
    type Parts<'a> = (&'a Name, &'a Health, Option<&'a ChildOf>, Has<InSubScene>);

    let mut game = game();
    game.init_resource::<Seen>().add_observer(
        |insert: On<Insert<Health>>, all: Query<Parts>, mut seen: ResMut<Seen>| {
            let (name, health, parent, is_member) = all.get(insert.entity).unwrap();
            let parent = parent.map(|parent| all.get(parent.0).unwrap().0.as_str());
            (seen.0).push(format!("{name} {} {parent:?} {is_member}", health.now));
        },
    );
    let text = scene_text(&[
        r#""Health": (now: 1, most: 9), "Name": "a", "ChildOf": (12)"#,
        r#""Health": (now: 2, most: 9), "Name": "b", "ChildOf": (12)"#,
        r#""Health": (now: 3, most: 9), "Name": "root", "Children": ([11, 10])"#,
    ]);
    let scene = game.subscene("scene", SceneSource::text(text));
    game.load(scene).unwrap();
    for _ in ["the file", "a save"] {
        assert_eq!(
            core::mem::take(&mut game.world_mut().resource_mut::<Seen>().0),
            [
                "root 3 None true",
                r#"a 1 Some("root") true"#,
                r#"b 2 Some("root") true"#
            ]
        );
        let [a, b, root] = ["a", "b", "root"].map(|name| game.named(name));
        assert_eq!(**game.world().get::<Children>(root).unwrap(), [b, a]);
        let save = game.world().save_game().unwrap();
        game.world_mut().restore_game(save);
        game.step();
    }
}
