//! Saved games. A save is selected and copied in the frame, and encoded and written anywhere.

mod background;
#[cfg(feature = "bevy_camera")]
mod bevy_types;
mod check;
mod columns;
mod compact;
mod data;
mod encode;
mod error;
mod ext;
mod extract;
mod memories;
mod models;
mod policy;
mod report;
mod request;
mod rules;
pub(crate) mod select;
mod snapshot;
mod text;
mod value;
mod write;

pub use {
    background::{BackgroundSaveExt, SaveFailed, SaveFinished},
    data::{SaveData, SavedGame},
    error::SaveError,
    ext::SaveExt,
    policy::{
        SavedValue, saved_avian_without_adapter, saved_entities, saved_resources, saved_value,
    },
    report::SaveReport,
    request::{SaveFormat, SaveRequest},
    rules::SaveAppExt,
};
pub(crate) use {
    columns::{Column, Columns},
    ext::install,
    memories::unsaved_memories,
    models::{Models, watch_for_models},
    policy::{SavedResources, warn_of_avian},
};
