//! Replaces a file whole, or leaves it as it was.

use core::sync::atomic::{AtomicU64, Ordering};
use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use super::error::SaveError;
use crate::platform::IS_WEB;

const PREFIX: &str = ".save-";
const SUFFIX: &str = ".partial";

/// A write's place in the order in which this process asked for them.
pub(super) struct Ticket(u64);

impl Ticket {
    pub fn take() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// Does nothing if a write that was asked for later has already replaced the file.
    pub fn write(self, path: &Path, bytes: &[u8]) -> Result<(), SaveError> {
        static LATEST: Mutex<BTreeMap<PathBuf, u64>> = Mutex::new(BTreeMap::new());
        let written = follow_links(path).and_then(|file| {
            let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
            if latest.get(&file).is_none_or(|&later| later < self.0) {
                replace(&file, bytes)?;
                latest.insert(file, self.0);
            }
            Ok(())
        });
        written.map_err(|source| SaveError::Io {
            path: path.to_owned(),
            source,
        })
    }
}

/// The full path of the file that `path` leads to, which need not exist. Its folder does afterwards.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    if IS_WEB {
        let cause = "a browser has no files on disk. Store the save's bytes instead";
        return Err(io::Error::new(io::ErrorKind::Unsupported, cause));
    }
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let (folder, name) = (path.parent().zip(path.file_name())).ok_or_else(not_a_file)?;
        if !path.is_symlink() {
            fs::create_dir_all(folder)?;
            return Ok(folder.canonicalize()?.join(name));
        }
        path = folder.join(path.read_link()?);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

fn not_a_file() -> io::Error {
    let cause = "it is a folder, a pipe or a device, and not a file";
    io::Error::new(io::ErrorKind::InvalidInput, cause)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = path.metadata().ok();
    match &old {
        Some(old) if !old.is_file() => return Err(not_a_file()),
        Some(old) if old.permissions().readonly() => {
            let cause = "the file is read-only";
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, cause));
        }
        _ => {}
    }
    let folder = path.parent().ok_or_else(not_a_file)?;
    clear_abandoned(folder);

    // `File::create_new` gives the permissions of any new file, and not those of a secret.
    let mut partial = (tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX))
        .make_in(folder, |path| File::create_new(path))?;
    // Tells other processes that it is in use. Where files cannot be locked, none is cleared.
    _ = partial.as_file().try_lock();
    if let Some(old) = old {
        partial.as_file().set_permissions(old.permissions())?;
    }
    partial.as_file_mut().write_all(bytes)?;
    partial.as_file().sync_all()?;
    partial.persist(path)?;
    // The new name is on the disk only once its folder is. The save has landed either way.
    #[cfg(unix)]
    if let Err(error) = File::open(folder).and_then(|folder| folder.sync_all()) {
        log::warn!("{}: cannot be synced: {error}", folder.display());
    }
    Ok(())
}

/// Removes the partial files of processes that were killed while they saved.
fn clear_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name.starts_with(PREFIX)
            && name.ends_with(SUFFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            _ = fs::remove_file(entry.path());
        }
    }
}
