//! The adapter for `avian3d`.

#![allow(clippy::duplicate_mod, reason = "each dimension has its own avian")]

#[path = "common/colliders.rs"]
mod colliders;
#[path = "common/contacts.rs"]
mod contacts;
#[path = "common/joints.rs"]
mod joints;
#[path = "common/links.rs"]
mod links;
#[path = "common/models.rs"]
mod models;
#[path = "common/placement.rs"]
mod placement;
#[path = "common/poses.rs"]
mod poses;
#[path = "common/rules.rs"]
mod rules;
#[path = "common/sleep.rs"]
mod sleep;
#[path = "common/solver.rs"]
mod solver;
mod specific;

use avian3d as avian;

pub(crate) use rules::{build, finish};
