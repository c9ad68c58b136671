//! Saving and restoring.

mod compact;
mod leftovers;
mod models;
mod rules;
pub mod support;
mod values;
mod versions;
mod writing;

use bevy_ecs::{entity::EntityHashMap, entity_disabling::Disabled, prelude::*};
use bevy_lifespan::{Harness, LoadErrorKind, SaveError, prelude::*};
use bevy_reflect::Reflect;
use bevy_world_serialization::serde::WorldDeserializer;

use crate::support::*;

#[derive(Resource, Reflect, Debug, PartialEq)]
#[type_path = "game"]
struct Score(u32);

#[derive(Resource, Default)]
struct Listed(Vec<Entity>);

/// Knows the sources and types of the saved game, and has nothing in its world.
fn new_process() -> Harness {
    let mut game = game();
    let keep = SceneSource::code(|scene| {
        let wall = scene.spawn((member("wall"), Health { now: 3, most: 5 }));
        scene.spawn((
            Name::new("cellar"),
            SubScene::new(SceneSource::named("cellar")).load_at_start(),
        ));
        scene
            .section(1)
            .spawn_with(move |ids| (member("gate"), ChildOf(ids.get(wall))));
        scene
            .section(2)
            .spawn_with(move |ids| (member("flag"), Target(ids.get(wall))));
        Ok(())
    });
    game.add_scene_source("keep", keep)
        .add_scene_source("cellar", of(&["rat"]))
        .save_resource::<Score>()
        .init_resource::<Listed>()
        .add_observer(|restored: On<Restored>, mut listed: ResMut<Listed>| {
            listed.0.clone_from(&restored.entities);
        });
    game
}

/// A game with one of everything that a save holds.
fn played() -> Harness {
    let mut game = new_process();
    game.insert_resource(Score(7))
        .world_mut()
        .swap_level(SceneSource::named("keep"));
    let level = game.world().resource::<Levels>().incoming().unwrap();
    game.world_mut()
        .get_mut::<SubSceneSections>(level)
        .unwrap()
        .release(2);
    let idle = game.subscene(
        "idle",
        SubScene::new(SceneSource::named("cellar")).load_at_start(),
    );
    game.switch(idle, false);
    game.world_mut()
        .spawn((Name::new("set"), SubSceneSet::new([idle])));
    let wall = game.step_frames(3).named("wall");

    let world = game.world_mut();
    let hero = world.spawn((member("héro"), Persistent, Target(wall))).id();
    let [a, b] = ["a", "b"].map(|name| world.spawn(Name::new(name)).id());
    world.entity_mut(hero).add_children(&[b, a]);
    world.spawn((member("bomb"), Fuse(1.0), LinkedTo(hero), OutlivesOwner));
    world.spawn((member("sleeper"), Disabled));
    game.step_frames(4).log();
    // So that the timer reads the same in the frame that restores it.
    game.world_mut()
        .resource_mut::<PauseGame>()
        .hold("menu", PauseMode::Gameplay);
    game
}

fn restored_from(save: SceneSource) -> Harness {
    let mut game = new_process();
    game.world_mut()
        .resource_mut::<PauseGame>()
        .hold("menu", PauseMode::Gameplay);
    game.world_mut().restore_game(save);
    game.step_frames(3);
    assert_eq!(game.world().resource::<Errors>().0, []);
    game
}

#[track_caller]
fn assert_is_the_played_game(mut game: Harness) {
    assert_eq!(game.picture(), played().picture());
    assert_eq!(
        game.log(),
        [""; 0],
        "nothing is initialized or loaded again"
    );
    assert_eq!(game.world().get_resource(), Some(&Score(7)));
    assert_eq!(game.world().resource::<Listed>().0.len(), 12);

    let level = game.world().resource::<Levels>().active().unwrap();
    game.world_mut()
        .get_mut::<SubSceneSections>(level)
        .unwrap()
        .request(2);
    assert_eq!(game.step().log(), ["+flag"]);
    let [flag, wall] = ["flag", "wall"].map(|name| game.named(name));
    assert_eq!(game.world().get(flag), Some(&Target(wall)));
    game.world_mut().swap_level(of(&[]));
    assert_eq!(
        game.step().log().len(),
        5,
        "four deaths and the ready event"
    );
    assert!(game.find("héro").is_some());
}

#[test]
fn a_game_comes_back_from_a_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slot é.scn.ron");
    let save = played().world().save_game().unwrap();
    assert_eq!(
        (save.skipped_components(), save.cut_references()),
        (&[][..], 0)
    );
    save.write(&path).unwrap();
    assert_is_the_played_game(restored_from(SceneSource::file(path)));
}

