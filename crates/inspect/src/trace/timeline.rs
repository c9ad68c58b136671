//! The trace as a page: its data as JSON, and the scripts that draw it.

mod data;
mod lives;
mod texts;

use std::io::{self, BufWriter, Write};

use super::Trace;
use data::Data;

/// They share one scope, and each uses only those before it.
const SCRIPT: &str = concat!(
    include_str!("timeline/page/dom.js"),
    include_str!("timeline/page/model.js"),
    include_str!("timeline/page/state.js"),
    include_str!("timeline/page/query.js"),
    include_str!("timeline/page/charts.js"),
    include_str!("timeline/page/frame.js"),
    include_str!("timeline/page/list.js"),
    include_str!("timeline/page/detail.js"),
    include_str!("timeline/page/main.js"),
);

impl Trace {
    /// Writes the trace as one HTML page that needs no network. It buffers `out` by itself.
    ///
    /// The page finds the frames with the most births and deaths, and shows what died and why, who
    /// took it along, what a pool reused, what never ended, and when each subscene was loaded.
    /// It lists entities by their `Name`, so give them one. To see a shutdown in it, call this
    /// after the frame that wrote `AppExit`.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// let mut game = Harness::default();
    /// game.world_mut().spawn((Lifecycle::default(), Name::new("orc")));
    ///
    /// let mut page = Vec::new(); // Or a `File`.
    /// game.step().trace().write_timeline(&mut page)?;
    /// assert!(page.starts_with(b"<!doctype html>"));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn write_timeline(&self, out: impl Write) -> io::Result<()> {
        // In JSON a `<` can stand only inside a string, and without it no name can end the element.
        let data = serde_json::to_string(&Data::new(self))?.replace('<', "\\u003c");
        let mut out = BufWriter::new(out);
        write!(
            out,
            include_str!("timeline/page/page.html"),
            style = include_str!("timeline/page/page.css"),
            script = SCRIPT,
            data = data,
        )?;
        out.flush()
    }
}
