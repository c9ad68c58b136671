//! Names what a file is that could not be read: another kind of file, or an old layout.

use crate::error::{LoadError, LoadErrorKind};

/// For a text that does not start as a scene does.
pub(super) fn no_scene_file(text: &str) -> LoadError {
    let start = text.trim_start();
    let cause = if start.starts_with("glTF")
        || (start.starts_with('{') && text.contains("\"asset\""))
    {
        "this is no scene file, but a glTF model. Load it with the `AssetServer`, and give a \
         member of the subscene a `WorldAssetRoot` with its scene"
    } else if text.contains("entity:") && text.contains("components:") {
        "this is the old layout of Bevy 0.8 and before, a list of entities. A scene is now \
         `(resources: {…}, entities: {…})`. Write it again with today's Bevy"
    } else {
        "this is no scene file. Use a `.scn.ron` file, which is `(resources: {…}, entities: {…})`. \
         Load other assets with the `AssetServer`, or with `SubScene::preload`"
    };
    // The first line is where it stops being a scene.
    LoadError::new(LoadErrorKind::WrongFormat, cause).after(b"")
}

/// What an older Bevy wrote on `line`, if that explains why reading failed there with `cause`.
pub(super) fn old_layout(line: &str, cause: &str) -> Option<&'static str> {
    let line: String = line.split_whitespace().collect();
    let expected = cause.starts_with("Expected");
    if expected && (line.starts_with("x:") || line.contains("(x:")) {
        Some(
            "This is the old layout of Bevy 0.14 and before, which wrote vectors as \
             `(x: 1.0, y: 2.0)`. Write `(1.0, 2.0)`",
        )
    } else if expected && line.contains("entities:[") {
        Some("This is the old layout of an early Bevy. `entities` is now a map from keys")
    } else if cause.contains("missing field named `resources`") {
        Some("The old layout of Bevy 0.10 and before had none. Add `resources: {}`")
    } else {
        None
    }
}
