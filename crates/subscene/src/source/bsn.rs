use bevy_asset::{AssetServer, Assets};
use bevy_ecs::prelude::*;
use bevy_lifespan_core::internal::EntityDraft;
use bevy_scene::{Scene, ScenePatch};

use crate::{
    assets,
    content::{Content, Entry, Section, Spawner},
    error::{LoadError, LoadErrorKind},
};

struct Bsn<S> {
    scene: Option<S>,
    patch: Option<ScenePatch>,
}

pub(super) fn content(scene: impl Scene) -> Content {
    let spawner = Box::new(Bsn {
        scene: Some(scene),
        patch: None,
    });
    Content {
        // Bevy does not tell how many entities a scene has before it is spawned.
        sections: [(
            0,
            Section {
                entities: 1,
                spawner,
            },
        )]
        .into(),
        resources: Vec::new(),
    }
}

fn failed(error: impl core::fmt::Display) -> LoadError {
    LoadError::new(LoadErrorKind::Source, error)
}

impl<S: Scene> Spawner for Bsn<S> {
    fn prepare(&mut self, world: &World) -> Result<bool, LoadError> {
        let server = world.get_resource::<AssetServer>();
        let Some((server, patches)) = server.zip(world.get_resource::<Assets<ScenePatch>>()) else {
            let cause = "a `bsn!` scene needs Bevy's `AssetPlugin` and `ScenePlugin`";
            return Err(LoadError::new(LoadErrorKind::NotSetUp, cause));
        };
        if let Some(scene) = self.scene.take() {
            self.patch = Some(ScenePatch::load(server, scene));
        }
        let Some(patch) = self.patch.as_mut().filter(|patch| patch.resolved.is_none()) else {
            return Ok(true);
        };
        if !assets::count_loaded(server, &patch.dependencies)?.is_complete() {
            return Ok(false);
        }
        patch.resolve(server, patches).map_err(failed)?;
        Ok(true)
    }

    fn spawn(self: Box<Self>, world: &mut World, entry: &mut Entry) -> Result<(), LoadError> {
        let root = entry.reserve(world, 1)[0];
        // Bevy inserts the scene's own components, whose hooks then find these.
        entry.add(world, 0, root, &mut EntityDraft::default());
        entry.flush(world);
        match (self.patch, world.get_entity_mut(root)) {
            (Some(patch), Ok(mut root)) => {
                patch.apply(&mut root).map_err(failed)?;
                if let Some(placer) = entry.place.placer {
                    (placer.inserted)(&mut root, entry.place.membership.subscene);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
