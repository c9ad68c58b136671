//! The game's clock, and the saves that it makes in the background.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_lifespan::prelude::*;

const STEPS_BETWEEN_SAVES: u32 = 225;

pub fn plugin(app: &mut App) {
    app.init_resource::<Tick>()
        .save_resource::<Tick>()
        .add_systems(
            FixedLast,
            (count, save.run_if(resource_exists::<Autosaves>)).chain(),
        )
        .add_observer(note_saved)
        .add_observer(note_failed);
}

/// How many fixed steps have been played.
#[derive(Resource, Reflect, Default, Clone, Copy, Debug, PartialEq, Eq)]
#[type_path = "dungeon"]
pub struct Tick(pub u32);

/// Insert this to turn autosaves on.
#[derive(Resource, Debug)]
pub struct Autosaves {
    folder: PathBuf,
    started: usize,
    /// The files that are whole, or why one is not, oldest first.
    pub ended: Vec<Result<PathBuf, String>>,
}

impl Autosaves {
    /// Saves into `folder`, each time to a new file.
    pub fn to(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            started: 0,
            ended: Vec::new(),
        }
    }

    /// Whether no save is still being written.
    pub fn is_idle(&self) -> bool {
        self.ended.len() == self.started
    }
}

fn count(mut tick: ResMut<Tick>) {
    tick.0 += 1;
}

fn save(tick: Res<Tick>, mut saves: ResMut<Autosaves>, mut commands: Commands) {
    if tick.0.is_multiple_of(STEPS_BETWEEN_SAVES) {
        let path = saves.folder.join(format!("step-{}.save", tick.0));
        commands.save_in_background(SaveRequest::game().to_file(path));
        saves.started += 1;
    }
}

fn note_saved(saved: On<SaveFinished>, mut saves: If<ResMut<Autosaves>>) {
    saves.ended.extend(saved.path.clone().map(Ok));
}

fn note_failed(failed: On<SaveFailed>, mut saves: If<ResMut<Autosaves>>) {
    saves.ended.push(Err(failed.error.to_string()));
}