// These two files stand for what users have stored. They are never written again.
#[test]
fn a_save_of_format_version_1_opens_whole() {
    assert_is_the_played_game(restored_from(SceneSource::text(include_str!(
        "format_1/game.scn.ron"
    ))));
}

#[test]
fn a_scene_of_format_version_1_opens_whole() {
    let mut game = new_process();
    game.world_mut()
        .resource_mut::<PauseGame>()
        .hold("menu", PauseMode::Gameplay);
    let scene = game.subscene(
        "scene",
        SceneSource::text(include_str!("format_1/scene.scn.ron")),
    );
    game.load(scene).unwrap();
    let [wall, gate, bomb, cellar] =
        ["wall", "gate", "bomb", "cellar"].map(|name| game.named(name));
    let mut log = game.log();
    log[..2].sort();
    assert_eq!(
        log,
        ["+gate", "+wall", "+rat", "ready cellar", "ready scene"]
    );
    let world = game.world();
    assert_eq!(world.get_resource(), Some(&Gravity(9.8)));
    assert_eq!(world.get(wall), Some(&Health { now: 3, most: 5 }));
    assert_eq!(world.get(gate), Some(&InSubScene::new(scene).in_section(1)));
    assert_eq!(
        (world.get(gate), world.get(gate)),
        (Some(&ChildOf(wall)), Some(&Target(bomb)))
    );
    assert_eq!(
        (world.get(bomb), world.get(bomb)),
        (Some(&LinkedTo(wall)), Some(&Fuse(2.5)))
    );
    let bomb = world.entity(bomb);
    assert!(bomb.contains::<OutlivesOwner>() && bomb.contains::<IgnorePause>());
    assert!(
        bomb.contains::<NotSaved>() && bomb.contains::<Persistent>() && bomb.contains::<Ghost>()
    );
    assert!(
        !world
            .get::<SubScene>(cellar)
            .unwrap()
            .is_for_role(WorldRole::Service)
    );
}

#[test]
fn a_restore_sends_the_old_game_through_the_destroy_group_in_the_same_frame() {
    let mut game = played();
    let (save, picture) = (game.world().save_game().unwrap(), game.picture());
    let camera = game
        .world_mut()
        .spawn((Lifecycle::default(), NotSaved))
        .id();
    game.world_mut().spawn(member("later"));
    game.insert_resource(Score(99));
    game.step().log();
    game.world_mut().restore_game(save);
    let mut log = game.step().log();
    log.sort();
    let died = ["bomb", "gate", "héro", "later", "rat", "wall"];
    assert_eq!(log, died.map(|name| format!("-{name} (scene unload)")));
    assert_eq!(
        (game.picture(), game.world().resource::<Score>()),
        (picture, &Score(7))
    );
    assert!(game.world().get_entity(camera).is_ok());
}

#[test]
fn what_was_pending_at_the_save_happens_once_after_the_restore() {
    let mut game = new_process();
    game.world_mut()
        .resource_mut::<SubSceneSettings>()
        .entities_per_frame = 1;
    game.subscene(
        "keep",
        SubScene::new(SceneSource::named("keep")).load_at_start(),
    );
    let doomed = game.world_mut().spawn(member("doomed")).id();
    game.step().world_mut().entity_mut(doomed).destroy();
    game.world_mut().spawn(member("newborn"));
    let mut log = restored_from(game.world().save_game().unwrap().into()).log();
    log.sort();
    let expected = [
        "+flag",
        "+gate",
        "+newborn",
        "+rat",
        "-doomed (request)",
        "ready cellar",
        "ready keep",
    ];
    assert_eq!(log, expected);
}

#[test]
fn a_subscene_comes_back_by_itself() {
    let mut game = new_process();
    let keep = game.subscene("keep", SceneSource::named("keep"));
    game.load(keep).unwrap();
    let wall = game.named("wall");
    game.world_mut().get_mut::<Health>(wall).unwrap().now = 1;
    game.world_mut().spawn(member("bystander"));
    game.step();
    let (save, picture) = (game.world().save_subscene(keep).unwrap(), game.picture());

    for is_loaded in [true, false] {
        if !is_loaded {
            game.unload(keep);
        }
        game.log();
        game.world_mut().restore_subscene(keep, save.clone());
        let log = game.step_frames(3).log();
        assert_eq!(log.len(), if is_loaded { 4 } else { 0 }, "{log:?}");
        assert_eq!(game.picture(), picture);
    }
    game.unload(keep).world_mut().despawn(keep);
    let empty = game.world_mut().spawn(Name::new("keep")).id();
    game.world_mut().restore_subscene(empty, save);
    assert_eq!(game.step().picture(), picture);
}

