//! Follows instances from file to file, and finds cycles and excess before anything is expanded.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use super::{
    cache::{PrefabCache, Reading},
    file::{CheckedFile, Use},
};
use crate::{
    error::{LoadError, LoadErrorKind},
    file::{context::ReadContext, document::Document, text::TextFile},
    settings::SubSceneSettings,
    source::{Origin, SceneSource},
};

/// The prefab files of one load.
pub(in crate::file) struct Resolver<'a> {
    pub(super) context: &'a ReadContext,
    cache: &'a PrefabCache,
    watches: bool,
    files: BTreeMap<String, (Arc<CheckedFile>, Size)>,
}

/// What something comes to once its instances are written out.
#[derive(Clone, Copy, Default)]
struct Size {
    entities: u64,
    bytes: u64,
    /// How many prefab files its longest chain has.
    depth: usize,
}

impl Size {
    fn add(&mut self, each: Self, count: u64) {
        self.entities = (self.entities).saturating_add(each.entities.saturating_mul(count));
        self.bytes = self.bytes.saturating_add(each.bytes.saturating_mul(count));
        self.depth = self.depth.max(each.depth);
    }

    fn check(self, settings: &SubSceneSettings) -> Result<(), LoadError> {
        let (what, limit, setting) = if self.depth > settings.max_prefab_nesting {
            let limit = settings.max_prefab_nesting as u64;
            ("prefab files nest deeper", limit, "max_prefab_nesting")
        } else if self.entities > settings.max_prefab_entities as u64 {
            let limit = settings.max_prefab_entities as u64;
            let what = "prefab instances expand to more entities";
            (what, limit, "max_prefab_entities")
        } else if self.bytes > settings.max_bytes {
            let what = "prefab instances expand to more bytes";
            (what, settings.max_bytes, "max_bytes")
        } else {
            return Ok(());
        };
        let cause = format!("{what} than the limit of {limit} (`SubSceneSettings::{setting}`)");
        Err(LoadError::new(LoadErrorKind::PastLimit, cause))
    }
}

/// A file whose instances are being followed.
struct Open {
    file: Arc<CheckedFile>,
    /// Held so that other loads find the file until it is cached. A reload has none.
    reading: Option<Arc<Reading>>,
    /// How many of its uses are in `size`.
    done: usize,
    size: Size,
}

/// An error, and the instances that lead to its file, as `file:line` from the outside in.
struct Fault(LoadError, Vec<String>);

impl From<Fault> for LoadError {
    fn from(Fault(mut error, way): Fault) -> Self {
        if !way.is_empty() {
            error.cause += &format!(". This prefab is reached from {}", way.join(", through "));
        }
        error
    }
}

fn place(file: impl core::fmt::Display, line: Option<usize>) -> String {
    line.map_or_else(|| file.to_string(), |line| format!("{file}:{line}"))
}

impl<'a> Resolver<'a> {
    /// If it `watches`, each file that it meets is read again when it changes.
    pub fn new(context: &'a ReadContext, cache: &'a PrefabCache, watches: bool) -> Self {
        Self {
            context,
            cache,
            watches,
            files: BTreeMap::new(),
        }
    }

    /// A file that has been resolved.
    pub(super) fn file(&self, path: &str) -> &CheckedFile {
        &self.files[path].0
    }

    pub fn into_paths(self) -> Vec<String> {
        self.files.into_keys().collect()
    }

    /// Resolves the prefab at `path`. If it `rereads`, a sound file replaces the cached one.
    pub async fn prefab(&mut self, path: &str, rereads: bool) -> Result<(), LoadError> {
        self.follow(path, rereads, None).await?;
        Ok(())
    }

