//! A source that is a `WorldAsset`, with a model on one of its nodes.

use bevy_asset::{AssetApp, AssetLoader, LoadContext, io::Reader};
use bevy_ecs::prelude::*;
use bevy_lifespan::{Harness, PrefabInstance, SceneSection, prelude::*};
use bevy_reflect::TypePath;
use bevy_world_serialization::{WorldAsset, WorldAssetRoot, WorldSerializationPlugin};

use super::content::{Landmark, SECTIONS};

/// Makes a gallery of any file. The scene `Statue` is the model in it.
#[derive(TypePath)]
struct GalleryLoader;

impl AssetLoader for GalleryLoader {
    type Asset = WorldAsset;
    type Settings = ();
    type Error = core::convert::Infallible;

    async fn load(
        &self,
        _: &mut dyn Reader,
        (): &(),
        file: &mut LoadContext<'_>,
    ) -> Result<WorldAsset, Self::Error> {
        let mut statue = World::new();
        statue.spawn(Name::new("statue"));
        let statue = file.add_labeled_asset("Statue", WorldAsset::new(statue));

        let mut nodes = World::new();
        for section in 0..SECTIONS {
            nodes.spawn(Name::new(section.to_string()));
        }
        let plinth = nodes.spawn((Name::new("pair"), WorldAssetRoot(statue)));
        let plinth = plinth.id();
        nodes.spawn((Name::new("thing"), ChildOf(plinth)));
        Ok(WorldAsset::new(nodes))
    }

    fn extensions(&self) -> &[&str] {
        &["gallery"]
    }
}

/// Adds the source "gallery". Each of its nodes is named after its section or its prefab file.
pub fn install(game: &mut Harness) {
    game.add_plugins(WorldSerializationPlugin)
        .register_type::<WorldAssetRoot>()
        .register_asset_loader(GalleryLoader)
        .add_scene_source("gallery", SceneSource::world_asset("art.gallery"))
        .add_node_rule(|node| {
            let name = node.name().to_owned();
            match name.parse() {
                Ok(section) => node.insert(Landmark(section)).insert(SceneSection(section)),
                Err(_) => node.insert(PrefabInstance(name)),
            };
            Ok(())
        });
}
