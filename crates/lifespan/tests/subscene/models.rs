//! `WorldAsset`s as sources, and loads that wait for models.

mod progress;
mod sources;
pub mod support;
mod waiting;
