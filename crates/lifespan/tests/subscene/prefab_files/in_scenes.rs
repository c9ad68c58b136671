//! `PrefabInstance` in scene files.

use core::sync::atomic::{AtomicU32, Ordering};

use bevy_reflect::{Reflect, ReflectDeserialize};

use super::*;

#[test]
fn instances_and_variants_enter_as_members_with_their_overrides() {
    let (mut game, _folder) = with_prefabs(game());
    let before = game.step().population();
    let camp = [
        r#""Name": "fire", "Target": (13)"#,
        r#""PrefabInstance": ("goblin")"#,
        r#""PrefabInstance": ("chief")"#,
        r#""PrefabInstance": ("goblin"), "Name": "cook", "Target": (10), "ChildOf": (10)"#,
    ];
    let camp = load_scene(&mut game, &camp).unwrap();
    let expected = [A_CHIEF, "cook 5 (club^) [shadow]", A_GOBLIN];
    assert_eq!(monsters(&mut game), expected);
    let [fire, cook] = ["fire", "cook"].map(|name| game.named(name));
    assert_eq!(game.world().get(fire), Some(&Target(cook)));
    assert_eq!(game.world().get(cook), Some(&Target(fire)));
    assert_eq!(game.parent("cook"), fire);
    // Ten births, and the ready event.
    assert_eq!(game.log().len(), 11);
    assert_eq!(game.unload(camp).log().len(), 10);
    assert_eq!(game.population(), before + 1);
}

#[test]
fn a_prefab_can_hold_instances_and_lists_are_joined() {
    let (mut game, folder) = with_prefabs(game());
    let wolf = r#""Name": "wolf", "Health": (now: 3, most: 3), "Children": ([12, 11])"#;
    let rider = format!(r#"{}, "ChildOf": (10)"#, instance("chief"));
    folder.write("wolf", &[wolf, &rider, r#""Name": "fur", "ChildOf": (10)"#]);
    let wolf = format!(r#"{}, "Children": ([12, 11])"#, instance("wolf"));
    let load = |name| format!(r#""Name": "{name}", "ChildOf": (10)"#);
    load_scene(&mut game, &[&wolf, &load("bag"), &load("flag")]).unwrap();
    let wolf = "wolf 3 (fur chief flag bag) []";
    assert_eq!(monsters(&mut game), [A_CHIEF, wolf]);
}

#[test]
fn the_parts_stream_with_the_section_of_their_instance() {
    let (mut game, _folder) = with_prefabs(game());
    let chief = format!(r#"{}, "SceneSection": (2)"#, instance("chief"));
    let camp = load_scene(&mut game, &[&instance("goblin"), &chief]).unwrap();
    let full = game.population();
    let mut sections = game.world_mut().get_mut::<SubSceneSections>(camp).unwrap();
    assert!(sections.is_loaded(2));
    sections.release(2);
    assert_eq!(monsters(game.step_frames(2)), [A_GOBLIN]);
    assert_eq!(game.population(), full - 4);
    (game.world_mut().get_mut::<SubSceneSections>(camp).unwrap()).request(2);
    assert_eq!(monsters(game.step_frames(2)), [A_CHIEF, A_GOBLIN]);
}

#[test]
fn a_file_is_read_once_for_all_instances_and_cells() {
    static READS: AtomicU32 = AtomicU32::new(0);

    #[derive(Component, Reflect, Clone)]
    #[reflect(Component, Deserialize)]
    struct Counted;

    impl<'de> serde::Deserialize<'de> for Counted {
        fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            READS.fetch_add(1, Ordering::Relaxed);
            <()>::deserialize(from).map(|()| Self)
        }
    }

    let (mut game, folder) = with_prefabs(background_game());
    game.register_type::<Counted>();
    folder.write("rat", &[r#""Counted": ()"#]);
    folder.write("cell", &[&instance("rat"), &instance("rat")]);
    game.world_mut().load_prefab("rat");
    for _ in 0..20 {
        let cell = SubScene::new(SceneSource::asset("cell")).load_at_start();
        game.world_mut().spawn(cell);
    }
    game.step_until(Harness::WAIT_FRAMES, |world| {
        let rats = world.iter_entities().filter(EntityRef::contains::<Counted>);
        rats.count() == 40 && !world.resource::<PrefabFiles>().is_loading()
    });
    assert_eq!(READS.load(Ordering::Relaxed), 1);
}

#[test]
fn a_save_holds_plain_entities_and_needs_no_prefab_file() {
    let (mut game, _folder) = with_prefabs(game());
    load_scene(&mut game, &[&instance("chief")]).unwrap();
    let goblin = load(&mut game, "goblin").unwrap();
    record(&mut game, move |buffer| _ = buffer.instantiate(&goblin, ()));
    let (save, population) = (game.world().save_game().unwrap(), game.population());
    game.world_mut().restore_game(save.clone());
    assert_eq!(monsters(game.step_frames(3)), [A_CHIEF, A_GOBLIN]);
    assert_eq!(game.population(), population);

    let mut without_files = self::game();
    without_files.world_mut().restore_game(save);
    assert_eq!(monsters(without_files.step_frames(3)), [A_CHIEF, A_GOBLIN]);
}

#[test]
fn renamed_and_dropped_types_apply_to_prefab_files() {
    let (mut game, folder) = with_prefabs(game());
    game.rename_type::<Health>("old::Hp").drop_type("old::Mana");
    let old = r#""Name": "imp", "old::Hp": (now: 2, most: 2), "old::Mana": (7)"#;
    folder.write("imp", &[old]);
    load_scene(&mut game, &[&instance("imp")]).unwrap();
    assert_eq!(monsters(&mut game), ["imp 2 () []"]);
}

#[test]
fn a_file_as_windows_saves_it_reads_like_a_clean_one() {
    let (mut game, folder) = with_prefabs(game());
    let text = format!("\u{FEFF}{}", scene_text(&GOBLIN).replace('\n', "\r\n"));
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    folder.write_bytes("goblin", bytes);
    load_scene(&mut game, &[&instance("chief")]).unwrap();
    assert_eq!(monsters(&mut game), [A_CHIEF]);
}
