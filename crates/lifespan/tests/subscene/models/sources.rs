//! A `WorldAsset` as the source of a subscene.

use bevy_asset::{AssetServer, Assets};
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, LoadErrorKind, SceneSection, prelude::*};
use bevy_transform::components::Transform;
use bevy_world_serialization::WorldAsset;

use super::support::*;
use crate::support::*;

const HALL: &str = "hall\nfloor in=hall mesh=stone\nbone in=hall\n\
                    troll in=hall extras=30 target=bone\nclub in=troll";

fn hall() -> SubScene {
    SubScene::new(SceneSource::world_asset(scene_of("hall")))
}

/// A node whose extras are a number has that much health.
fn with_rule(mut game: Harness) -> Harness {
    game.add_node_rule(|node| {
        if let Some(Extras(text)) = node.get() {
            let most = text.parse()?;
            node.insert(Health { now: most, most })
                .insert(InitializeEntity::default());
        }
        Ok(())
    });
    game
}

fn mesh_of(game: &mut Harness, name: &str) -> Option<String> {
    let node = game.named(name);
    let Shows(mesh) = game.world().get(node)?;
    Some(game.world().resource::<Assets<Mesh>>().get(mesh)?.0.clone())
}

fn health_of<'a>(game: &'a mut Harness, name: &str) -> &'a mut u32 {
    let node = game.named(name);
    let health = game.world_mut().get_mut::<Health>(node).unwrap();
    &mut health.into_inner().now
}

#[test]
fn nodes_enter_whole_as_members_and_the_asset_goes_after_them() {
    let folder = Folder::with(&[("hall", HALL)]);
    for game in [folder.game(), folder.background_game()] {
        let mut game = with_rule(game);
        type Whole = (With<Target>, With<ChildOf>, With<InSubScene>, With<Name>);
        game.add_observer(|added: On<Add<Health>>, whole: Query<(), Whole>| {
            assert!(whole.contains(added.entity));
        });
        let room = game.subscene("room", hall());
        let before = game.step().population();
        game.load(room).unwrap();
        assert_eq!(game.log(), ["+troll", "ready room"]);
        assert_eq!(game.population(), before + 5);
        let [floor, bone, troll] = ["floor", "bone", "troll"].map(|name| game.named(name));
        let root = game.named("hall");
        assert_eq!(game.world().get(troll), Some(&Target(bone)));
        assert_eq!(game.world().get(floor), Some(&InSubScene::new(room)));
        let children = game.world().get::<Children>(root).unwrap();
        assert_eq!(**children, [floor, bone, troll]);
        assert_eq!(mesh_of(&mut game, "floor").unwrap(), "stone");

        let scenes = |world: &World| world.resource::<Assets<WorldAsset>>().len();
        assert_eq!(scenes(game.step_frames(10).world()), 1);
        game.unload(room).until(|world| scenes(world) == 0);
        assert_eq!(game.log(), ["-troll (scene unload)"]);
        assert_eq!(game.population(), before);
    }
}

#[test]
fn a_section_takes_the_nodes_below_along_and_waits_for_the_budget() {
    let folder = Folder::with(&[("hall", HALL)]);
    let mut game = folder.game();
    (game.world_mut().resource_mut::<SubSceneSettings>()).entities_per_frame = 3;
    game.add_node_rule(|node| {
        if node.name() == "troll" {
            node.insert(SceneSection(1));
        }
        Ok(())
    });
    let room = game.subscene("room", hall().load_at_start());
    assert!(game.step().find("bone").is_some());
    assert_eq!((game.find("troll"), game.find("club")), (None, None));
    let club = game.step().named("club");
    let section = InSubScene::new(room).in_section(1);
    assert_eq!(game.world().get(club), Some(&section));
}

