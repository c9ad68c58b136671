//! How a game asks for the `Prefab` of a file, and gets it.

use std::collections::{BTreeMap, VecDeque};

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{Prefab, internal::catch_and_report};

use super::{prefab::PrefabCache, reader::Reader};
use crate::{error::LoadError, job::Job, sealed::Sealed};

/// A prefab file to load, for [`PrefabExt::load_prefab`]. An asset path converts into one.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let folder = tempfile::tempdir().unwrap();
/// # let text = r#"(resources: {}, entities: {2: (components: {"Name": "goblin"})})"#;
/// # std::fs::write(folder.path().join("goblin.scn.ron"), text).unwrap();
/// # let file_path = folder.path().to_str().unwrap().to_owned();
/// # let mut game = Harness::new(bevy_asset::AssetPlugin { file_path, ..Default::default() });
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// game.step().world_mut().load_prefab(PrefabFile::new("goblin.scn.ron").reload_on_change());
///
/// game.step_until(Harness::WAIT_FRAMES, |world| !world.resource::<PrefabFiles>().is_loading());
/// assert!(game.world().resource::<PrefabFiles>().get("goblin.scn.ron").is_some());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PrefabFile {
    path: String,
    reload_on_change: bool,
}

impl PrefabFile {
    /// The `.scn.ron` file that the `AssetServer` finds by this asset path.
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            reload_on_change: false,
        }
    }

    /// Does a [`PrefabExt::reload_prefab`] whenever the `AssetServer` sees a change in this file, or
    /// in one that it has instances of. That needs Bevy's `file_watcher` feature.
    #[must_use]
    pub fn reload_on_change(mut self) -> Self {
        self.reload_on_change = true;
        self
    }
}

impl From<&str> for PrefabFile {
    fn from(path: &str) -> Self {
        Self::new(path)
    }
}

impl From<&String> for PrefabFile {
    fn from(path: &String) -> Self {
        Self::new(path)
    }
}

impl From<String> for PrefabFile {
    fn from(path: String) -> Self {
        Self::new(path)
    }
}

/// Loads prefab files into [`PrefabFiles`], from a [`World`] or from [`Commands`].
///
/// A file is read in the background, so its prefab is not there when the call returns. Wait for
/// [`PrefabReady`], or ask [`PrefabFiles`] in each frame.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let folder = tempfile::tempdir().unwrap();
/// # let text = r#"(resources: {}, entities: {2: (components: {"Name": "goblin"})})"#;
/// # std::fs::write(folder.path().join("goblin.scn.ron"), text).unwrap();
/// # let file_path = folder.path().to_str().unwrap().to_owned();
/// # let mut game = Harness::new(bevy_asset::AssetPlugin { file_path, ..Default::default() });
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// game.step().world_mut().load_prefab("goblin.scn.ron");
/// game.step_until(Harness::WAIT_FRAMES, |world| !world.resource::<PrefabFiles>().is_loading());
///
/// let world = game.world_mut();
/// let prefab = world.resource::<PrefabFiles>().get("goblin.scn.ron").unwrap().clone();
/// let goblin = world.instantiate(&prefab, ());
///
/// world.unload_prefab("goblin.scn.ron"); // The instance stays.
/// assert!(world.resource::<PrefabFiles>().get("goblin.scn.ron").is_none());
/// assert_eq!(world.get::<Name>(goblin).unwrap().as_str(), "goblin");
/// ```
pub trait PrefabExt: Sealed {
    /// Reads the file in the background, unless it has been read. That ends in [`PrefabReady`] or
    /// [`PrefabFailed`], at the start of a frame's first round. After a failure it tries again.
    ///
    /// With blocking loads, [`PrefabFiles`] has the outcome when this returns. Call it once the app
    /// runs, as in `Startup`, so that the file's types are registered.
    fn load_prefab(&mut self, file: impl Into<PrefabFile>);

    /// Reads the file again, for all later instances: those of variants and in scene files too. If
    /// that fails, the old content stays. It ends as [`Self::load_prefab`] does.
    fn reload_prefab(&mut self, path: impl Into<String>);

    /// Forgets the file, stops watching it and lets go of its asset handles. A load of it ends with
    /// no event. Instances stay, and so do the copies of its `Prefab` that the game holds.
    fn unload_prefab(&mut self, path: impl Into<String>);
}

