//! Subscenes with an `AssetServer`: asset paths, handles, preloading and `bsn!`.

use bevy_asset::{
    Asset, AssetApp, AssetLoader, AssetPlugin, AssetServer, Assets, Handle, LoadContext, io::Reader,
};
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, LoadErrorKind, prelude::*};
use bevy_reflect::{Reflect, TypePath};
use bevy_scene::{ScenePlugin, bsn};
use tempfile::TempDir;

use crate::support::*;

#[derive(Asset, Reflect)]
struct Song(String);

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Plays(Handle<Song>);

#[derive(TypePath)]
struct SongLoader;

impl AssetLoader for SongLoader {
    type Asset = Song;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> std::io::Result<Song> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok(Song(String::from_utf8_lossy(&bytes).into()))
    }

    fn extensions(&self) -> &[&str] {
        &["song"]
    }
}

fn with_assets(mut game: Harness) -> (Harness, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("theme.song"), "la la").unwrap();
    let assets = AssetPlugin {
        file_path: folder.path().to_str().unwrap().to_owned(),
        ..AssetPlugin::default()
    };
    game.add_plugins((assets, ScenePlugin))
        .init_asset::<Song>()
        .register_asset_reflect::<Song>()
        .register_asset_loader(SongLoader)
        .register_type::<Plays>();
    (game, folder)
}

const RADIO: &str = r#""Name": "radio", "InitializeEntity": (), "Plays": (Path("theme.song"))"#;

#[test]
fn preloaded_assets_are_there_before_the_members_and_go_after_them() {
    for (game, frames) in [(game(), 1), (background_game(), Harness::WAIT_FRAMES)] {
        let (mut game, folder) = with_assets(game);
        std::fs::write(folder.path().join("bar.scn.ron"), scene_text(&[RADIO])).unwrap();
        game.add_systems(
            InitializeSystemGroup,
            |new: Initializing<&Plays>, songs: Res<Assets<Song>>| {
                assert_eq!(songs.get(&new.single().unwrap().0).unwrap().0, "la la");
            },
        );
        let scene = SubScene::new(SceneSource::asset("bar.scn.ron")).preload("theme.song");
        let bar = game.subscene("bar", scene.load_at_start());
        game.step_until(frames, |world| {
            world.get(bar) == Some(&SubSceneState::Loaded)
        });
        assert_eq!(game.log(), ["+radio", "ready bar"]);
        game.unload(bar)
            .step_until(100, |world| world.resource::<Assets<Song>>().is_empty());
    }
}

#[test]
fn handles_and_preloaded_assets_come_back_with_a_save() {
    let (mut game, folder) = with_assets(game());
    std::fs::write(folder.path().join("spare.song"), "hum").unwrap();
    let bar = SubScene::new(SceneSource::text(scene_text(&[RADIO]))).preload("spare.song");
    let bar = game.subscene("bar", bar);
    game.load(bar).unwrap();
    let save = game.world().save_game().unwrap();
    let songs = |world: &World| world.resource::<Assets<Song>>().len();
    game.unload(bar).step_until(1000, |world| songs(world) == 0);
    game.world_mut().restore_game(save);
    game.step_until(1000, |world| songs(world) == 2);
}

#[test]
fn assets_that_are_missing_or_out_of_reach_fail_the_load() {
    let (mut game, _folder) = with_assets(game());
    for (scene, kind) in [
        (
            SubScene::new(of(&["radio"])).preload("gone.song"),
            LoadErrorKind::Asset,
        ),
        (
            SubScene::new(of(&["radio"])).preload("no.loader"),
            LoadErrorKind::Asset,
        ),
        (
            SubScene::new(of(&["radio"])).preload("a#"),
            LoadErrorKind::Unreadable,
        ),
        (
            SceneSource::asset("gone.scn.ron").into(),
            LoadErrorKind::Unreadable,
        ),
        (
            SceneSource::asset("../outside.scn.ron").into(),
            LoadErrorKind::Unreadable,
        ),
        (
            SceneSource::asset("nowhere://a.scn.ron").into(),
            LoadErrorKind::Unreadable,
        ),
    ] {
        let bar = game.subscene("bar", scene);
        assert_eq!(
            (game.load(bar).unwrap_err().kind, game.find("radio")),
            (kind, None)
        );
    }
}

#[test]
fn without_an_asset_server_the_error_names_the_plugin() {
    let mut game = game();
    for scene in [
        SceneSource::asset("bar.scn.ron").into(),
        SubScene::new(of(&[])).preload("theme.song"),
        SceneSource::bsn(|| bsn! { Name("bar") }).into(),
    ] {
        let bar = game.subscene("bar", scene);
        assert!(game.load(bar).unwrap_err().cause.contains("AssetPlugin"));
    }
}

