//! Loads and restores that have stopped making progress, for the doctor.

use core::fmt;

use bevy_ecs::prelude::*;

use super::{ready, status};
use crate::{
    record::{Record, Records},
    stage::Stage,
};

/// A load, a reload, a swap or a restore that has not moved for a while.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stall {
    /// `None` for a restore of the whole game.
    pub subscene: Option<Entity>,
    /// Its source, as an error would name it.
    pub file: String,
    /// Whether it is a restore.
    pub is_restore: bool,
    /// How many frames have passed since it last got further.
    pub frames: u32,
    /// What holds it up.
    pub waits_for: WaitsFor,
}

/// What holds a [`Stall`] up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WaitsFor {
    /// Its source is still being read.
    Source,
    /// Its assets are still loading.
    Assets,
    /// The model with this path is still loading.
    Model(String),
    /// Older requests use the frame's budget up, or an earlier restore has not ended.
    Turn,
    /// Its members are in the world, and are not initialized.
    Initialization,
    /// This subscene inside it is not ready.
    Inner(Entity),
}

impl fmt::Display for WaitsFor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Source => f.write_str("its source to be read"),
            Self::Assets => f.write_str("its assets to load"),
            Self::Model(path) => write!(f, "the model `{path}` to load"),
            Self::Turn => f.write_str("earlier loads or restores"),
            Self::Initialization => f.write_str("its members to be initialized"),
            Self::Inner(inner) => write!(f, "the subscene {inner} inside it"),
        }
    }
}

/// The requests that have got no further in at least `min_frames` frames.
pub fn stalled_requests(world: &World, min_frames: u32) -> Vec<Stall> {
    let Some(records) = world.get_resource::<Records>() else {
        return Vec::new();
    };
    let loads = records.busy.iter().filter_map(|&entity| {
        let record = records.all.get(&entity)?;
        Some(Stall {
            subscene: Some(entity),
            file: status::source_name(world, entity),
            is_restore: false,
            frames: records.frame.wrapping_sub(record.progress_frame),
            waits_for: waits_for(world, entity, record)?,
        })
    });
    #[cfg(feature = "bevy_world_serialization")]
    let loads = {
        let queue = world.get_resource::<super::restore::Restores>();
        let restores = queue.into_iter().flat_map(|all| all.0.iter().enumerate());
        loads.chain(restores.map(|(turn, restore)| Stall {
            subscene: restore.target,
            file: restore.source.to_string(),
            is_restore: true,
            frames: records.frame.wrapping_sub(restore.asked_in_frame),
            waits_for: match turn {
                0 => WaitsFor::Source,
                _ => WaitsFor::Turn,
            },
        }))
    };
    loads.filter(|stall| stall.frames >= min_frames).collect()
}

fn waits_for(world: &World, entity: Entity, record: &Record) -> Option<WaitsFor> {
    let before_entering = record.load.fetch.iter().map(|it| &it.awaited_model);
    let in_world = record.load.model_waits.iter().map(|it| &it.awaited);
    if let Some(model) = before_entering.chain(in_world).flatten().next() {
        return Some(WaitsFor::Model(model.clone()));
    }
    match &record.load.fetch {
        Some(fetch) if fetch.is_read() => Some(WaitsFor::Assets),
        Some(_) => Some(WaitsFor::Source),
        None if status::missing(world, entity).next().is_some() => Some(WaitsFor::Turn),
        None if *record.stage() != Stage::Initializing => None,
        None if !record.load.awaited_members.is_empty() => Some(WaitsFor::Initialization),
        None => ready::awaited_inner(world, record).map(WaitsFor::Inner),
    }
}