/// The prefabs that [`PrefabExt::load_prefab`] has read, by their asset paths.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let folder = tempfile::tempdir().unwrap();
/// # let text = r#"(resources: {}, entities: {2: (components: {"Name": "goblin"})})"#;
/// # std::fs::write(folder.path().join("goblin.scn.ron"), text).unwrap();
/// # let file_path = folder.path().to_str().unwrap().to_owned();
/// # let mut game = Harness::new(bevy_asset::AssetPlugin { file_path, ..Default::default() });
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// fn ambush(prefabs: Res<PrefabFiles>, mut buffer: InstantiateCommands) {
///     if let Some(goblin) = prefabs.get("goblin.scn.ron") {
///         buffer.instantiate(goblin, Name::new("chief"));
///     }
/// }
/// game.step().world_mut().load_prefab("goblin.scn.ron");
/// game.world_mut().run_system_cached(ambush).unwrap();
/// assert_eq!(game.step().world().resource::<LifecycleStats>().births, 1);
/// ```
///
/// A `Prefab` is a value, so a copy that the game keeps does not follow a reload. Ask here each
/// time, or take the new one from [`PrefabReady`].
#[derive(Resource, Default)]
pub struct PrefabFiles {
    all: BTreeMap<String, Entry>,
    /// Each gives the prefab, and the files that it is made of.
    jobs: BTreeMap<String, Job<(Prefab, Vec<String>)>>,
    /// The outcomes whose events are due.
    ended: VecDeque<(String, Result<Prefab, LoadError>)>,
    /// Whether a file has been read again since the watcher last asked.
    has_reread: bool,
}

#[derive(Default)]
struct Entry {
    prefab: Option<Prefab>,
    error: Option<LoadError>,
    made_of: Vec<String>,
    watches: bool,
    /// Set from a reload until one succeeds.
    is_out_of_date: bool,
}

impl PrefabFiles {
    /// The latest prefab that has been read from `path` without a fault.
    pub fn get(&self, path: &str) -> Option<&Prefab> {
        self.all.get(path)?.prefab.as_ref()
    }

    /// Why the last load or reload of `path` failed, if it did.
    pub fn error(&self, path: &str) -> Option<&LoadError> {
        self.all.get(path)?.error.as_ref()
    }

    /// Whether any file is still being read.
    pub fn is_loading(&self) -> bool {
        !self.jobs.is_empty()
    }
}

impl core::fmt::Debug for PrefabFiles {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_set().entries(self.all.keys()).finish()
    }
}

/// A prefab file has been read, or has been made again because it or a file in it was reloaded.
///
/// It is triggered at the start of a frame's first round. It comes again for each reload, and for
/// each `load_prefab` of a file that has been read.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let folder = tempfile::tempdir().unwrap();
/// # let text = r#"(resources: {}, entities: {2: (components: {"Name": "goblin"})})"#;
/// # std::fs::write(folder.path().join("goblin.scn.ron"), text).unwrap();
/// # let file_path = folder.path().to_str().unwrap().to_owned();
/// # let mut game = Harness::new(bevy_asset::AssetPlugin { file_path, ..Default::default() });
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// game.add_observer(|ready: On<PrefabReady>, mut buffer: InstantiateCommands| {
///     if ready.path == "goblin.scn.ron" {
///         buffer.instantiate(&ready.prefab, Name::new("chief"));
///     }
/// });
/// game.step().world_mut().load_prefab("goblin.scn.ron");
/// assert_eq!(game.step_frames(2).world().resource::<LifecycleStats>().births, 1);
/// ```
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct PrefabReady {
    /// The file's asset path.
    pub path: String,
    /// What [`PrefabFiles::get`] gives for it.
    pub prefab: Prefab,
}

/// A prefab file could not be loaded or reloaded. What was read from it before still serves.
///
/// It is triggered at the start of a frame's first round. The error is logged too.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let folder = tempfile::tempdir().unwrap();
/// # let file_path = folder.path().to_str().unwrap().to_owned();
/// # let mut game = Harness::new(bevy_asset::AssetPlugin { file_path, ..Default::default() });
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// #[derive(Resource, Default)]
/// struct Broken(Vec<String>);
///
/// game.init_resource::<Broken>();
/// game.add_observer(|failed: On<PrefabFailed>, mut broken: ResMut<Broken>| {
///     broken.0.push(failed.path.clone());
/// });
/// game.step().world_mut().load_prefab("missing.scn.ron");
/// assert_eq!(game.step().world().resource::<Broken>().0, ["missing.scn.ron"]);
/// ```
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct PrefabFailed {
    /// The asset path that was asked for. The fault may be in a file that it leads to.
    pub path: String,
    /// Why.
    pub error: LoadError,
}

fn files(world: &mut World) -> &mut PrefabFiles {
    world.get_resource_or_init::<PrefabFiles>().into_inner()
}

impl PrefabExt for World {
    fn load_prefab(&mut self, file: impl Into<PrefabFile>) {
        let (file, files) = (file.into(), files(self));
        let entry = files.all.entry(file.path.clone()).or_default();
        let starts_watching = file.reload_on_change && !entry.watches;
        entry.watches |= file.reload_on_change;
        match (&entry.prefab, &entry.error) {
            _ if starts_watching => start(self, file.path),
            _ if files.jobs.contains_key(&file.path) => {}
            (Some(prefab), None) => files.ended.push_back((file.path, Ok(prefab.clone()))),
            _ => start(self, file.path),
        }
        collect(self);
    }

