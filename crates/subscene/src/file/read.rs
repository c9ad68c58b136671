//! From a source to its bytes, within the size limit.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read},
    path::Path,
};

use bevy_asset::AssetServerMode;
use bevy_tasks::futures_lite::AsyncReadExt;

use super::context::ReadContext;
use crate::{
    error::{LoadError, LoadErrorKind},
    platform::IS_WEB,
    source::{Origin, SceneSource},
};

fn unreadable(error: impl core::fmt::Display) -> LoadError {
    LoadError::new(
        LoadErrorKind::Unreadable,
        format!("cannot be read: {error}"),
    )
}

impl ReadContext {
    pub async fn bytes<'s>(&self, source: &'s SceneSource) -> Result<Cow<'s, [u8]>, LoadError> {
        let bytes: Cow<[u8]> = match &source.0 {
            Origin::File(path) => self.file(path)?.into(),
            Origin::Asset(path) => self.asset(path).await?.into(),
            Origin::Text(text) => text.as_bytes().into(),
            Origin::Bytes(bytes) => bytes[..].into(),
            Origin::WorldAsset(_) | Origin::Named(_) | Origin::Code(_) => {
                let cause = "only a file, an asset, a text or bytes can hold a save";
                return Err(LoadError::new(LoadErrorKind::WrongFormat, cause));
            }
        };
        self.check_size(bytes.len() as u64)?;
        Ok(bytes)
    }

    fn check_size(&self, bytes: u64) -> Result<(), LoadError> {
        let limit = self.settings.max_bytes;
        if bytes <= limit {
            return Ok(());
        }
        let cause =
            format!("is larger than the limit of {limit} bytes (`SubSceneSettings::max_bytes`)");
        Err(LoadError::new(LoadErrorKind::PastLimit, cause))
    }

    /// One more than the limit, which is enough to tell that a stream is past it.
    fn most_to_read(&self) -> u64 {
        self.settings.max_bytes.saturating_add(1)
    }

    fn file(&self, path: &Path) -> Result<Vec<u8>, LoadError> {
        if IS_WEB {
            let cause = "a browser has no files on disk. Use `SceneSource::asset` or \
                         `SceneSource::bytes`";
            return Err(LoadError::new(LoadErrorKind::Unsupported, cause));
        }
        let metadata = path.metadata().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => match std::path::absolute(path) {
                Ok(full) if full != path => {
                    unreadable(format!("there is no such file as {}", full.display()))
                }
                _ => unreadable("there is no such file"),
            },
            _ => unreadable(error),
        })?;
        if metadata.is_dir() {
            return Err(unreadable("it is a folder, not a file"));
        }
        self.check_size(metadata.len())?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        let file = File::open(path).map_err(unreadable)?;
        Read::take(file, self.most_to_read())
            .read_to_end(&mut bytes)
            .map_err(unreadable)?;
        Ok(bytes)
    }

    async fn asset(&self, path: &str) -> Result<Vec<u8>, LoadError> {
        let server = self.assets.server()?;
        let path = self.assets.parse_path(path)?;
        let source = server.get_source(path.source()).map_err(unreadable)?;
        let reader = match server.mode() {
            AssetServerMode::Unprocessed => source.reader(),
            AssetServerMode::Processed => source.processed_reader().map_err(unreadable)?,
        };
        let file = reader.read(path.path()).await.map_err(unreadable)?;
        let mut bytes = Vec::new();
        let mut file = AsyncReadExt::take(file, self.most_to_read());
        file.read_to_end(&mut bytes).await.map_err(unreadable)?;
        Ok(bytes)
    }
}
