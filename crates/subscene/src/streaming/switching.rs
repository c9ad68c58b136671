//! What streaming does in the loader's steps.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::{entity::EntityIndexSet, prelude::*};

use super::{
    bounds::{ChangedBounds, StreamingBounds},
    cells::{Cell, CellBox, Cells},
    roaming,
};
use crate::record::Records;

/// Runs before the loader steps the subscenes. The first call of a frame that is `before_scene`
/// switches cells on, moves the roamers, and only then switches cells off.
pub(crate) fn update(world: &mut World, before_scene: bool) {
    if !world.contains_resource::<ChangedBounds>() {
        return;
    }
    world.init_resource::<Cells>();
    let is_switched_off_by_hand = note_busy_cells(world);
    let records = world.resource::<Records>();
    #[cfg(feature = "bevy_world_serialization")]
    if records.game.is_restoring() {
        return;
    }
    let frame = Some(records.frame);
    if before_scene && world.resource::<Cells>().frame != frame {
        let anchors = world.resource::<Cells>().anchors.read(world);
        let mut cells = world.resource_mut::<Cells>();
        (cells.anchors, cells.frame) = (anchors, frame);
        read_changed_bounds(world, NewSections::KeepTheirRequest);
        let leaving = switch_on_near(world);
        roaming::update(world, &leaving);
        for cell in leaving {
            world.resource_mut::<Cells>().held.remove(&cell);
            cell.set_switch(world, false);
        }
    } else if is_switched_off_by_hand {
        roaming::update(world, &BTreeSet::new());
    }
}

/// Takes in the cells that a section has just brought. A near one is then switched on before the
/// load around it ends, so that its ready event and its pause cover them.
pub(crate) fn section_entered(world: &mut World) {
    let changed = world.get_resource::<ChangedBounds>();
    if changed.is_none_or(|changed| changed.0.is_empty()) {
        return;
    }
    world.init_resource::<Cells>();
    if read_changed_bounds(world, NewSections::AreReleased) {
        let anchors = world.resource::<Cells>().anchors.read(world);
        world.resource_mut::<Cells>().anchors = anchors;
        switch_on_near(world);
    }
}

/// The loader wakes a subscene whose switch or `SubScene` was written, so those are the cells to
/// read again. Returns whether one of them is about to unload.
fn note_busy_cells(world: &mut World) -> bool {
    let cells = world.resource::<Cells>();
    let (mut changed, mut any_leaves) = (Vec::new(), false);
    for &subscene in &world.resource::<Records>().busy {
        changed.extend(world.get::<StreamingBounds>(subscene).map(|_| subscene));
        for (cell, holders) in cells.of_subscene(subscene) {
            changed.extend(holders);
            any_leaves |= cell.has_entered(world) && !cell.is_switched_on(world);
        }
    }
    world.resource_mut::<ChangedBounds>().0.extend(changed);
    any_leaves
}

/// What becomes of a section that gets bounds and is not in the world.
#[derive(Clone, Copy, PartialEq)]
enum NewSections {
    /// The request may be a restored one.
    KeepTheirRequest,
    /// The request is left over from an earlier load.
    AreReleased,
}

/// Returns whether it found a new cell.
fn read_changed_bounds(world: &mut World, new_sections: NewSections) -> bool {
    let changed = core::mem::take(&mut world.resource_mut::<ChangedBounds>().0);
    if changed.is_empty() {
        return false;
    }
    world.resource_scope(|world, mut cells: Mut<Cells>| {
        let found = cells.refresh(world, changed);
        for &(cell, is_new) in &found {
            let is_released = is_new && new_sections == NewSections::AreReleased;
            if cell.section != 0 && (is_released || cell.switch(world).is_none()) {
                let has_entered = cell.has_entered(world);
                cell.set_switch(world, has_entered);
            }
            if cell.is_switched_on(world) {
                cells.held.entry(cell).or_insert(usize::MAX);
            }
        }
        found.iter().any(|&(_, is_new)| is_new)
    })
}

/// A cell within an anchor's unload radius.
struct Near {
    nearest: CellBox,
    distance: f32,
    is_in_load_radius: bool,
}

/// Switches on the cells that an anchor has reached, and returns those that all have left.
fn switch_on_near(world: &mut World) -> BTreeSet<Cell> {
    let cells = world.resource_mut::<Cells>().into_inner();
    if cells.anchors.all.is_empty() {
        return BTreeSet::new();
    }
    let mut near = BTreeMap::<Cell, Near>::new();
    for reach in &cells.anchors.all {
        cells.near(reach.position, reach.unload_radius, |nearest, distance| {
            let known = near.entry(nearest.cell).or_insert(Near {
                nearest,
                distance,
                is_in_load_radius: false,
            });
            known.is_in_load_radius |= distance <= reach.load_radius;
            if distance < known.distance {
                (known.nearest, known.distance) = (nearest, distance);
            }
        });
    }
    let leaving = (cells.held.keys().copied()).filter(|cell| !near.contains_key(cell));
    let leaving = leaving.collect();

    let is_held = |it: &Near| it.is_in_load_radius || cells.held.contains_key(&it.nearest.cell);
    let mut held: Vec<_> = near.into_values().filter(is_held).collect();
    held.sort_unstable_by(|a, b| {
        (a.distance.total_cmp(&b.distance)).then_with(|| a.nearest.tie_order(&b.nearest))
    });
    let ranked = held.iter().map(|it| it.nearest.cell).zip(0..);
    let is_new = |(cell, rank)| cells.held.insert(cell, rank).is_none().then_some(cell);
    let reached: Vec<_> = ranked.filter_map(is_new).collect();

    // The loader starts to read in the order of this list.
    let whole = reached.iter().filter(|cell| cell.section == 0);
    let whole: EntityIndexSet = whole.map(|cell| cell.subscene).collect();
    for cell in reached {
        cell.set_switch(world, true);
    }
    if !whole.is_empty() {
        let busy = &mut Records::of(world).busy;
        busy.retain(|subscene| !whole.contains(subscene));
        busy.extend(whole);
    }
    leaving
}

/// Whether streaming has asked for this section, which then has a turn of its own to enter.
pub(crate) fn is_streamed_in(world: &World, subscene: Entity, section: u32) -> bool {
    let cells = world.get_resource::<Cells>();
    cells.is_some_and(|cells| cells.held.contains_key(&Cell { subscene, section }))
}

/// Orders the turns in which subscenes enter, and adds one for each section that streams in. The
/// cells go nearest first, and together take the place of the oldest of them.
pub(crate) fn nearest_first(world: &World, turns: &mut Vec<(Entity, u32)>) {
    let Some(cells) = world.get_resource::<Cells>() else {
        return;
    };
    let (mut ranked, mut place) = (Vec::new(), None);
    for (subscene, _) in core::mem::take(turns) {
        if !is_streamed_in(world, subscene, 0) {
            turns.push((subscene, 0));
        }
        let [first, last] = [0, u32::MAX].map(|section| Cell { subscene, section });
        for (cell, &rank) in cells.held.range(first..=last) {
            ranked.push((rank, (subscene, cell.section)));
            place.get_or_insert(turns.len());
        }
    }
    if let Some(place) = place {
        ranked.sort_by_key(|&(rank, _)| rank);
        turns.splice(place..place, ranked.into_iter().map(|(_, turn)| turn));
    }
}
