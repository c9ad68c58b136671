//! Prefabs from files, and their instances in scene files.

mod bad_files;
mod batches;
mod in_code;
mod in_scenes;
mod reloading;
mod with_features;

use bevy_asset::AssetPlugin;
use bevy_ecs::{prelude::*, system::RunSystemOnce};
use bevy_lifespan::{Harness, LoadError, prelude::*};
use tempfile::TempDir;

use crate::support::*;

/// A goblin that aims at its club, which aims back. Its shadow is linked to it.
const GOBLIN: [&str; 3] = [
    r#""Name": "club", "ChildOf": (11), "Target": (11)"#,
    r#""Name": "goblin", "Health": (now: 5, most: 5), "Target": (10)"#,
    r#""Name": "shadow", "LinkedTo": (11)"#,
];

/// A variant with more health and a crown. Its keys are those of the goblin's file too.
const CHIEF: [&str; 2] = [
    r#""PrefabInstance": ("goblin"), "Name": "chief", "Health": (now: 9, most: 9)"#,
    r#""Name": "crown", "ChildOf": (10), "Target": (10)"#,
];

struct Folder(TempDir);

impl Folder {
    fn write(&self, name: &str, entities: &[&str]) {
        self.write_bytes(name, scene_text(entities));
    }

    fn write_bytes(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn remove(&self, name: &str) {
        std::fs::remove_file(self.0.path().join(name)).unwrap();
    }
}

/// With the files "goblin" and "chief". It logs each prefab that is ready, and notes the errors.
fn with_prefabs(mut game: Harness) -> (Harness, Folder) {
    let folder = Folder(tempfile::tempdir().unwrap());
    folder.write("goblin", &GOBLIN);
    folder.write("chief", &CHIEF);
    game.add_plugins(AssetPlugin {
        file_path: folder.0.path().to_str().unwrap().to_owned(),
        ..AssetPlugin::default()
    })
    .init_resource::<Ready>()
    .add_observer(|event: On<PrefabReady>, mut ready: ResMut<Ready>| {
        ready.0.push(event.path.clone());
    })
    .add_observer(|failed: On<PrefabFailed>, mut errors: ResMut<Errors>| {
        errors.0.push(failed.error.clone());
    });
    (game, folder)
}

#[derive(Resource, Default)]
struct Ready(Vec<String>);

fn instance(path: &str) -> String {
    format!(r#""PrefabInstance": ({path:?})"#)
}

/// It needs blocking loads.
fn load(game: &mut Harness, path: &str) -> Result<Prefab, LoadError> {
    game.world_mut().load_prefab(path);
    let files = game.world().resource::<PrefabFiles>();
    match files.error(path) {
        Some(error) => Err(error.clone()),
        None => Ok(files.get(path).unwrap().clone()),
    }
}

fn load_scene(game: &mut Harness, entities: &[&str]) -> Result<Entity, LoadError> {
    let scene = game.subscene("camp", SceneSource::text(scene_text(entities)));
    game.load(scene).map(|_| scene)
}

/// Records commands, and runs a frame.
fn record(game: &mut Harness, commands: impl Fn(&mut InstantiateCommands) + Send + Sync + 'static) {
    let system = move |mut buffer: InstantiateCommands| commands(&mut buffer);
    game.world_mut().run_system_once(system).unwrap();
    game.step();
}

/// Each entity with health, and what it owns, as `name health (children) [linked]`. A part that aims
/// at its own root is marked `^`, and a root that aims at one of its own children `>name`.
fn monsters(game: &mut Harness) -> Vec<String> {
    let world = game.world();
    let name = |entity| world.get::<Name>(entity).map_or("?", Name::as_str);
    let describe = |root: EntityRef| {
        let part = |part| match world.get(part) == Some(&Target(root.id())) {
            true => format!("{}^", name(part)),
            false => name(part).to_owned(),
        };
        let children = root.get::<Children>().map_or(&[][..], |all| all);
        let linked = root.get::<LinkedEntityGroup>().into_iter();
        let aim = root.get::<Target>().filter(|it| children.contains(&it.0));
        Some(format!(
            "{} {}{} ({}) [{}]",
            name(root.id()),
            root.get::<Health>()?.now,
            aim.map_or(String::new(), |it| format!(">{}", name(it.0))),
            Vec::from_iter(children.iter().copied().map(part)).join(" "),
            Vec::from_iter(linked.flat_map(RelationshipTarget::iter).map(part)).join(" "),
        ))
    };
    let mut all: Vec<_> = world.iter_entities().filter_map(describe).collect();
    all.sort();
    all
}

const A_GOBLIN: &str = "goblin 5>club (club^) [shadow]";
const A_CHIEF: &str = "chief 9>club (club^ crown^) [shadow]";
