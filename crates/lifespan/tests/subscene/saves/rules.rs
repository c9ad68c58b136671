//! `never_save`, `save_only` and `save_as`.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_lifespan::{LoadErrorKind, prelude::*};
use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize};

use super::support::*;
use crate::support::*;

const HEALTH: Health = Health { now: 3, most: 5 };

fn hero(set_up: impl FnOnce(&mut App)) -> bevy_lifespan::Harness {
    let mut game = game_with(set_up);
    let world = game.world_mut();
    let hero = world.spawn((member("hero"), HEALTH, Fuse(90.0))).id();
    world.spawn((member("hat"), ChildOf(hero), Target(hero)));
    game.step();
    game
}

#[test]
fn never_save_leaves_a_type_out_of_new_saves_and_of_older_ones() {
    let rules: [fn(&mut App); 2] = [
        |app| _ = app.never_save::<Health>(),
        |app| _ = app.never_save_path("game::Health"),
    ];
    for rule in rules {
        let report = save(&hero(rule), SaveFormat::Text).report().clone();
        assert_eq!(report.excluded_components, ["game::Health"]);
        assert_eq!(report.skipped_components, [""; 0]);
        let games = [restored(&hero(rule), |_| {}), restored(&hero(|_| {}), rule)];
        for mut game in games.into_iter().flatten() {
            assert_eq!(on::<Health>(&mut game, "hero"), None);
            assert!(on::<Fuse>(&mut game, "hero").is_some());
        }
    }
}

#[test]
fn never_save_does_not_reach_scene_files() {
    let mut game = game_with(|app| _ = app.never_save::<Health>());
    let text = scene_text(&[r#""Name": "wall", "Health": (now: 3, most: 5)"#]);
    let scene = game.subscene("scene", SceneSource::text(text));
    game.load(scene).unwrap();
    assert_eq!(on(&mut game, "wall"), Some(&HEALTH));
}

#[test]
fn never_save_works_on_a_link_and_on_its_list() {
    let link: fn(&mut App) = |app| _ = app.never_save::<ChildOf>();
    let list: fn(&mut App) = |app| _ = app.never_save::<Children>();
    for (rule, is_linked) in [(link, false), (list, true)] {
        let games = [restored(&hero(rule), |_| {}), restored(&hero(|_| {}), rule)];
        for mut game in games.into_iter().flatten() {
            assert_eq!(on::<ChildOf>(&mut game, "hat").is_some(), is_linked);
            assert_eq!(on::<Children>(&mut game, "hero").is_some(), is_linked);
        }
    }
}

#[test]
fn never_save_if_asks_about_each_entity() {
    let mut game = hero(|app| {
        app.never_save_if::<Health>(|world, entity| world.get::<ChildOf>(entity).is_some());
    });
    let hat = game.named("hat");
    game.world_mut().entity_mut(hat).insert(HEALTH);
    for mut game in restored(&game, |_| {}) {
        assert_eq!(on(&mut game, "hero"), Some(&HEALTH));
        assert_eq!(on::<Health>(&mut game, "hat"), None);
    }
}

#[test]
fn save_only_keeps_the_named_types_ours_and_the_hierarchy() {
    components! { struct Gone; }
    let rule = |app: &mut App| _ = app.save_only::<Name>().save_only::<Health>();
    let mut older = hero(|app| _ = app.register_type::<Gone>());
    let hat = older.named("hat");
    older.world_mut().entity_mut(hat).insert(Gone);
    let games = [restored(&hero(rule), |_| {}), restored(&older, rule)];
    for mut game in games.into_iter().flatten() {
        assert_eq!(on(&mut game, "hero"), Some(&HEALTH));
        assert_eq!(on::<Fuse>(&mut game, "hero"), None);
        assert_eq!(on::<Target>(&mut game, "hat"), None);
        assert_eq!(game.parent("hat"), game.named("hero"));
        assert_eq!(on(&mut game, "hero"), Some(&InitializeEntity::DISABLED));
    }
}

#[derive(Component, Debug, PartialEq)]
struct Rope {
    length: f32,
    #[entities]
    tied_to: Entity,
}

#[test]
fn save_as_stores_a_type_that_is_not_reflected() {
    #[derive(Serialize, Deserialize, Reflect)]
    struct Knot {
        metres: f32,
        end: Entity,
    }
    fn to(rope: &Rope) -> Knot {
        Knot {
            metres: rope.length,
            end: rope.tied_to,
        }
    }
    fn from(knot: Knot) -> Rope {
        Rope {
            length: knot.metres,
            tied_to: knot.end,
        }
    }
    let rules: [fn(&mut App); 2] = [
        |app| _ = app.save_as::<Rope, Knot>(to, from),
        |app| _ = app.save_as_reflected::<Rope, Knot>(to, from),
    ];
    for rule in rules {
        let mut game = hero(rule);
        let [hero, tied_to] = ["hero", "hat"].map(|name| game.named(name));
        let length = 2.5;
        (game.world_mut().entity_mut(hero)).insert(Rope { length, tied_to });
        // Other ids than the saved game's.
        let shifted = |app: &mut App| {
            app.world_mut().spawn_batch([(); 9]);
            rule(app);
        };
        for mut game in restored(&game, shifted) {
            let tied_to = game.named("hat");
            assert_eq!(on(&mut game, "hero"), Some(&Rope { length, tied_to }));
        }
        let error = refusal(&mut game_with(|_| {}), save(&game, SaveFormat::Compact));
        assert_eq!(error.kind, LoadErrorKind::UnknownType, "{error}");
    }
}

#[test]
fn save_as_still_opens_a_save_that_holds_the_type_itself() {
    let rule = |app: &mut App| {
        app.save_as::<Health, u32>(|health| health.now, |now| Health { now, most: 99 });
    };
    for (saved, most) in [(hero(|_| {}), 5), (hero(rule), 99)] {
        for mut game in restored(&saved, rule) {
            assert_eq!(on(&mut game, "hero"), Some(&Health { now: 3, most }));
        }
    }
}

#[test]
fn a_panic_in_either_half_of_save_as_is_an_error() {
    let broken = hero(|app| _ = app.save_as::<Fuse, f32>(|_| panic!("wet"), Fuse));
    let error = broken.world().save_game().unwrap_err();
    assert!(error.to_string().contains("wet"), "{error}");

    let saved = hero(|app| _ = app.save_as::<Fuse, f32>(|fuse| fuse.0, Fuse));
    let mut game = game_with(|app| _ = app.save_as::<Fuse, f32>(|_| 0.0, |_| panic!("damp")));
    let error = refusal(&mut game, save(&saved, SaveFormat::Compact));
    assert!(error.cause.contains("damp"), "{error}");
}
