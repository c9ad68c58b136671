//! Cells that load by distance, roamers, and placed subscenes.

mod agreement;
mod anchors;
mod doctor;
mod placement;
mod roaming;
mod sections;
mod support;
mod together;
