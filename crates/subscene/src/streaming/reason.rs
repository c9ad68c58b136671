//! Why a cell is loaded or is not, and what is wrong with an anchor or with bounds.

use bevy_ecs::prelude::*;

use super::{
    anchor::{Reach, StreamingAnchor},
    bounds::StreamingBounds,
    cells::{Cell, CellBox, Cells},
    region::Region,
    roaming::Roaming,
};
use crate::{placement, streaming_reason::StreamingReason};

/// One reason for each cell of `subscene`, by the anchors as the loader last read them.
pub fn streaming_reasons(world: &World, subscene: Entity) -> impl Iterator<Item = StreamingReason> {
    let cells = world.get_resource::<Cells>().into_iter();
    cells.flat_map(move |cells| {
        cells.of_subscene(subscene).map(move |(cell, holders)| {
            let regions = holders.iter().filter_map(|&holder| cells.region_of(holder));
            reason(world, cells, cell, &regions.collect::<Vec<_>>())
        })
    })
}

fn reason(world: &World, cells: &Cells, cell: Cell, regions: &[Region]) -> StreamingReason {
    let section = cell.section;
    let pairs = (cells.anchors.all.iter())
        .flat_map(|reach| (regions.iter()).map(move |it| (reach, it.distance(reach.position))));
    // An anchor that holds the cell says more than a nearer one with a shorter reach.
    let rank = |&(reach, distance): &(&Reach, f32)| {
        let outside = [reach.load_radius, reach.unload_radius].map(|radius| distance > radius);
        (outside, distance.to_bits())
    };
    let Some((reach, distance)) = pairs.min_by_key(rank) else {
        return StreamingReason {
            section,
            anchor: None,
            text: "there is no valid `StreamingAnchor`, so it stays as it is".into(),
        };
    };
    let (load, unload) = (reach.load_radius, reach.unload_radius);
    let (is_on, is_held) = (cell.is_switched_on(world), cells.held.contains_key(&cell));
    let verdict = if distance > unload {
        format!("beyond its unload radius of {unload}")
    } else if is_held && !is_on {
        "but the cell has failed or was switched off, and stays off until the anchors have left"
            .into()
    } else if distance <= load {
        format!("within its load radius of {load}")
    } else if is_on {
        format!("still within its unload radius of {unload}")
    } else {
        format!("not yet within its load radius of {load}")
    };
    let anchor = reach.anchor;
    let name = (world.get::<Name>(anchor)).map_or(anchor.to_string(), |name| format!("\"{name}\""));
    StreamingReason {
        section,
        anchor: Some(anchor),
        text: format!("the anchor {name} is {distance:.1} away, {verdict}"),
    }
}

/// What is wrong with the entity as an anchor, a cell or a roamer, with the cure.
pub fn streaming_mistake(world: &World, entity: EntityRef) -> Option<String> {
    let id = entity.id();
    if let Some(radii) = entity.get::<StreamingAnchor>() {
        match Reach::of(world, id, radii) {
            Err(fault) => {
                return Some(format!(
                    "Its `StreamingAnchor` is not followed, because {fault}. It counts as it was \
                     when it was last valid, or not at all."
                ));
            }
            Ok(reach) if !radii.has_margin() => {
                return Some(format!(
                    "The unload radius of its `StreamingAnchor`, {}, is not above the load radius, \
                     so {} is used. Make it larger, or cells at the border would load again and again.",
                    radii.unload_radius, reach.unload_radius
                ));
            }
            Ok(_) => {}
        }
    }
    let bounds = entity.get::<StreamingBounds>();
    if let Some(fault) = bounds.and_then(|bounds| CellBox::of(world, id, bounds).err()) {
        return Some(format!(
            "Its `StreamingBounds` are ignored, because {fault}."
        ));
    }
    let is_placed =
        || placement::in_world(world, id).is_some_and(|it| it.translation().is_finite());
    (entity.contains::<Roaming>() && !is_placed())
        .then(|| "It is `Roaming` and has no finite position, so it keeps its last cell.".into())
}
