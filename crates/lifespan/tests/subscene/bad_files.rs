//! Each bad file gives its name, line and cause, and changes nothing.

use std::path::Path;

use bevy_ecs::prelude::*;
use bevy_lifespan::{
    Harness, LoadError,
    LoadErrorKind::{self, *},
    prelude::*,
};
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

use crate::support::*;

const GOOD: &str = r#""Name": "good", "InitializeEntity": ()"#;

#[track_caller]
fn refuse(game: &mut Harness, path: &Path) -> LoadError {
    let scene = game.subscene("scene", SubScene::new(SceneSource::file(path)).required());
    let before = game.step().population();
    let error = game.load(scene).unwrap_err();
    assert_eq!(error.file, path.display().to_string());
    assert_eq!(
        (game.population(), game.pause(), game.log()),
        (before, None, vec![])
    );
    error
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, kind: LoadErrorKind, line: Option<usize>, words: &str) {
    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default)]
    struct Armour {
        plate: Option<Health>,
    }
    #[derive(Component, Reflect)]
    struct Unlisted;

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bad.scn.ron");
    std::fs::write(&path, file).unwrap();
    let mut game = game();
    game.register_type::<Armour>().register_type::<Unlisted>();
    let error = refuse(&mut game, &path);
    assert_eq!((error.kind, error.line), (kind, line), "{error}");
    assert!(
        error.cause.contains(words) && !error.cause.contains("stack"),
        "{error}"
    );

    std::fs::write(&path, scene_text(&[GOOD])).unwrap();
    let scene = game.named("scene");
    game.load(scene).unwrap();
    assert_eq!(game.log(), ["+good", "ready scene"]);
}

/// The fault is in the last entity, on line 5.
#[track_caller]
fn assert_entity_refused(components: &str, kind: LoadErrorKind, words: &str) {
    assert_refused(scene_text(&[GOOD, components]), kind, Some(5), words);
}

#[test]
fn a_missing_file_or_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    for (path, words) in [
        (folder.path().join("gone"), "no such file"),
        (folder.path().into(), "folder"),
    ] {
        let error = refuse(&mut background_game(), &path);
        assert!(
            error.kind == Unreadable && error.cause.contains(words),
            "{error}"
        );
    }
}