#[test]
fn a_changed_asset_reloads_and_a_broken_edit_keeps_the_old() {
    let (mut game, folder) = with_assets(game());
    let edit = |game: &mut Harness, text: String| {
        std::fs::write(folder.path().join("bar.scn.ron"), text).unwrap();
        // What Bevy's file watcher calls.
        game.world().resource::<AssetServer>().reload("bar.scn.ron");
    };
    edit(&mut game, scene_text(&[RADIO]));
    let bar = game.subscene(
        "bar",
        SubScene::new(SceneSource::asset("bar.scn.ron")).reload_on_change(),
    );
    game.load(bar).unwrap();
    game.step_until(1000, |world| {
        let server = world.resource::<AssetServer>();
        server
            .get_path_id("bar.scn.ron")
            .is_some_and(|id| server.is_loaded(id))
    });
    let (radio, _) = (game.named("radio"), game.log());

    edit(&mut game, "(oops".into());
    game.step_until(1000, |world| !world.resource::<Errors>().0.is_empty());
    assert_eq!(
        (game.only_error().file.as_str(), game.named("radio")),
        ("bar.scn.ron", radio)
    );

    edit(&mut game, scene_text(&[&RADIO.replace("radio", "piano")]));
    game.step_until(1000, |world| world.get_entity(radio).is_err());
    assert_eq!(game.log(), ["-radio (scene unload)", "+piano", "ready bar"]);
}

#[test]
fn a_bsn_scene_loads_with_its_children_as_members() {
    let (mut game, _folder) = with_assets(game());
    let source = SceneSource::bsn(|| {
        bsn! {
            Name("ship")
            InitializeEntity
            Children [ Name("gun") InitializeEntity ]
        }
    });
    let dock = game.subscene("dock", source);
    let before = game.step().population();
    game.load(dock).unwrap();
    let gun = game.named("gun");
    assert_eq!(game.world().get(gun), Some(&InSubScene::new(dock)));
    assert_eq!(
        (game.parent("gun"), game.log().len()),
        (game.named("ship"), 3)
    );
    assert_eq!(
        (game.unload(dock).log().len(), game.population()),
        (2, before)
    );
}

#[test]
fn a_bsn_scene_that_panics_while_it_is_resolved_fails_the_load() {
    struct Broken;
    impl bevy_scene::Scene for Broken {
        fn resolve(
            self,
            _: &mut bevy_scene::ResolveContext,
            _: &mut bevy_scene::ResolvedScene,
        ) -> Result<(), bevy_scene::ResolveSceneError> {
            panic!("no hull");
        }
    }
    let (mut game, _folder) = with_assets(game());
    let dock = game.subscene(
        "dock",
        SubScene::new(SceneSource::bsn(|| Broken)).required(),
    );
    assert!(game.load(dock).unwrap_err().cause.contains("no hull"));
    assert_eq!(game.pause(), None);
}

#[test]
fn a_file_reloads_whatever_its_meta_says_and_if_it_is_created_later() {
    let meta = |action: &str| format!(r#"(meta_format_version: "1.0", asset: {action})"#);
    let loader = |name: &str| meta(&format!("Load(loader: {name:?}, settings: ())"));
    let metas = [
        loader(SongLoader::type_path()),
        loader("gone::Loader"),
        meta("Ignore"),
    ];
    for meta in metas.map(Some).into_iter().chain([None]) {
        let (mut game, folder) = with_assets(game());
        let path = folder.path().join("bar.scn.ron");
        if let Some(meta) = &meta {
            std::fs::write(folder.path().join("bar.scn.ron.meta"), meta).unwrap();
            std::fs::write(&path, scene_text(&[RADIO])).unwrap();
        }
        let scene = SubScene::new(SceneSource::asset("bar.scn.ron")).reload_on_change();
        let bar = game.subscene("bar", scene);
        assert_eq!(game.load(bar).is_ok(), meta.is_some());
        for name in ["piano", "harp"] {
            std::fs::write(&path, scene_text(&[&RADIO.replace("radio", name)])).unwrap();
            game.world().resource::<AssetServer>().reload("bar.scn.ron");
            game.step_until(Harness::WAIT_FRAMES, |world| {
                let mut all = world.iter_entities();
                all.any(|entity| entity.get::<Name>().is_some_and(|n| n.as_str() == name))
            });
        }
    }
}

#[test]
fn a_path_out_of_the_asset_folder_loads_if_bevy_would_load_it() {
    use bevy_asset::UnapprovedPathMode::{Allow, Deny, Forbid};
    for (unapproved_path_mode, is_allowed) in [(Allow, true), (Deny, false), (Forbid, false)] {
        let folder = tempfile::tempdir().unwrap();
        let inside = folder.path().join("assets");
        std::fs::create_dir(&inside).unwrap();
        std::fs::write(folder.path().join("mod.scn.ron"), scene_text(&[])).unwrap();
        std::fs::write(folder.path().join("mod.song"), "la").unwrap();
        let mut game = game();
        game.add_plugins(AssetPlugin {
            file_path: inside.to_str().unwrap().to_owned(),
            unapproved_path_mode,
            ..AssetPlugin::default()
        })
        .init_asset::<Song>()
        .register_asset_loader(SongLoader);
        for scene in [
            SubScene::new(SceneSource::asset("../mod.scn.ron")),
            SubScene::new(of(&[])).preload("../mod.song"),
        ] {
            let scene = game.subscene("mod", scene);
            assert_eq!(game.load(scene).is_ok(), is_allowed);
        }
    }
}