    /// Resolves the instances in a scene, and returns whether it has any. A `WorldAsset` has no text.
    pub async fn scene(
        &mut self,
        source: &SceneSource,
        text: Option<&TextFile<'_>>,
        document: &Document,
    ) -> Result<bool, LoadError> {
        let own_path = match &source.0 {
            Origin::Asset(path) => Some(path.as_str()),
            _ => None,
        };
        let (uses, mut total) = (Use::all_in(&document.entities), Size::default());
        for used in &uses {
            let size = self.follow(&used.path, false, own_path).await;
            let size = size.map_err(|mut fault| {
                let line = text.and_then(|text| text.line_of(used.spot()));
                fault.1.insert(0, place(source, line));
                fault
            })?;
            total.add(size, used.count);
            (total.check(&self.context.settings)).map_err(|mut error| {
                error.cause += &format!(", with those of {}", used.path);
                match text {
                    Some(text) => text.locate(used.spot(), error),
                    None => error,
                }
            })?;
        }
        Ok(!uses.is_empty())
    }

    async fn follow(
        &mut self,
        path: &str,
        rereads: bool,
        scene: Option<&str>,
    ) -> Result<Size, Fault> {
        let mut open = Vec::new();
        let outcome = self.walk(path, rereads, scene, &mut open).await;
        outcome.map_err(|error| {
            let instance = |Open { file, done, .. }: &Open| {
                let line = file.line_of(self.context, file.uses[*done].spot());
                place(&file.path, line)
            };
            Fault(error, open.iter().map(instance).collect())
        })
    }

    /// Depth first, with each file once. After an error, `open` is the way to its file.
    async fn walk(
        &mut self,
        first: &str,
        rereads: bool,
        scene: Option<&str>,
        open: &mut Vec<Open>,
    ) -> Result<Size, LoadError> {
        let (context, cache) = (self.context, self.cache);
        let mut outer: HashSet<_> = scene.map(str::to_owned).into_iter().collect();
        let mut path = first.to_owned();
        loop {
            let mut size = self.files.get(&path).map(|&(_, size)| size);
            if size.is_none() {
                if !outer.insert(path.clone()) {
                    let cause = "this file contains an instance of itself";
                    return Err(LoadError::new(LoadErrorKind::ContainsItself, cause).in_file(path));
                }
                let least = Size {
                    depth: open.len() + 1,
                    ..Size::default()
                };
                (least.check(&context.settings)).map_err(|error| error.in_file(&path))?;
                if self.watches {
                    cache.watch(&path);
                }
                let reading = (!rereads || !open.is_empty()).then(|| cache.reading(&path));
                let file = read(context, &path, reading.as_deref()).await;
                open.push(Open::new(file.map_err(|it| it.in_file(&path))?, reading));
            }
            // Closes the files that are complete, up to the next use of one that is not.
            path = loop {
                let Some(mut last) = open.pop() else {
                    return Ok(size.unwrap_or_default());
                };
                if let Some(size) = size {
                    last.size.add(size, last.file.uses[last.done].count);
                    last.done += 1;
                }
                if let Some(next) = last.file.uses.get(last.done).map(|it| it.path.clone()) {
                    open.push(last);
                    break next;
                }
                outer.remove(&last.file.path);
                size = Some(self.close(last)?);
            };
        }
    }

    fn close(&mut self, open: Open) -> Result<Size, LoadError> {
        let Open { file, mut size, .. } = open;
        size.depth += 1;
        (size.check(&self.context.settings)).map_err(|error| error.in_file(&file.path))?;
        match open.reading {
            Some(_) => self.cache.keep(&file),
            None => self.cache.replace(&file),
        }
        self.files.insert(file.path.clone(), (file, size));
        Ok(size)
    }
}

async fn read(
    context: &ReadContext,
    path: &str,
    shared: Option<&Reading>,
) -> Result<Arc<CheckedFile>, LoadError> {
    let read = || async { CheckedFile::read(context, path).await.map(Arc::new) };
    match shared {
        // A blocking load cannot wait for a task, which may need this very thread.
        Some(reading) if reading.is_initialized() || !context.settings.blocking => {
            reading.get_or_try_init(read).await.cloned()
        }
        _ => read().await,
    }
}

impl Open {
    fn new(file: Arc<CheckedFile>, reading: Option<Arc<Reading>>) -> Self {
        // An instance is the root of its prefab, and is counted there.
        let plain = file.parts.iter().filter(|part| part.instance_of.is_none());
        let size = Size {
            entities: plain.count() as u64,
            bytes: file.text.len() as u64,
            depth: 0,
        };
        Self {
            file,
            reading,
            done: 0,
            size,
        }
    }
}