    fn reload_prefab(&mut self, path: impl Into<String>) {
        reload(self, path.into(), false);
    }

    fn unload_prefab(&mut self, path: impl Into<String>) {
        let (path, files) = (path.into(), files(self));
        files.all.remove(&path);
        files.jobs.remove(&path);
        files.ended.retain(|(ended, _)| *ended != path);
        let is_needed = (files.all.values()).any(|it| it.watches && it.made_of.contains(&path));
        let cache = self.get_resource_or_init::<PrefabCache>();
        cache.remove(&path);
        if !is_needed {
            cache.unwatch(&path);
        }
    }
}

impl PrefabExt for Commands<'_, '_> {
    fn load_prefab(&mut self, file: impl Into<PrefabFile>) {
        let file = file.into();
        self.queue(move |world: &mut World| world.load_prefab(file));
    }

    fn reload_prefab(&mut self, path: impl Into<String>) {
        let path = path.into();
        self.queue(move |world: &mut World| world.reload_prefab(path));
    }

    fn unload_prefab(&mut self, path: impl Into<String>) {
        let path = path.into();
        self.queue(move |world: &mut World| world.unload_prefab(path));
    }
}

pub(super) fn reload(world: &mut World, path: String, watches: bool) {
    let entry = files(world).all.entry(path.clone()).or_default();
    entry.is_out_of_date = true;
    entry.watches |= watches;
    start(world, path);
    collect(world);
}

/// Starts to make the prefab, in place of a job that may be out of date.
fn start(world: &mut World, path: String) {
    let entry = files(world).all.entry(path.clone()).or_default();
    let (watches, rereads, own) = (entry.watches, entry.is_out_of_date, path.clone());
    let reader = Reader::new(world).watching(watches);
    let job = Job::start(world, async move { reader.prefab(&own, rereads).await });
    files(world).jobs.insert(path, job);
}

/// Takes the outcomes of the jobs that have ended.
fn collect(world: &mut World) {
    loop {
        let files = files(world);
        let poll = |(path, job): (&String, &Job<_>)| Some((path.clone(), job.poll()?));
        let Some((path, outcome)) = files.jobs.iter().find_map(poll) else {
            return;
        };
        files.jobs.remove(&path);
        let entry = files.all.entry(path.clone()).or_default();
        let outcome = outcome.map_err(|error| error.in_file(&path));
        let outcome = outcome.map(|(prefab, made_of)| {
            (entry.prefab, entry.made_of) = (Some(prefab.clone()), made_of);
            prefab
        });
        entry.error = outcome.as_ref().err().cloned();
        if let Some(error) = &entry.error {
            log::error!("{error}");
        }
        let was_reread = outcome.is_ok() && core::mem::take(&mut entry.is_out_of_date);
        files.ended.push_back((path.clone(), outcome));
        if was_reread {
            files.has_reread = true;
            // The edit may be the mend of a failure, and a job may have taken the old content.
            let follows = |&(other, entry): &(&String, &Entry)| {
                let is_open = entry.error.is_some() || files.jobs.contains_key(other);
                *other != path && (is_open || entry.made_of.contains(&path))
            };
            let others = files.all.iter().filter(follows).map(|it| it.0.clone());
            for other in others.collect::<Vec<_>>() {
                start(world, other);
            }
        }
    }
}

/// Triggers the events that are due. Returns whether a file has been read again.
pub(super) fn announce(world: &mut World) -> bool {
    let is_busy = |it: &PrefabFiles| it.is_loading() || !it.ended.is_empty() || it.has_reread;
    if !world.get_resource().is_some_and(is_busy) {
        return false;
    }
    collect(world);
    // What the observers ask for waits, so that a retry after each failure cannot hang the frame.
    for (path, outcome) in core::mem::take(&mut files(world).ended) {
        catch_and_report(world, "an observer of a prefab file", |world| {
            match outcome {
                Ok(prefab) => world.trigger(PrefabReady { path, prefab }),
                Err(error) => world.trigger(PrefabFailed { path, error }),
            }
            world.flush();
        });
    }
    core::mem::take(&mut files(world).has_reread)
}

/// Each prefab file whose last load failed, with the error and whether an older prefab serves.
pub fn failed_prefabs(world: &World) -> Vec<(String, LoadError, bool)> {
    let all = world.get_resource::<PrefabFiles>().into_iter();
    let failure = |(path, entry): (&String, &Entry)| {
        Some((path.clone(), entry.error.clone()?, entry.prefab.is_some()))
    };
    all.flat_map(|it| &it.all).filter_map(failure).collect()
}