#[test]
fn a_node_that_a_rule_takes_from_its_parent_keeps_its_place_and_its_children() {
    let at = |x| Transform::from_xyz(x, 0.0, 0.0);
    let folder = Folder::with(&[(
        "hall",
        "hall\nbone in=hall\nden in=hall\ntroll in=den\nclub in=troll",
    )]);
    folder.write_prefab("beast.scn.ron", &[r#""Health": (now: 9, most: 9)"#]);
    for is_prefab in [false, true] {
        let mut game = folder.game();
        game.register_type::<Transform>()
            .add_node_rule(move |node| {
                node.insert(at(1.0));
                if ["bone", "troll"].contains(&node.name()) {
                    node.remove::<ChildOf>();
                    if is_prefab {
                        node.insert(PrefabInstance("beast.scn.ron".into()));
                    }
                }
                Ok(())
            });
        let room = game.subscene("room", hall().at(at(100.0)));
        game.load(room).unwrap();
        let [hall, bone, den, troll, club] =
            ["hall", "bone", "den", "troll", "club"].map(|name| game.named(name));
        let world = game.world();
        let places = [hall, bone, den, troll, club].map(|it| *world.get::<Transform>(it).unwrap());
        assert_eq!(places, [101.0, 102.0, 1.0, 103.0, 1.0].map(at));
        let children = [hall, den, troll].map(|it| world.get::<Children>(it).map(|it| it.to_vec()));
        assert_eq!(children, [Some(vec![den]), None, Some(vec![club])]);
        assert_eq!(world.get::<ChildOf>(troll), None);
        assert_eq!(world.get::<Health>(troll).is_some(), is_prefab);
        assert_eq!(world.get(troll), Some(&InSubScene::new(room)));
    }
}

#[test]
fn a_scene_file_and_a_name_can_stand_for_one() {
    let folder = Folder::with(&[("hall", HALL)]);
    for source in [r#"WorldAsset("hall.model#Scene0")"#, r#"Named("hall")"#] {
        let mut game = with_rule(folder.game());
        game.add_scene_source("hall", hall().source().clone());
        let inner =
            format!(r#""Name": "room", "SubScene": (source: {source}, load_at_start: true)"#);
        let house = game.subscene("house", SceneSource::text(scene_text(&[&inner])));
        game.load(house).unwrap();
        assert_eq!(game.log(), ["+troll", "ready room", "ready house"]);
    }
}

#[test]
fn a_restore_gives_the_nodes_back_once_with_their_meshes() {
    let folder = Folder::with(&[("hall", HALL)]);
    let mut game = with_rule(folder.game());
    let room = game.subscene("room", hall().reload_on_change());
    game.load(room).unwrap();
    *health_of(&mut game, "troll") = 7;
    let picture = game.picture();
    for format in [SaveFormat::Text, SaveFormat::Compact] {
        let request = SaveRequest::game().with_format(format);
        let save = game.world().save_with(request).unwrap();
        assert_eq!(save.report().pathless_handles, [""; 0]);
        game = with_rule(folder.game());
        game.world_mut().restore_game(save);
        game.until(|world| world.resource::<Assets<WorldAsset>>().len() == 1);
        // The server loads the file again for each part of it. That is no edit.
        game.world().resource::<AssetServer>().reload("hall.model");
        for _ in 0..50 {
            game.step();
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        assert_eq!((game.picture(), game.log()), (picture.clone(), vec![]));
        assert_eq!(mesh_of(&mut game, "floor").unwrap(), "stone");
    }
    let room = game.named("room");
    game.unload(room).load(room).unwrap();
    assert_eq!(*health_of(&mut game, "troll"), 30);
}

#[test]
fn a_file_reloads_when_it_is_created_and_when_its_nodes_change() {
    let folder = Folder::with(&[]);
    let mut game = with_rule(folder.game());
    let edit = |game: &Harness, nodes: &str| {
        folder.write("hall", nodes);
        // What Bevy's file watcher calls.
        game.world().resource::<AssetServer>().reload("hall.model");
    };
    let room = game.subscene("room", hall().reload_on_change());
    game.load(room).unwrap_err();
    edit(&game, HALL);
    assert_eq!(game.until_loaded(room).log(), ["+troll", "ready room"]);

    edit(&game, &HALL.replace("stone", "wood"));
    game.until(|world| (world.resource::<Assets<Mesh>>().iter()).any(|it| it.1.0 == "wood"));
    assert_eq!(game.step_frames(3).log(), [""; 0]);

    edit(&game, &HALL.replace("troll", "ogre"));
    let log = game.until_there("ogre").log();
    assert_eq!(log, ["-troll (scene unload)", "+ogre", "ready room"]);
}

#[test]
fn a_node_can_be_an_instance_of_a_prefab_file_whose_model_is_waited_for() {
    let folder = Folder::with(&[("hall", HALL), ("hide", "fur")]);
    let mut game = folder.background_game();
    game.add_node_rule(|node| {
        if node.name() == "troll" {
            node.insert(PrefabInstance("beast.scn.ron".into()));
        }
        Ok(())
    });
    let room = game.subscene("room", hall().wait_for_models().reload_on_change());
    let error = game.load(room).unwrap_err();
    assert_eq!(&*error.file, "beast.scn.ron");
    assert!(error.cause.contains("from hall.model#Scene0"), "{error}");

    folder.hold("hide");
    let root = r#""Name": "beast", "Health": (now: 9, most: 9), "InitializeEntity": (),
                  "WorldAssetRoot": (Path("hide.model#Scene0"))"#;
    folder.write_prefab(
        "beast.scn.ron",
        &[root, r#""Name": "tail", "ChildOf": (10)"#],
    );
    (game.world().resource::<AssetServer>()).reload("beast.scn.ron");
    game.until(|world| world.get::<SubSceneState>(room).unwrap().progress() > 0.3);
    assert_eq!(game.step_frames(5).find("troll"), None);
    folder.release("hide");
    let log = game.until_loaded(room).log();
    assert_eq!(log, ["+troll", "+tail", "ready room"]);
    assert_eq!(*health_of(&mut game, "troll"), 9);
    let parents = ["club", "tail", "fur"].map(|name| game.parent(name));
    assert_eq!(parents, [game.named("troll"); 3]);
}

#[test]
fn a_memory_finds_its_nodes_in_a_file_that_was_exported_again() {
    #[derive(Resource, Default)]
    struct Dropped(Vec<String>);

    let before = "hall\nleft in=hall\nguard in=left extras=30\nright in=hall\n\
                  guard in=right extras=30\nimp in=hall extras=5\nbat in=hall extras=5";
    let after = "vault\nrug in=vault\nright in=vault\nguard in=right extras=40\n\
                 imp in=vault extras=5\nleft in=vault\nguard in=left extras=40";
    let guard = |game: &mut Harness, side| {
        let side = game.named(side);
        game.world().get::<Children>(side).unwrap()[0]
    };
    let folder = Folder::with(&[("hall", before)]);
    let mut game = with_rule(folder.game());
    let room = game.subscene("room", hall().remember());
    game.load(room).unwrap();
    let (left, imp) = (guard(&mut game, "left"), game.named("imp"));
    game.world_mut().get_mut::<Health>(left).unwrap().now = 7;
    *health_of(&mut game, "bat") = 1;
    game.world_mut().entity_mut(imp).destroy();
    let save = game.unload(room).world().save_game().unwrap();

    folder.write("hall", after);
    let mut game = with_rule(folder.game());
    game.init_resource::<Dropped>().add_observer(
        |dropped: On<ChangesDropped>, mut all: ResMut<Dropped>| {
            all.0.extend(dropped.members.clone());
        },
    );
    game.world_mut().restore_game(save);
    let room = game.step().named("room");
    game.load(room).unwrap();
    let health = ["left", "right"].map(|side| {
        let guard = guard(&mut game, side);
        game.world().get::<Health>(guard).unwrap().now
    });
    assert_eq!((health, game.find("imp")), ([7, 40], None));
    // The root has another name, and had lost a child.
    assert_eq!(game.world().resource::<Dropped>().0, ["hall", "bat"]);
    assert_eq!(game.log(), ["ready room"]);
}

#[test]
fn a_source_that_cannot_be_used_fails_with_its_name_and_the_cause() {
    use LoadErrorKind::*;
    let folder = Folder::with(&[
        ("hall", HALL),
        ("odd", "odd unreflected=1"),
        ("typo", "imp extras=many"),
        ("mirror", "glass model=mirror"),
    ]);
    folder.write("broken", [0xff]);
    for (path, kind, cause) in [
        ("gone.model#Scene0", Asset, "failed to load"),
        ("broken.model#Scene0", Asset, "utf-8"),
        ("hall.model#Scene9", Asset, "Scene0"),
        ("hall.model#floor", Asset, "failed to load"),
        ("hall.model", Asset, "Name a scene in it"),
        (
            "../hall.model#Scene0",
            Unreadable,
            "out of the asset folder",
        ),
        ("odd.model#Scene0", UnknownType, "register_type"),
        ("typo.model#Scene0", Source, "the node `imp`: invalid digit"),
        ("mirror.model#Scene0", ContainsItself, "contains itself"),
    ] {
        for game in [folder.game(), folder.background_game()] {
            let mut game = with_rule(game);
            let room = SubScene::new(SceneSource::world_asset(path)).required();
            let room = game.subscene("room", room);
            let before = game.step().population();
            let error = game.load(room).unwrap_err();
            assert_eq!((&*error.file, error.kind), (path, kind), "{error}");
            assert!(error.cause.contains(cause), "{error}");
            assert_eq!((game.population(), game.pause()), (before, None));
        }
    }
}

#[test]
fn without_bevys_plugin_the_error_names_it() {
    let mut game = game();
    game.add_plugins(bevy_asset::AssetPlugin::default());
    let room = game.subscene("room", hall());
    let error = game.load(room).unwrap_err();
    assert!(error.cause.contains("WorldSerializationPlugin"), "{error}");
}
