//! A model format of a few words, whose files a test can keep from loading.

use std::{path::PathBuf, time::Duration};

use bevy_asset::{
    Asset, AssetApp, AssetLoader, AssetPlugin, AssetServer, Handle, LoadContext, io::Reader,
};
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, prelude::*};
use bevy_reflect::{Reflect, TypePath};
use bevy_tasks::futures_lite::future::yield_now;
use bevy_world_serialization::{
    DynamicWorldRoot, WorldAsset, WorldAssetRoot, WorldSerializationPlugin,
};
use tempfile::TempDir;

use crate::support::*;

#[derive(Asset, Reflect)]
pub struct Mesh(pub String);

#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct Shows(pub Handle<Mesh>);

#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct Extras(pub String);

#[derive(Component)]
struct Unreflected;

#[derive(Asset, TypePath)]
struct ModelFile;

/// Each line is a node: its name, and words such as `in=parent`. The label `Scene0` has them all.
#[derive(TypePath)]
struct ModelLoader(PathBuf);

impl AssetLoader for ModelLoader {
    type Asset = ModelFile;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        file: &mut LoadContext<'_>,
    ) -> std::io::Result<ModelFile> {
        let hold = self.0.join(file.path().path()).with_extension("hold");
        while hold.exists() {
            std::thread::sleep(Duration::from_millis(1));
            yield_now().await;
        }
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let text = String::from_utf8(bytes).map_err(std::io::Error::other)?;

        let mut world = World::new();
        let mut scene = file.begin_labeled_asset();
        let mut nodes = Vec::new();
        let mut meshes = Vec::new();
        for line in text.lines() {
            let mut words = line.split_whitespace();
            let name = words.next().unwrap();
            let mut node = world.spawn(Name::new(name.to_owned()));
            let find = |name| nodes.iter().rfind(|it: &&(&str, Entity)| it.0 == name);
            for (key, value) in words.filter_map(|word| word.split_once('=')) {
                match key {
                    "in" => node.insert(ChildOf(find(value).unwrap().1)),
                    "target" => node.insert(Target(find(value).unwrap().1)),
                    "extras" => node.insert(Extras(value.into())),
                    "model" => node.insert(WorldAssetRoot(scene.load(scene_of(value)))),
                    "mesh" => {
                        meshes.push((name.to_owned(), Mesh(value.into())));
                        node.insert(Shows(scene.get_label_handle(name.to_owned())))
                    }
                    _ => node.insert(Unreflected),
                };
            }
            nodes.push((name, node.id()));
        }
        let scene = scene.finish(WorldAsset::new(world));
        file.add_loaded_labeled_asset("Scene0", scene);
        for (label, mesh) in meshes {
            file.add_labeled_asset(label, mesh);
        }
        Ok(ModelFile)
    }

    fn extensions(&self) -> &[&str] {
        &["model"]
    }
}

pub fn scene_of(name: &str) -> String {
    format!("{name}.model#Scene0")
}

/// A folder of assets.
pub struct Folder(TempDir);

impl Folder {
    pub fn with(models: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, nodes) in models {
            folder.write(name, nodes);
        }
        folder
    }

    pub fn write(&self, name: &str, nodes: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(format!("{name}.model")), nodes).unwrap();
    }

    /// Writes a prefab file with these entities.
    pub fn write_prefab(&self, path: &str, entities: &[&str]) {
        std::fs::write(self.0.path().join(path), scene_text(entities)).unwrap();
    }

    /// Keeps the model from loading until it is released.
    pub fn hold(&self, name: &str) {
        std::fs::write(self.0.path().join(format!("{name}.hold")), "").unwrap();
    }

    pub fn release(&self, name: &str) {
        std::fs::remove_file(self.0.path().join(format!("{name}.hold"))).unwrap();
    }

    pub fn game(&self) -> Harness {
        self.serve(game())
    }

    pub fn background_game(&self) -> Harness {
        self.serve(background_game())
    }

    fn serve(&self, mut game: Harness) -> Harness {
        let assets = AssetPlugin {
            file_path: self.0.path().to_str().unwrap().to_owned(),
            // Only then does the server reload a file of which only parts are held.
            watch_for_changes_override: Some(true),
            ..AssetPlugin::default()
        };
        game.add_plugins((assets, WorldSerializationPlugin))
            .init_asset::<ModelFile>()
            .init_asset::<Mesh>()
            .register_asset_reflect::<Mesh>()
            .register_asset_loader(ModelLoader(self.0.path().into()))
            .register_type::<(Shows, Extras, WorldAssetRoot, DynamicWorldRoot)>();
        game
    }
}

/// A source in code, with one member for each section, name and model.
pub fn coded(game: &Harness, members: &'static [(u32, &str, &str)]) -> SubScene {
    let server = game.world().resource::<AssetServer>().clone();
    let source = SceneSource::code(move |scene| {
        for &(section, name, model) in members {
            let model = WorldAssetRoot(server.load(scene_of(model)));
            scene.section(section).spawn((member(name), model));
        }
        Ok(())
    });
    SubScene::new(source).wait_for_models()
}

/// A scene file, with one member for each name and model.
pub fn written(members: &[(&str, &str)]) -> SubScene {
    let line = |(name, model): &(&str, &str)| {
        let model = scene_of(model);
        format!(r#""Name": "{name}", "InitializeEntity": (), "WorldAssetRoot": (Path("{model}"))"#)
    };
    let lines: Vec<_> = members.iter().map(line).collect();
    let text = scene_text(&Vec::from_iter(lines.iter().map(String::as_str)));
    SubScene::new(SceneSource::text(text)).wait_for_models()
}

pub fn has(world: &World, name: &str) -> bool {
    let mut all = world.iter_entities();
    all.any(|entity| entity.get::<Name>().is_some_and(|it| it.as_str() == name))
}

pub trait Waiting {
    fn until(&mut self, is_over: impl FnMut(&World) -> bool) -> &mut Self;
    fn until_there(&mut self, name: &str) -> &mut Self;
    fn until_loaded(&mut self, subscene: Entity) -> &mut Self;
}

impl Waiting for Harness {
    #[track_caller]
    fn until(&mut self, mut is_over: impl FnMut(&World) -> bool) -> &mut Self {
        self.step_until(Self::WAIT_FRAMES, |world| is_over(world));
        self
    }

    #[track_caller]
    fn until_there(&mut self, name: &str) -> &mut Self {
        self.until(|world| has(world, name))
    }

    #[track_caller]
    fn until_loaded(&mut self, subscene: Entity) -> &mut Self {
        self.until(|world| world.get(subscene) == Some(&SubSceneState::Loaded))
    }
}