#[test]
fn types_that_are_unknown_or_out_of_place() {
    assert_entity_refused(
        r#""Lifecycle": ()"#,
        UnknownType,
        "Write `InitializeEntity`",
    );
    assert_entity_refused(
        r#""game::Mana": (3)"#,
        UnknownType,
        "unknown component `game::Mana`",
    );
    assert_entity_refused(r#""Unlisted": ()"#, UnknownType, "#[reflect(Component)]");
    assert_entity_refused(
        r#""game::Gravity": (1.0)"#,
        UnknownType,
        "under `resources`",
    );
    assert_entity_refused(r#""Fuse": (1.0), "game::Fuse": (2.0)"#, Malformed, "twice");
    assert_refused(
        r#"(resources: {"game::Fuse": (1.0)}, entities: {})"#,
        UnknownType,
        Some(1),
        "Resource",
    );
}

#[test]
fn fields_that_are_missing_or_wrong() {
    assert_entity_refused(
        "\"game::Health\": (\nnow: 1\n)",
        MissingField,
        "`most` in `game::Health`",
    );
    assert_entity_refused(
        r#""Armour": (plate: Some((most: 1)))"#,
        MissingField,
        "`now`",
    );
    assert_entity_refused(
        r#""game::Health": (now: 1, most: 2, mana: 3)"#,
        Malformed,
        "mana",
    );
    assert_entity_refused(
        r#""game::Health": (now: -1, most: 2)"#,
        Malformed,
        "in `game::Health`",
    );
    assert_entity_refused(r#""game::Fuse": ()"#, Malformed, "");
    assert_refused("(resources: {})", MissingField, Some(1), "entities");
}

#[test]
fn broken_syntax_and_encoding() {
    let good = scene_text(&[GOOD]);
    assert_entity_refused(r#""game::Fuse" (1.0)"#, Malformed, "colon");
    assert_refused(
        format!("{good}junk"),
        Malformed,
        Some(7),
        "after the scene's end",
    );
    assert_refused(
        format!("{good}{good}"),
        Malformed,
        Some(7),
        "after the scene's end",
    );
    assert_refused("", Malformed, None, "empty");
    assert_refused("\u{FEFF} \r\n", Malformed, None, "empty");
    assert_refused(b"(\n\"caf\xE9\" )", Malformed, Some(2), "not UTF-8");
    assert_refused(b"\xFF\xFE(\0\n\0x", Malformed, Some(2), "cut off");
    assert_refused(b"\xFF\xFE\0\0(\0\0\0", Malformed, Some(1), "UTF-32");
}

#[test]
fn a_file_that_is_cut_off_anywhere_says_so() {
    let text = scene_text(&[
        GOOD,
        r#""Health": (now: 10, most: 20), "Fuse": (1.5), "DestroyEntity": (reason: None)"#,
    ]);
    let mut game = game();
    for end in 1..text.trim_end().len() {
        let scene = game.subscene("scene", SceneSource::text(&text[..end]));
        let error = game.load(scene).unwrap_err();
        assert!(
            error.cause.contains("cut off"),
            "{:?}: {error}",
            &text[..end]
        );
    }
}

#[test]
fn keys_that_are_repeated_or_from_an_old_bevy() {
    let two = scene_text(&[GOOD, GOOD]);
    assert_refused(
        two.replace("11:", "10:"),
        DuplicateEntity,
        Some(5),
        "key 10",
    );
    assert_refused(two.replace("11:", "0:"), Malformed, Some(5), "older Bevy");
    assert_refused(
        two.replace("11:", "4294967296:"),
        Malformed,
        Some(5),
        "older Bevy",
    );
}

#[test]
fn references_that_lead_nowhere_or_in_a_circle() {
    assert_entity_refused(r#""ChildOf": (99)"#, BadReference, "no entity 99");
    assert_entity_refused(r#""LinkedTo": (99)"#, BadReference, "no entity 99");
    assert_entity_refused(r#""ChildOf": (11)"#, BadReference, "cycle");
    assert_entity_refused(r#""Children": ([10])"#, BadReference, "lists entity 10");
    let circle = scene_text(&[
        r#""ChildOf": (11)"#,
        r#""ChildOf": (12)"#,
        r#""ChildOf": (11)"#,
    ]);
    assert_refused(circle, BadReference, Some(5), "cycle");
    for from in ["", r#", "SceneSection": (2)"#] {
        let across = scene_text(&[
            r#""SceneSection": (1)"#,
            &format!(r#""Target": (10){from}"#),
        ]);
        assert_refused(across, BadReference, Some(5), "which is in section 1");
    }
}

#[test]
fn a_file_that_contains_itself_through_another() {
    let folder = tempfile::tempdir().unwrap();
    let [a, b] = ["a", "b"].map(|name| folder.path().join(name));
    let holding = |inner: &Path| {
        scene_text(&[
            GOOD,
            &format!(r#""SubScene": (source: File({inner:?}), load_at_start: true)"#),
        ])
    };
    std::fs::write(&b, holding(&folder.path().join("./a"))).unwrap();
    for inner in [&a, &b] {
        std::fs::write(&a, holding(inner)).unwrap();
        let error = refuse(&mut game(), &a);
        assert_eq!(
            (error.kind, error.line),
            (ContainsItself, Some(5)),
            "{error}"
        );
    }
}

#[test]
fn a_file_past_a_limit() {
    #[derive(Component, Reflect)]
    #[reflect(Component, no_field_bounds)]
    struct Tree(Vec<Tree>);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large");
    std::fs::File::create(&path)
        .unwrap()
        .set_len((256 << 20) + 1)
        .unwrap();
    assert_eq!(refuse(&mut game(), &path).kind, PastLimit);

    // The scene's own frame is four levels, and each tree is two.
    for (trees, fits) in [(62, true), (63, false), (100_000, false)] {
        let tree = format!(r#""Tree": {}{}"#, "([".repeat(trees), "])".repeat(trees));
        let mut game = background_game();
        game.register_type::<Tree>();
        let scene = game.subscene("scene", SceneSource::text(scene_text(&[&tree])));
        let expected = if fits { Ok(()) } else { Err(PastLimit) };
        assert_eq!(
            game.load(scene).map_err(|error| error.kind),
            expected,
            "{trees}"
        );
    }
}

#[test]
fn a_file_of_another_kind_says_what_to_use() {
    let gltf = r#"{"asset": {"version": "2.0"}, "scenes": []}"#;
    assert_refused(gltf, WrongFormat, Some(1), "`WorldAssetRoot`");
    assert_refused(
        b"glTF\x02\0\0\0\xF4\x01\0\0JSON{",
        WrongFormat,
        Some(1),
        "glTF",
    );
    let others: [&[u8]; 6] = [
        b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR",
        b"<map width=\"4\">it's a level</map>",
        b"[player]\nspeed = 3",
        b"{\"resources\": {}, \"entities\": {}}",
        b"(volume: 0.5)",
        b"Settings(volume: 0.5)",
    ];
    for other in others {
        assert_refused(other, WrongFormat, Some(1), "no scene file");
    }
}

#[test]
fn a_file_of_an_older_bevy_names_the_old_layout() {
    assert_refused(
        "[(entity: 0, components: [])]",
        WrongFormat,
        Some(1),
        "old layout of Bevy 0.8",
    );
    assert_refused("(entities: [])", Malformed, Some(1), "old layout");
    assert_refused("(entities: {})", MissingField, Some(1), "old layout");
    let vector = "\"Transform\": (translation: (x: 1.0, y: 0.0, z: 0.0))";
    assert_entity_refused(vector, Malformed, "old layout of Bevy 0.14");
    let spread = scene_text(&[&vector.replace("(x", "(\n  x")]);
    assert_refused(spread, Malformed, Some(5), "old layout of Bevy 0.14");
    let name = r#""bevy_core::name::Name": (hash: 1, name: "a")"#;
    assert_entity_refused(name, UnknownType, "now `bevy_ecs::name::Name`");
    let parent = r#""bevy_hierarchy::components::parent::Parent": (10)"#;
    assert_entity_refused(parent, UnknownType, "Bevy before 0.16");
}
