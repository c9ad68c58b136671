//! What differs in a browser.

use core::time::Duration;

/// A browser has no threads and no child processes.
pub(crate) const IS_WEB: bool = cfg!(all(target_arch = "wasm32", target_os = "unknown"));

/// Frames take no real time in a harness, so without this, background work would get none.
pub(crate) fn let_tasks_run() {
    if !IS_WEB {
        std::thread::sleep(Duration::from_millis(1));
    }
}
