use core::sync::atomic::{AtomicU32, Ordering};
use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

/// Writes beside `path` and renames, so that a crash or a full disk leaves the old file whole.
pub(super) fn atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    static WRITES: AtomicU32 = AtomicU32::new(0);

    // Through a symbolic link, not over it.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    path.parent().map(fs::create_dir_all).transpose()?;
    let number = WRITES.fetch_add(1, Ordering::Relaxed);
    let partial = path.with_file_name(format!(".save-{}-{number}.partial", std::process::id()));
    let written = File::create(&partial).and_then(|mut file| {
        if let Ok(old) = path.metadata().map(|old| old.permissions()) {
            file.set_permissions(old)?;
        }
        file.write_all(bytes)?;
        file.sync_all()?;
        drop(file);
        fs::rename(&partial, &path)
    });
    if written.is_err() {
        let _ = fs::remove_file(&partial);
    }
    written
}
