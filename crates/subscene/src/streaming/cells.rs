//! Which cells there are, and where.

use core::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_lifespan_core::Enableable;
use bevy_math::Vec3;

use super::{anchor::Anchors, bounds::StreamingBounds, index::Index, region::Region};
use crate::{
    membership::InSubScene,
    placement,
    record::{Record, Records},
    sections::SubSceneSections,
    subscene::{LoadSubScene, SubScene},
};

/// What loads and unloads as one. Section 0 stands for the whole subscene.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cell {
    pub subscene: Entity,
    pub section: u32,
}

impl Cell {
    pub fn membership(self) -> InSubScene {
        InSubScene::new(self.subscene).in_section(self.section)
    }

    /// `None` for a section that has been neither requested nor released.
    pub fn switch(self, world: &World) -> Option<bool> {
        match self.section {
            0 => world.get(self.subscene).map(LoadSubScene::is_enabled),
            section => (world.get::<SubSceneSections>(self.subscene)?.requests)
                .get(&section)
                .copied(),
        }
    }

    pub fn is_switched_on(self, world: &World) -> bool {
        self.switch(world) == Some(true)
    }

    pub fn set_switch(self, world: &mut World, on: bool) {
        if self.switch(world) == Some(on) {
            return;
        }
        if self.section == 0 {
            if let Some(mut flag) = world.get_mut::<LoadSubScene>(self.subscene) {
                flag.set_enabled(on);
            }
        } else if let Some(mut sections) = world.get_mut::<SubSceneSections>(self.subscene) {
            sections.requests.insert(self.section, on);
        }
        Records::of(world).wake(self.subscene);
    }

    /// Whether its members are in the world, and have not begun to leave.
    pub fn has_entered(self, world: &World) -> bool {
        let record = Record::get(world, self.subscene);
        let status = record.and_then(|record| record.load.sections.get(&self.section));
        status.is_some_and(|status| status.loaded)
    }
}

/// One box of a cell, in the world's coordinates.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct CellBox {
    pub cell: Cell,
    pub region: Region,
}

impl CellBox {
    /// The error says why the bounds of `holder` make no cell.
    pub fn of(
        world: &World,
        holder: Entity,
        bounds: &StreamingBounds,
    ) -> Result<Self, &'static str> {
        let section = bounds.section;
        let subscene = match (
            world.get::<SubScene>(holder),
            world.get::<InSubScene>(holder),
        ) {
            (Some(_), _) => holder,
            _ if section == 0 => return Err("the entity has no `SubScene`"),
            (None, Some(member)) if member.section == section => {
                return Err("the entity is in the very section that they would load");
            }
            (None, Some(member)) if world.get::<SubScene>(member.subscene).is_some() => {
                member.subscene
            }
            _ => return Err("the entity is neither a subscene nor a member of one"),
        };
        let at = placement::of(world, subscene);
        let region = at.map_or(bounds.region(), |at| bounds.region().moved(&at));
        if !bounds.region().is_valid() {
            Err("no point is in them, since they have a NaN or a `min` above the `max`")
        } else if !region.is_valid() || at.is_some_and(|at| !at.is_finite()) {
            Err("`SubScene::at` moves them to no finite place")
        } else {
            let cell = Cell { subscene, section };
            Ok(Self { cell, region })
        }
    }

    /// Breaks ties by place first, since a restore changes the entities.
    pub fn tie_order(&self, other: &Self) -> Ordering {
        let corner = |it: &Self| it.region.min.to_array();
        let by_place = corner(self).partial_cmp(&corner(other));
        by_place.unwrap_or(Ordering::Equal).then_with(|| {
            let id = |it: &Self| (it.cell.subscene.index_u32(), it.cell.section);
            id(self).cmp(&id(other))
        })
    }
}

/// The entity that has the bounds, and a number that tells them from its earlier ones.
type BoxKey = (Entity, u64);

#[derive(Resource, Default)]
pub(super) struct Cells {
    boxes: EntityHashMap<(u64, CellBox)>,
    boxes_ever: u64,
    /// Each cell with the entities that have its boxes.
    holders: BTreeMap<Cell, BTreeSet<Entity>>,
    index: Index<BoxKey>,
    /// The cells that an anchor has reached and has not left, or that were found switched on. Each
    /// has its place in the order of nearness. One that has failed stays here, and so is not retried.
    pub held: BTreeMap<Cell, usize>,
    pub anchors: Anchors,
    /// The loader's frame in which the anchors were read.
    pub frame: Option<u32>,
}

impl Cells {
    /// Reads the bounds of `holders` again. Returns their cells, each with whether it is new.
    pub fn refresh(
        &mut self,
        world: &World,
        holders: impl IntoIterator<Item = Entity>,
    ) -> Vec<(Cell, bool)> {
        let (mut cells, mut added) = (Vec::new(), Vec::new());
        for holder in holders {
            let bounds = world.get::<StreamingBounds>(holder);
            let new = bounds.and_then(|bounds| CellBox::of(world, holder, bounds).ok());
            cells.extend(new.map(|new| (new.cell, !self.holders.contains_key(&new.cell))));
            let old = self.boxes.get(&holder).map(|&(_, old)| old);
            if new == old {
                continue;
            }
            self.boxes.remove(&holder);
            if let Some(new) = new {
                self.boxes_ever += 1;
                self.boxes.insert(holder, (self.boxes_ever, new));
                self.holders.entry(new.cell).or_default().insert(holder);
                added.push(((holder, self.boxes_ever), new.region));
            }
            if let Some(old) = old.filter(|old| Some(old.cell) != new.map(|new| new.cell)) {
                self.take_from(old.cell, holder);
            }
        }
        let is_current = |key| current(&self.boxes, key).is_some();
        self.index.update(added, self.boxes.len(), is_current);
        cells
    }

    fn take_from(&mut self, cell: Cell, holder: Entity) {
        let holders = self.holders.entry(cell).or_default();
        holders.remove(&holder);
        if holders.is_empty() {
            self.holders.remove(&cell);
            self.held.remove(&cell);
        }
    }

    /// The cells of `subscene`, each with the entities that have its boxes.
    pub fn of_subscene(&self, subscene: Entity) -> impl Iterator<Item = (Cell, &BTreeSet<Entity>)> {
        let [first, last] = [0, u32::MAX].map(|section| Cell { subscene, section });
        (self.holders.range(first..=last)).map(|(&cell, holders)| (cell, holders))
    }

    pub fn region_of(&self, holder: Entity) -> Option<Region> {
        self.boxes.get(&holder).map(|(_, it)| it.region)
    }

    /// The cell that a member belongs to: its section if that has bounds, or else its subscene.
    pub fn cell_of(&self, InSubScene { subscene, section }: InSubScene) -> Option<Cell> {
        let cells = [section, 0].map(|section| Cell { subscene, section });
        cells.into_iter().find(|it| self.holders.contains_key(it))
    }

    /// Visits each box within `radius` of `point` with its distance, in no set order.
    pub fn near(&self, point: Vec3, radius: f32, mut visit: impl FnMut(CellBox, f32)) {
        self.index.near(point, radius, |key, distance| {
            if let Some(found) = current(&self.boxes, key) {
                visit(found, distance);
            }
        });
    }
}

fn current(boxes: &EntityHashMap<(u64, CellBox)>, (holder, number): BoxKey) -> Option<CellBox> {
    let &(latest, found) = boxes.get(&holder)?;
    (latest == number).then_some(found)
}
