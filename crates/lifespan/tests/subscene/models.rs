//! `WorldAsset`s as sources, and loads that wait for models.

mod progress;
mod sources;
mod support;
mod waiting;
