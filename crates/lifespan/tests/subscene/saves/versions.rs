//! Saves of an earlier version of a game.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, LoadErrorKind, prelude::*};
use bevy_reflect::Reflect;

use super::support::*;
use crate::support::*;

mod first {
    use super::*;
    components! {
        pub struct Armour { pub plates: u32 }
        pub struct Wardrobe(pub Vec<Armour>);
    }
}

mod second {
    use super::*;
    components! { pub struct Armour { pub weight: u32 } }
}

components! {
    struct Armour { kilograms: f32 }
    struct Wardrobe(Vec<Armour>);
}

fn saved_with<C: Component + bevy_reflect::Reflectable>(version: u32, value: C) -> Harness {
    let mut game = game_with(|app| _ = app.register_type::<C>().save_version(version));
    game.world_mut().spawn((member("hero"), value));
    game
}

fn third(app: &mut App) {
    // Out of order, and with old types that have the path of today's.
    app.register_type::<(Armour, Wardrobe)>()
        .save_version(3)
        .migrate(3, |old: second::Armour| {
            let kilograms = old.weight as f32 / 2.0;
            Ok(Armour { kilograms })
        })
        .migrate(2, |old: first::Armour| {
            let weight = old.plates * 10;
            Ok(second::Armour { weight })
        });
}

#[test]
fn migrations_chain_from_the_version_of_the_save() {
    for saved in [
        saved_with(0, first::Armour { plates: 3 }),
        saved_with(1, first::Armour { plates: 3 }),
        saved_with(2, second::Armour { weight: 30 }),
        saved_with(3, Armour { kilograms: 15.0 }),
    ] {
        for mut game in restored(&saved, third) {
            assert_eq!(on(&mut game, "hero"), Some(&Armour { kilograms: 15.0 }));
        }
    }
}

#[test]
fn a_migration_reaches_its_type_inside_other_values() {
    let saved = saved_with(1, first::Wardrobe(vec![first::Armour { plates: 1 }]));
    for mut game in restored(&saved, third) {
        let expected = Wardrobe(vec![Armour { kilograms: 5.0 }]);
        assert_eq!(on(&mut game, "hero"), Some(&expected));
    }
}

#[test]
fn a_migration_may_change_the_path_the_meaning_or_where_an_entity_is() {
    components! { struct Foe { who: Entity } }
    let mut saved = saved_with(0, Fuse(60.0));
    let hero = saved.named("hero");
    saved.register_type::<Foe>();
    saved.world_mut().spawn((member("rat"), Foe { who: hero }));
    let later = |app: &mut App| {
        app.world_mut().spawn_batch([(); 9]);
        app.save_version(1)
            .migrate(1, |old: Foe| Ok(Target(old.who)))
            .migrate(1, |minutes: Fuse| Ok(Fuse(minutes.0 * 60.0)));
    };
    for mut game in restored(&saved, later) {
        let hero = game.named("hero");
        assert_eq!(on(&mut game, "rat"), Some(&Target(hero)));
        assert_eq!(on::<Fuse>(&mut game, "hero").unwrap().0.round(), 3600.0);
    }
}

#[test]
fn a_migration_that_fails_or_panics_keeps_the_game() {
    let saved = saved_with(0, first::Armour { plates: 3 });
    let migrations: [fn(first::Armour) -> Result<Armour>; 2] =
        [|_| Err("rusty".into()), |_| panic!("rusty")];
    for (migration, format) in migrations.into_iter().zip(FORMATS) {
        let mut game = game_with(|app| _ = app.register_type::<Armour>());
        game.save_version(1).migrate(1, migration);
        let error = refusal(&mut game, save(&saved, format));
        assert_eq!(error.kind, LoadErrorKind::Migration, "{error}");
        assert!(error.cause.contains("rusty") && error.cause.contains("game::Armour"));
    }
}

#[test]
fn a_save_from_a_newer_game_is_refused_before_its_types_are_looked_at() {
    let saved = saved_with(4, first::Wardrobe(Vec::new()));
    for format in FORMATS {
        let mut game = game_with(|app| _ = app.save_version(3));
        let error = refusal(&mut game, save(&saved, format));
        assert_eq!(error.kind, LoadErrorKind::WrongFormat);
        assert!(
            error.cause.contains("newer version of the game, 4"),
            "{error}"
        );
    }
}

#[test]
fn a_text_save_has_the_lowest_format_version_that_holds_it() {
    let text = |game: &Harness| game.world().save_game().unwrap().text().to_owned();
    let plain = text(&saved_with(0, Fuse(1.0)));
    assert!(plain.contains(" version: 1,") && !plain.contains("game_version"));
    let later = text(&saved_with(7, Fuse(1.0)));
    assert!(later.contains(" version: 2,") && later.contains("game_version: 7,"));
    let mut stored = saved_with(0, Fuse(1.0));
    stored.save_as::<Fuse, f32>(|fuse| fuse.0, Fuse);
    assert!(text(&stored).contains(" version: 2,"));

    let future = later.replace(" version: 2,", " version: 3, more: Later(1),");
    let error = refusal(&mut game(), SceneSource::text(future));
    assert!(error.cause.contains("format version 3"), "{error}");
}

