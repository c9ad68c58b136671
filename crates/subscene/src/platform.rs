//! What differs in a browser.

/// A browser has no files and no threads, and no task goes on before the frame has returned.
pub(crate) const IS_WEB: bool = cfg!(all(target_arch = "wasm32", target_os = "unknown"));
