//! `memory.rs` for a build without saves, in which no subscene remembers.

use bevy_ecs::{entity::EntityIndexSet, prelude::*};

use crate::{
    content::{Intake, Place},
    membership::InSubScene,
    record::Record,
};

pub(super) fn prepare(_: &mut World, _: InSubScene) -> usize {
    0
}

pub(super) fn prepare_unload(_: &mut World, _: Entity) {}

pub(super) fn intake(_: &World, place: Place) -> Box<dyn Intake> {
    Box::new(place)
}

pub(super) fn report_dropped(_: &mut World, _: InSubScene, _: Vec<String>) {}

pub(super) fn has_pending_kill(_: &World, _: &[Entity]) -> bool {
    false
}

pub(super) fn before_leftovers_go(_: &mut World, _: &EntityIndexSet) {}

pub(super) fn forget_despawned(_: &mut World) {}

pub(super) fn sections_emptied(_: &mut World, _: Entity, _: Option<&[u32]>) {}

pub(super) fn subscene_ended(_: &mut World, _: &Record) {}
