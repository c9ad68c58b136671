//! Faults in prefab files fail the load, and name the files.

use bevy_lifespan::{Cause, LoadErrorKind::*};

use super::*;

#[test]
fn a_fault_names_its_file_and_line_and_the_instances_that_lead_there() {
    let dangling = r#""ChildOf": (99)"#;
    let cases: [(&[&str], _, _, _); 8] = [
        (&["", r#""Mana": (1)"#], UnknownType, Some(5), "`Mana`"),
        (&[r#""Health": (now: 1)"#], MissingField, Some(4), "`most`"),
        (&[], WrongFormat, None, "has none"),
        (&["", r#""Name": "b""#], BadReference, Some(5), "one root"),
        (&["", dangling], BadReference, Some(5), "dangling"),
        (
            &[r#""SceneSection": (1)"#],
            WrongFormat,
            Some(4),
            "sections",
        ),
        (
            &["", r#""LinkedTo": (12)"#, r#""LinkedTo": (11)"#],
            BadReference,
            Some(5),
            "cycle",
        ),
        (
            &[r#""LinkedTo": (11)"#, r#""ChildOf": (10)"#],
            BadReference,
            Some(4),
            "cycle",
        ),
    ];
    let (mut game, folder) = with_prefabs(game());
    for (entities, kind, line, words) in cases {
        folder.write("goblin", entities);
        let error = load_scene(&mut game, &[r#""Name": "fire""#, &instance("chief")]).unwrap_err();
        let found = (error.file.as_str(), error.kind, error.line);
        assert_eq!(found, ("goblin", kind, line), "{error}");
        assert!(error.cause.contains(words), "{error}");
        assert!(
            error.cause.ends_with("<text>:5, through chief:4"),
            "{error}"
        );
        assert_eq!(game.find("fire"), None);
        assert_eq!(load(&mut game, "chief").unwrap_err().kind, kind);
    }
    folder.write("goblin", &GOBLIN);
    assert!(load(&mut game, "chief").is_ok());
}

#[test]
fn missing_files_resources_saves_and_unknown_overrides_are_refused() {
    let (mut game, folder) = with_prefabs(game());
    let resource = scene_text(&[""]).replace("resources: {}", r#"resources: {"Gravity": (1.0)}"#);
    folder.write_bytes("heavy", resource);
    folder.write_bytes("save", game.world().save_game().unwrap().text());
    for (path, kind) in [
        ("troll", Unreadable),
        ("../troll", Unreadable),
        ("heavy", WrongFormat),
        ("save", WrongFormat),
    ] {
        let error = load_scene(&mut game, &[&instance(path)]).unwrap_err();
        assert_eq!((error.file.as_str(), error.kind), (path, kind));
        assert!(error.cause.ends_with("<text>:4"), "{error}");
    }
    let mage = format!(r#"{}, "Mana": (1)"#, instance("goblin"));
    let error = load_scene(&mut game, &[&mage]).unwrap_err();
    assert_eq!((error.kind, error.line), (UnknownType, Some(4)));
    assert_eq!(
        load(&mut self::game(), "goblin").unwrap_err().kind,
        NotSetUp
    );
}

#[test]
fn a_cycle_names_all_its_files_and_can_be_mended() {
    let (mut game, folder) = with_prefabs(game());
    let guard = format!(r#"{}, "ChildOf": (10)"#, instance("chief"));
    folder.write("goblin", &["", &guard]);
    assert_eq!(
        load(&mut game, "chief").unwrap_err().to_string(),
        "chief: this file contains an instance of itself. This prefab is reached from chief:4, \
         through goblin:5"
    );
    folder.write("camp", &["", &instance("camp")]);
    let camp = game.subscene("level", SceneSource::asset("camp"));
    assert_eq!(game.load(camp).unwrap_err().kind, ContainsItself);

    folder.write("goblin", &GOBLIN);
    assert_eq!(load(&mut game, "chief").unwrap().entity_count(), 4);
}

/// Files "0" to "`last`", each with `width` instances of the one before it.
fn write_tower(folder: &Folder, last: usize, width: usize) {
    folder.write("0", &[""]);
    for level in 1..=last {
        let part = format!(r#"{}, "ChildOf": (10)"#, instance(&(level - 1).to_string()));
        let parts = core::iter::repeat_n(part.as_str(), width);
        folder.write(
            &level.to_string(),
            &Vec::from_iter([""].into_iter().chain(parts)),
        );
    }
}

#[test]
fn files_that_multiply_are_refused_without_being_expanded() {
    let (mut game, folder) = with_prefabs(game());
    write_tower(&folder, 30, 10);
    let error = load_scene(&mut game, &[&instance("30")]).unwrap_err();
    assert_eq!((error.file.as_str(), error.kind), ("6", PastLimit));
    assert!(error.cause.contains("max_prefab_entities"), "{error}");

    // Each is within the limit, and the ten together are not.
    let error = load_scene(&mut game, &[instance("5").as_str(); 10]).unwrap_err();
    assert_eq!((error.line, error.kind), (Some(4), PastLimit));

    folder.write("0", &[&format!(r#""Name": "{}""#, "x".repeat(100_000))]);
    game.world_mut().reload_prefab("0");
    let error = load(&mut game, "4").unwrap_err();
    assert!(error.cause.contains("max_bytes"), "{error}");
}

#[test]
fn the_limits_are_exact_whether_or_not_the_files_are_cached() {
    let (mut game, folder) = with_prefabs(game());
    write_tower(&folder, 32, 1);
    for _ in 0..2 {
        let error = load(&mut game, "32").unwrap_err();
        assert!(error.cause.contains("max_prefab_nesting"), "{error}");
        assert_eq!(load(&mut game, "31").unwrap().entity_count(), 32);
    }
    for (limit, fits) in [(6, false), (7, true)] {
        (game.world_mut().resource_mut::<SubSceneSettings>()).max_prefab_entities = limit;
        let camp = load_scene(&mut game, &[&instance("goblin"), &instance("chief")]);
        assert_eq!(camp.is_ok(), fits);
    }
}

#[test]
fn the_doctor_reports_a_failed_file_until_it_is_mended() {
    let (mut game, folder) = with_prefabs(game());
    let failures = |game: &mut Harness| {
        let failure = |finding: &bevy_lifespan::Finding| match &finding.cause {
            Cause::PrefabFailed {
                path,
                error,
                keeps_old,
                ..
            } => Some((path.clone(), error.file.clone(), *keeps_old)),
            _ => None,
        };
        let checkup = game.step().world_mut().checkup();
        Vec::from_iter(checkup.findings().iter().filter_map(failure))
    };
    folder.remove("goblin");
    game.world_mut().load_prefab("chief");
    assert_eq!(
        failures(&mut game),
        [("chief".into(), "goblin".into(), false)]
    );
    folder.write("goblin", &GOBLIN);
    game.world_mut().load_prefab("chief");
    assert_eq!(failures(&mut game), []);
    folder.write_bytes("chief", "(oops");
    game.world_mut().reload_prefab("chief");
    assert_eq!(
        failures(&mut game),
        [("chief".into(), "chief".into(), true)]
    );
}
