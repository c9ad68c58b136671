//! A background save in each cycle, and a restore from it.

use std::path::PathBuf;

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_lifespan::prelude::*;

use crate::beat::Beat;

/// The file to save to.
#[derive(Resource)]
pub struct Slot(pub PathBuf);

#[derive(Resource, Default)]
pub struct Counts {
    pub saves: u32,
    pub restores: u32,
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Counts>()
        .add_systems(Update, save_and_restore)
        .add_observer(|_: On<SaveFinished>, mut counts: ResMut<Counts>| counts.saves += 1)
        .add_observer(|_: On<Restored>, mut counts: ResMut<Counts>| counts.restores += 1)
        .add_observer(|failed: On<SaveFailed>| -> Result { Err(failed.error.to_string().into()) })
        .add_observer(|failed: On<RestoreFailed>| -> Result { Err(failed.error.clone().into()) });
}

fn save_and_restore(world: &mut World) {
    let path = |world: &World| world.resource::<Slot>().0.clone();
    match world.resource::<Beat>().0 {
        130 => {
            // Loads block so that each cycle is the same, but the save is to run on its task.
            world.resource_mut::<SubSceneSettings>().blocking = false;
            world.save_in_background(SaveRequest::game().to_file(path(world)));
            world.resource_mut::<SubSceneSettings>().blocking = true;
        }
        // It waits for the save.
        140 => world.restore_game(SceneSource::file(path(world))),
        _ => {}
    }
}
