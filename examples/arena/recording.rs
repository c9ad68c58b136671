//! Writes the lifecycle trace to the files that the command line names.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use bevy_app::App;
use bevy_lifespan::{InspectExt, TracePlugin};
use clap::Args;

/// Each birth and each death is one event. A longer battle keeps its latest.
const EVENTS: usize = 1_000_000;

#[derive(Args, Debug)]
pub struct Recording {
    /// Write the lifecycle trace as JSON, for Perfetto
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,

    /// Write the lifecycle trace as one HTML page
    #[arg(long, value_name = "FILE")]
    timeline: Option<PathBuf>,
}

impl Recording {
    /// Fails now if a file cannot be written, so that no battle is run in vain.
    pub fn start(&self, app: &mut App) -> io::Result<()> {
        let mut checked = Vec::new();
        for path in self.trace.iter().chain(&self.timeline) {
            // Appending leaves an earlier recording whole if the other path turns out to be bad.
            (File::options().create(true).append(true).open(path)).map_err(naming(path))?;
            let file = fs::canonicalize(path).unwrap_or_else(|_| path.clone());
            if checked.contains(&file) {
                let cause = io::Error::other("the trace and the timeline need a file each");
                return Err(naming(path)(cause));
            }
            checked.push(file);
        }
        if !checked.is_empty() {
            app.add_plugins(TracePlugin::default().with_capacity(EVENTS));
        }
        Ok(())
    }

    pub fn save(&self, app: &App) -> io::Result<()> {
        let Some(trace) = app.world().trace() else {
            return Ok(());
        };
        if let Some(path) = &self.trace {
            (File::create(path).and_then(|file| trace.write_chrome_trace(file)))
                .map_err(naming(path))?;
        }
        if let Some(path) = &self.timeline {
            (File::create(path).and_then(|file| trace.write_timeline(file)))
                .map_err(naming(path))?;
        }
        Ok(())
    }
}

fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| {
        io::Error::new(
            error.kind(),
            format!("cannot write {}: {error}", path.display()),
        )
    }
}