#[test]
fn types_are_renamed_and_dropped_in_saves_and_in_scene_files() {
    components! {
        struct Hp { now: u32, most: u32 }
        enum Stamina { Low { left: Vec<(u8, String)> } }
    }
    #[derive(Resource, Reflect)]
    #[type_path = "game"]
    struct Pull(f32);

    let later = |app: &mut App| {
        app.rename_type::<Health>("game::Hp")
            .rename_type::<Gravity>("game::Pull")
            .drop_type("game::Stamina");
    };
    let mut saved = saved_with(0, Hp { now: 1, most: 2 });
    saved
        .register_type::<Stamina>()
        .save_resource::<Pull>()
        .insert_resource(Pull(1.6));
    let (hero, left) = (saved.named("hero"), vec![(1, ")".into())]);
    saved
        .world_mut()
        .entity_mut(hero)
        .insert(Stamina::Low { left });
    let error = refusal(&mut game(), save(&saved, SaveFormat::Text));
    assert!(error.cause.contains("rename_type"), "{error}");
    for mut game in restored(&saved, later) {
        assert_eq!(on(&mut game, "hero"), Some(&Health { now: 1, most: 2 }));
        assert_eq!(game.world().get_resource(), Some(&Gravity(1.6)));
    }

    let mut game = game_with(later);
    let entity = r#""Name": "wall", "game::Hp": (now: 1, most: 2), "game::Stamina": Low(left: [])"#;
    let scene = game.subscene("scene", SceneSource::text(scene_text(&[entity])));
    game.load(scene).unwrap();
    assert_eq!(on(&mut game, "wall"), Some(&Health { now: 1, most: 2 }));
}

#[test]
fn a_lenient_restore_skips_unknown_types_and_fields_and_reports_each() {
    mod old {
        use super::*;
        components! {
            pub struct Gone(pub u8);
            pub enum Job { Guard { post: u8, pay: Vec<u8> } }
            pub struct Person { pub mood: (u8, String), pub jobs: Vec<Job>, pub age: u8 }
        }
    }
    components! {
        enum Job { Guard { post: u8 } }
        struct Person { jobs: Vec<Job>, age: u8 }
    }
    #[derive(Resource)]
    struct Skipped(Vec<String>);

    let jobs = vec![old::Job::Guard {
        post: 4,
        pay: vec![1],
    }];
    let mut saved = saved_with(
        0,
        old::Person {
            mood: (1, "ok".into()),
            jobs,
            age: 30,
        },
    );
    saved.register_type::<old::Gone>();
    saved.world_mut().spawn((member("rat"), old::Gone(1)));
    for format in FORMATS {
        let mut game = game_with(|app| _ = app.register_type::<Person>());
        let error = refusal(&mut game, save(&saved, format));
        assert!(
            error.cause.contains("mood") && error.cause.contains("migrate"),
            "{error}"
        );

        game.world_mut()
            .resource_mut::<SubSceneSettings>()
            .lenient_restore = true;
        game.add_observer(|restored: On<Restored>, mut commands: Commands| {
            commands.insert_resource(Skipped(restored.skipped.clone()));
        });
        let mut game = restore(game, save(&saved, format));
        let jobs = vec![Job::Guard { post: 4 }];
        assert_eq!(on(&mut game, "hero"), Some(&Person { jobs, age: 30 }));
        assert_eq!(
            game.world().resource::<Skipped>().0,
            ["game::Gone", "game::Job.pay", "game::Person.mood"]
        );
        let scene = game.subscene("scene", SceneSource::text(scene_text(&[r#""Gone": (1)"#])));
        assert!(game.load(scene).is_err(), "scene files stay strict");
    }
}

#[test]
fn only_an_unknown_type_in_a_save_is_put_down_to_a_change_of_the_game() {
    let mut game = game();
    let saved = saved_with(0, Armour { kilograms: 1.0 });
    let error = refusal(&mut game, save(&saved, SaveFormat::Text));
    assert!(error.cause.contains("If the game has changed"), "{error}");

    let text = scene_text(&[r#""game::Armour": (kilograms: 1.0)"#]);
    let scene = game.subscene("scene", SceneSource::text(text));
    let error = game.load(scene).unwrap_err();
    assert!(error.cause.ends_with("with `register_type`"), "{error}");
}

#[test]
fn a_lenient_restore_reads_a_type_that_writes_itself_differently_in_each_form() {
    use bevy_reflect::{ReflectDeserialize, ReflectSerialize};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    components! {
        #[reflect(Serialize, Deserialize)]
        struct Tint { gray: u8 }
    }
    impl Serialize for Tint {
        fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            match to.is_human_readable() {
                true => self.gray.to_string().serialize(to),
                false => self.gray.serialize(to),
            }
        }
    }
    impl<'de> Deserialize<'de> for Tint {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            let gray = match from.is_human_readable() {
                true => String::deserialize(from)?.parse().unwrap(),
                false => u8::deserialize(from)?,
            };
            Ok(Self { gray })
        }
    }

    let lenient = |app: &mut App| {
        let world = app.register_type::<Tint>().world_mut();
        world.resource_mut::<SubSceneSettings>().lenient_restore = true;
    };
    for mut game in restored(&saved_with(0, Tint { gray: 7 }), lenient) {
        assert_eq!(on(&mut game, "hero"), Some(&Tint { gray: 7 }));
    }
}
