//! What scene files and prefab files have in common.

use core::any::TypeId;
use std::borrow::Cow;

use super::{container::is_compact, decode::decode, document::Document, text::TextFile};
use crate::{
    error::{LoadError, LoadErrorKind},
    format::{PendingModelNode, SubSceneMemory, SubSceneRequests},
    level::Level,
    membership::InSubScene,
    sections::SubSceneSections,
    stable_id::StableId,
    subscene::SubSceneLoaded,
};

fn is_a_save() -> LoadError {
    let cause = "this is a save. Open it with `restore_game` or `restore_subscene`";
    LoadError::new(LoadErrorKind::WrongFormat, cause)
}

pub(super) fn authored_text(bytes: &[u8]) -> Result<Cow<'_, str>, LoadError> {
    match is_compact(bytes) {
        true => Err(is_a_save()),
        false => decode(bytes),
    }
}

pub(super) fn parse_authored(file: &TextFile) -> Result<Document, LoadError> {
    let mut document = file.parse()?;
    if document.header.is_some() {
        return Err(is_a_save());
    }
    drop_runtime_state(&mut document);
    Ok(document)
}

/// A scene that Bevy wrote from a running game also says what was loaded there.
fn drop_runtime_state(document: &mut Document) {
    let runtime = [
        TypeId::of::<InSubScene>(),
        TypeId::of::<SubSceneLoaded>(),
        TypeId::of::<SubSceneMemory>(),
        TypeId::of::<SubSceneRequests>(),
        TypeId::of::<Level>(),
        TypeId::of::<StableId>(),
        TypeId::of::<PendingModelNode>(),
    ];
    for entity in &mut document.entities {
        (entity.values).retain(|value| !runtime.contains(&value.facts.id));
        if let Some(sections) = entity.get_mut::<SubSceneSections>() {
            sections.known.clear();
        }
    }
}
