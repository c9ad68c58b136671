//! Saves that are copied in the frame, and encoded and written on a task.

use std::path::PathBuf;

use bevy_ecs::prelude::*;
use bevy_lifespan_core::internal::{Activity, RoundKind};
use crossbeam_channel::{Receiver, Sender};

use super::{
    data::SaveData, encode::encode, error::SaveError, extract::snapshot, request::SaveRequest,
    write::Ticket,
};
use crate::{
    file::{SaveQueue, with_stack_for},
    platform::IS_WEB,
    sealed::Sealed,
    settings::SubSceneSettings,
};

/// A background save has succeeded, and its file, if it has one, is on the disk.
///
/// It is triggered in the first round after the task has ended. `save_game` and `save_with` return
/// their outcome, and trigger nothing.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Resource, Default)]
/// struct Storage(Vec<u8>);
///
/// let mut game = Harness::default();
/// game.init_resource::<Storage>();
/// game.add_observer(|finished: On<SaveFinished>, mut storage: ResMut<Storage>| {
///     storage.0 = finished.data.bytes().to_vec();
/// });
/// game.step().world_mut().save_in_background(SaveRequest::game());
///
/// game.world_mut().shut_down(); // It waits for the save.
/// assert!(!game.world().resource::<Storage>().0.is_empty());
/// ```
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct SaveFinished {
    /// The subscene that was saved, or `None` for a whole game.
    pub subscene: Option<Entity>,
    /// The file that the request named.
    pub path: Option<PathBuf>,
    /// The bytes, and what they leave out.
    pub data: SaveData,
}

/// A background save has failed. A file that was there is whole.
///
/// It is triggered where [`SaveFinished`] would be. The error is logged too.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Resource, Default)]
/// struct Dialog(String);
///
/// let mut game = Harness::default();
/// game.init_resource::<Dialog>();
/// game.add_observer(|failed: On<SaveFailed>, mut dialog: ResMut<Dialog>| {
///     dialog.0 = failed.error.to_string();
/// });
/// let rock = game.world_mut().spawn(Name::new("rock")).id();
/// game.step().world_mut().save_in_background(SaveRequest::subscene(rock));
///
/// game.world_mut().shut_down(); // It waits for the save.
/// assert!(game.world().resource::<Dialog>().0.contains("not a subscene"));
/// ```
#[derive(Event, Debug)]
#[non_exhaustive]
pub struct SaveFailed {
    /// The subscene that was to be saved, or `None` for a whole game.
    pub subscene: Option<Entity>,
    /// The file that the request named.
    pub path: Option<PathBuf>,
    /// Why.
    pub error: SaveError,
}

/// Saves without stalling the frame, from a [`World`] or from [`Commands`].
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("auto.save");
/// let mut game = Harness::default();
/// game.add_observer(|failed: On<SaveFailed>| eprintln!("{}", failed.error));
/// game.world_mut().save_in_background(SaveRequest::game().to_file(&path));
///
/// game.world_mut().shut_down(); // It waits for the save.
/// assert!(path.exists());
/// ```
pub trait BackgroundSaveExt: Sealed {
    /// Copies what the save holds now, and encodes and writes it on a task. It ends in
    /// [`SaveFinished`] or [`SaveFailed`], in the order in which the saves were asked for.
    ///
    /// Shutdown waits for it, and so does a restore from a file.
    fn save_in_background(&mut self, request: SaveRequest);
}

type Outcome = (SaveRequest, Result<SaveData, SaveError>);

#[derive(Resource)]
struct BackgroundSaves {
    queue: SaveQueue,
    sender: Sender<Outcome>,
    outcomes: Receiver<Outcome>,
}

impl FromWorld for BackgroundSaves {
    fn from_world(world: &mut World) -> Self {
        let (sender, outcomes) = crossbeam_channel::unbounded();
        Self {
            queue: world.get_resource_or_init::<SaveQueue>().clone(),
            sender,
            outcomes,
        }
    }
}

/// For a world that ends without a shutdown.
impl Drop for BackgroundSaves {
    fn drop(&mut self) {
        self.queue.run_all();
    }
}

impl BackgroundSaveExt for World {
    fn save_in_background(&mut self, request: SaveRequest) {
        let ticket = Ticket::take();
        let copied = SaveError::catching(|| snapshot(self, request.subscene));
        let settings = SubSceneSettings::of(self);
        let saves = self.get_resource_or_init::<BackgroundSaves>();
        let sender = saves.sender.clone();
        saves.queue.push(move || {
            let outcome = with_stack_for(settings.max_nesting, || {
                SaveError::catching(|| encode(copied?, &request, ticket))
            });
            if let Err(error) = &outcome {
                log::error!("{error}");
            }
            _ = sender.send((request, outcome));
        });
        // In a browser the task would get this same thread, and the page may close before that.
        if settings.blocking || IS_WEB {
            saves.queue.run_all();
        }
    }
}

impl BackgroundSaveExt for Commands<'_, '_> {
    fn save_in_background(&mut self, request: SaveRequest) {
        self.queue(move |world: &mut World| world.save_in_background(request));
    }
}

/// Triggers the events of the saves that have ended. At shutdown it waits for them first.
pub(super) fn report_saves(world: &mut World, kind: RoundKind) -> Activity {
    let Some(saves) = world.get_resource::<BackgroundSaves>() else {
        return Activity::Idle;
    };
    if kind == RoundKind::Shutdown {
        saves.queue.run_all();
    }
    // Not those that the observers ask for, or this might never end.
    let ended = saves.outcomes.len();
    for _ in 0..ended {
        let saves = world.get_resource::<BackgroundSaves>();
        let Some((request, outcome)) = saves.and_then(|saves| saves.outcomes.try_recv().ok())
        else {
            break;
        };
        let SaveRequest { subscene, path, .. } = request;
        match outcome {
            Ok(data) => world.trigger(SaveFinished {
                subscene,
                path,
                data,
            }),
            Err(error) => world.trigger(SaveFailed {
                subscene,
                path,
                error,
            }),
        }
    }
    Activity::worked_if(ended > 0)
}