#[test]
fn a_restore_that_fails_keeps_the_game() {
    let mut game = played();
    let picture = game.picture();
    let whole = game.world().save_game().unwrap().text().to_owned();
    let cellar = game.named("cellar");
    let part = game
        .world()
        .save_subscene(cellar)
        .unwrap()
        .text()
        .to_owned();
    for (text, words) in [
        (whole[..whole.len() / 2].to_owned(), "cut off"),
        (
            whole.replace("version: 1", "version: 2"),
            "format version 2",
        ),
        (
            whole
                .replace("version: 1", "version: 2, extra: 0")
                .replace("game::Score", "a::Later"),
            "format version 2",
        ),
        (whole.replace("game::Health", "game::Mana"), "game::Mana"),
        (scene_text(&[]), "no save"),
        (part, "restore_subscene"),
    ] {
        game.world_mut().restore_game(SceneSource::text(text));
        let error = game.step_frames(2).only_error();
        assert!(error.cause.contains(words), "{error}");
        assert_eq!(game.picture(), picture);
    }
    game.world_mut()
        .restore_subscene(cellar, SceneSource::text(whole.clone()));
    assert_eq!(
        (game.step().only_error().kind, game.picture()),
        (LoadErrorKind::WrongFormat, picture)
    );
    let scene = game.subscene("scene", SceneSource::text(whole));
    assert_eq!(
        game.load(scene).unwrap_err().kind,
        LoadErrorKind::WrongFormat
    );
}

#[test]
fn a_save_says_what_it_leaves_out_and_refuses_what_it_could_not_bring_back() {
    #[derive(Component)]
    struct Scratch;
    let mut game = game();
    let world = game.world_mut();
    let outside = world.spawn_empty().id();
    let hero = world
        .spawn((member("hero"), Scratch, ChildOf(outside), Target(outside)))
        .id();
    world.spawn((Name::new("camera"), NotSaved, ChildOf(hero)));
    let save = world.save_game().unwrap();
    assert_eq!(
        (save.skipped_components().len(), save.cut_references()),
        (1, 2)
    );
    assert!(
        ["ChildOf", "Children", "camera"]
            .iter()
            .all(|word| !save.text().contains(word))
    );

    assert!(matches!(
        world.save_subscene(hero),
        Err(SaveError::NotASubScene { .. })
    ));
    world.resource_mut::<SubSceneSettings>().max_bytes = 100;
    assert!(matches!(world.save_game(), Err(SaveError::TooLarge { .. })));
    world.spawn(SubScene::new(of(&[])));
    assert!(
        world
            .save_game()
            .unwrap_err()
            .to_string()
            .contains("add_scene_source")
    );
}

#[test]
fn a_write_replaces_the_file_whole_or_leaves_it() {
    let folder = tempfile::tempdir().unwrap();
    let save = played().world().save_game().unwrap();
    let [slot, old_view, blocked] =
        ["slot", "old view", "blocked"].map(|name| folder.path().join(name));
    std::fs::write(&slot, "old").unwrap();
    // A write in place would show through the second name.
    std::fs::hard_link(&slot, &old_view).unwrap();
    save.write(&slot).unwrap();
    assert_eq!(
        [&slot, &old_view].map(|p| std::fs::read_to_string(p).unwrap()),
        [save.text(), "old"]
    );

    std::fs::create_dir(&blocked).unwrap();
    assert!(
        save.write(&blocked)
            .unwrap_err()
            .to_string()
            .contains("blocked")
    );
    assert!(save.write(slot.join("under a file")).is_err());
    save.write(blocked.join("new folder/slot")).unwrap();
    assert_eq!(
        std::fs::read_dir(folder.path()).unwrap().count(),
        3,
        "no partial file is left"
    );
}

