//! From a save back into the world.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::internal::ShuttingDown;

use super::{policy::SavedResources, select};
use crate::{
    content::Anchors,
    error::{LastFailures, LoadError, LoadErrorKind},
    events::{RestoreFailed, Restored},
    file::{FileSection, Reader},
    format::{SaveHeader, SubSceneMemory},
    level::{Level, Levels},
    load::{Job, Loader, remove_resource, sentence},
    source::{NamedSources, SceneSource},
    subscene::{LoadSubScene, SubScene},
};

/// The restores under way, oldest first.
#[derive(Resource, Default)]
pub(crate) struct Restores(Vec<Restore>);

struct Restore {
    /// `None` for a whole game.
    target: Option<Entity>,
    source: SceneSource,
    job: Job<(SaveHeader, FileSection)>,
    /// Set once the file has passed every check. From then on the old entities go.
    save: Option<(SaveHeader, FileSection)>,
}

impl Restores {
    /// Starts a restore, in place of one for the same target that is still being read.
    pub fn request(world: &mut World, target: Option<Entity>, source: SceneSource) {
        world.resource_mut::<LastFailures>().restore = None;
        let reader = Reader::new(world);
        let resolved = NamedSources::resolve(world, &source);
        let job = Job::start(world, async move {
            let (header, save) = reader.save(&resolved?).await?;
            check_kind(&header, &save, target.is_some())?;
            Ok((header, save))
        });
        let mut restores = world.get_resource_or_init::<Self>();
        restores
            .0
            .retain(|restore| restore.target != target || restore.save.is_some());
        restores.0.push(Restore {
            target,
            source,
            job,
            save: None,
        });
    }

    /// Clears the way for the oldest restore, once it is read. They take turns, so none mix.
    pub fn update(loader: &mut Loader, world: &mut World) {
        while let Some(mut restore) = Self::take_oldest(world) {
            if world.contains_resource::<ShuttingDown>() {
                restore.target.inspect(|&target| loader.end_claim(target));
                continue;
            }
            match restore.advance(loader, world) {
                Ok(()) => return world.resource_mut::<Self>().0.insert(0, restore),
                Err(error) => restore.fail(loader, error),
            }
        }
    }

    pub fn enter(loader: &mut Loader, world: &mut World) {
        let Some(mut restore) = Self::take_oldest(world) else {
            return;
        };
        if let Err(error) = restore.check_target(world) {
            return restore.fail(loader, error);
        }
        let target = restore.target;
        match restore.save.take_if(|_| clear_way(loader, world, target)) {
            Some((header, save)) => write(loader, world, target, header, save),
            None => world.resource_mut::<Self>().0.insert(0, restore),
        }
    }

    fn take_oldest(world: &mut World) -> Option<Restore> {
        let mut all = world
            .get_resource_mut::<Self>()
            .filter(|all| !all.0.is_empty())?;
        Some(all.0.remove(0))
    }
}

impl Restore {
    fn advance(&mut self, loader: &mut Loader, world: &mut World) -> Result<(), LoadError> {
        self.check_target(world)?;
        if loader.entry_follows
            && let Some(result) = self.job.poll()
        {
            self.save = Some(result?);
        }
        if self.save.is_some() {
            clear_way(loader, world, self.target);
        }
        Ok(())
    }

    fn check_target(&self, world: &World) -> Result<(), LoadError> {
        match self
            .target
            .filter(|&target| world.get_entity(target).is_err())
        {
            Some(target) => {
                let cause = format!("entity {target}, which it was to be restored into, is gone");
                Err(LoadError::new(LoadErrorKind::BadReference, cause))
            }
            None => Ok(()),
        }
    }

    fn fail(self, loader: &mut Loader, error: LoadError) {
        let (subscene, error) = (self.target, error.in_file(&self.source));
        log::error!("{error}");
        subscene.inspect(|&subscene| loader.end_claim(subscene));
        loader.later(move |world| {
            world.resource_mut::<LastFailures>().restore = Some(error.clone());
            world.trigger(RestoreFailed { subscene, error });
        });
    }
}

fn check_kind(
    header: &SaveHeader,
    save: &FileSection,
    wants_subscene: bool,
) -> Result<(), LoadError> {
    let has_subscene = |key| {
        save.entities
            .iter()
            .any(|e| e.key == key && e.get::<SubScene>().is_some())
    };
    let cause = match header.subscene {
        None if wants_subscene => "this is a whole game. Open it with `restore_game`",
        Some(_) if !wants_subscene => "this is one subscene. Open it with `restore_subscene`",
        Some(key) if !has_subscene(key) => "the subscene that the header names is not in the file",
        _ => return Ok(()),
    };
    Err(LoadError::new(LoadErrorKind::WrongFormat, cause))
}

/// DestroyRequests all that a save of `target` would hold. Returns whether nothing of that is left.
fn clear_way(loader: &mut Loader, world: &mut World, target: Option<Entity>) -> bool {
    if let Some(subscene) = target {
        return loader.claim(world, subscene);
    }
    Levels::cancel_incoming(world);
    let old = select::game(world);
    let is_clear = old.is_empty();
    let root = Levels::ensure_root(world);
    sentence(world, root, old);
    is_clear
}

fn write(
    loader: &mut Loader,
    world: &mut World,
    target: Option<Entity>,
    header: SaveHeader,
    mut save: FileSection,
) {
    let mut all = Vec::with_capacity(save.entities.len());
    let mut subscenes = Vec::new();
    for saved in &save.entities {
        let existing = target.filter(|_| Some(saved.key) == header.subscene);
        let entity = existing.unwrap_or_else(|| world.spawn_empty().id());
        all.push(entity);
        if saved.get::<SubScene>().is_some() {
            subscenes.push((
                entity,
                saved.get::<LoadSubScene>().copied().unwrap_or_default(),
            ));
        }
    }
    let saved = world.get_resource::<SavedResources>();
    let is_saved = |path: &&String| saved.is_some_and(|saved| saved.0.contains(path.as_str()));
    for path in header
        .absent_resources
        .iter()
        .filter(is_saved)
        .collect::<Vec<_>>()
    {
        remove_resource(world, path);
    }
    let skipped = core::mem::take(&mut save.skipped);
    save.write(world, &all, &mut Anchors::default(), |_, _, _| {});

    for (subscene, load) in subscenes {
        let Ok(mut entity) = world.get_entity_mut(subscene) else {
            continue;
        };
        // As saved, whatever `load_at_start` has just done to it.
        entity.insert(load);
        let memory = entity.take::<SubSceneMemory>().unwrap_or_default();
        if target.is_none() && entity.contains::<Level>() {
            Levels::activate(world, subscene);
        }
        loader.resume(world, subscene, memory);
    }
    all.retain(|&entity| Some(entity) != target);
    let restored = Restored {
        subscene: target,
        entities: all,
        skipped,
    };
    loader.later(move |world| world.trigger(restored));
}