#[test]
fn a_save_loads_in_plain_bevy() {
    struct NoAssets;
    impl bevy_asset::LoadFromPath for NoAssets {
        fn load_from_path_erased(
            &mut self,
            _: std::any::TypeId,
            path: bevy_asset::AssetPath<'static>,
        ) -> bevy_asset::UntypedHandle {
            panic!("the save names {path}");
        }
    }
    let registry = AppTypeRegistry::default();
    let mut types = registry.write();
    bevy_lifespan::register_file_types(&mut types);
    types.register::<(Health, Fuse, Target, Score)>();
    types.register_type_data::<Score, ReflectResource>();
    types.register_type_data::<Score, ReflectComponent>();
    let seed = WorldDeserializer {
        type_registry: &types,
        load_from_path: &mut NoAssets,
    };
    let save = played().world().save_game().unwrap();
    let file = ron::Options::default()
        .from_str_seed(save.text(), seed)
        .unwrap();
    let mut world = World::new();
    file.write_to_world_with(&mut world, &mut EntityHashMap::new(), &types)
        .unwrap();

    let mut heroes = world.query_filtered::<&Children, With<Persistent>>();
    let children = heroes.single(&world).unwrap().iter();
    let names: Vec<_> = children
        .map(|child| world.get::<Name>(child).unwrap().as_str())
        .collect();
    assert_eq!(
        (names, world.get_resource()),
        (vec!["b", "a"], Some(&Score(7)))
    );
}

#[test]
fn a_restore_ends_with_one_round_a_frame_while_gameplay_keeps_spawning() {
    let mut game = new_process();
    game.insert_resource(LifecycleSettings::default().with_max_rounds(1))
        .add_systems(bevy_app::Update, |mut buffer: InstantiateCommands| {
            buffer.spawn(Lifecycle::default());
        });
    game.world_mut()
        .restore_game(played().world().save_game().unwrap());
    assert!(game.step().find("héro").is_some());
}

#[test]
fn members_whose_subscene_was_just_despawned_are_unloaded_after_the_restore() {
    let mut game = new_process();
    let cellar = game.subscene("cellar", SceneSource::named("cellar"));
    game.load(cellar).unwrap();
    game.world_mut().despawn(cellar);
    let save = game.world().save_game().unwrap();
    assert_eq!(restored_from(save.into()).log(), ["-rat (scene unload)"]);
}

#[test]
fn what_survives_a_restore_is_not_there_twice_afterwards() {
    let mut game = new_process();
    game.insert_resource(WorldRole::Client);
    let cellar = game.subscene("cellar", SceneSource::named("cellar"));
    game.load(cellar).unwrap();
    let rat = game.named("rat");
    game.world_mut()
        .spawn((member("hero"), Persistent, ChildOf(rat)));
    game.world_mut()
        .spawn((member("flea"), OutlivesOwner, ChildOf(rat)));
    game.world_mut()
        .spawn((member("ghost"), Ghost, ChildOf(rat)));
    let before = game.step().population();

    let save = game.world().save_subscene(cellar).unwrap();
    game.world_mut().restore_subscene(cellar, save);
    assert_eq!(game.step().population(), before);
    let save = game.world().save_game().unwrap();
    game.world_mut().restore_game(save);
    assert_eq!(game.step().population(), before);
}

#[test]
fn a_restore_removes_a_resource_that_was_absent_and_keeps_one_that_is_newer_than_the_save() {
    let without = new_process().world().save_game().unwrap();
    let older = game().world().save_game().unwrap();
    for (save, is_kept) in [(without, false), (older, true)] {
        let mut game = new_process();
        game.insert_resource(Score(1))
            .world_mut()
            .restore_game(save);
        assert_eq!(game.step().world().contains_resource::<Score>(), is_kept);
    }
}

#[test]
fn a_camera_is_saved_without_its_parts_that_have_no_written_form() {
    use bevy_camera::{Camera, CameraMainTextureUsages};
    let mut game = game();
    game.register_type::<(Camera, CameraMainTextureUsages)>();
    let camera = Camera {
        order: 3,
        ..Camera::default()
    };
    game.world_mut().spawn((member("eye"), camera));
    let save = game.step().world().save_game().unwrap();
    let mut game = new_process();
    game.register_type::<Camera>()
        .world_mut()
        .restore_game(save);
    let eye = game.step().named("eye");
    assert_eq!(game.world().get::<Camera>(eye).unwrap().order, 3);
}

#[test]
fn a_save_names_the_types_whose_entities_would_not_be_remapped() {
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    #[type_path = "game"]
    struct Friends(Vec<Option<Entity>>);
    let mut game = played();
    let hero = game.named("héro");
    game.register_type::<Friends>()
        .world_mut()
        .entity_mut(hero)
        .insert(Friends(vec![Some(hero)]));
    assert_eq!(
        game.world().save_game().unwrap().unmapped_components(),
        ["game::Friends"]
    );
}
