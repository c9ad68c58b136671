//! A spatial index of the enemies, so that a shot looks only at those that are near.

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_lifespan::prelude::*;

const CELL_SIDE: f32 = 64.0;

pub fn plugin(app: &mut App) {
    app.init_resource::<Grid>()
        .add_systems(InitializeSystemGroup, join)
        .add_systems(LateUpdate, follow)
        .add_systems(DestroySystemGroup, leave);
}

/// The cell in which the [`Grid`] lists this entity.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Component)]
#[type_path = "game"]
pub struct Cell(pub IVec2);

impl Cell {
    /// The cell of a place in the arena.
    pub fn at(place: Vec2) -> Self {
        Self((place / CELL_SIDE).floor().as_ivec2())
    }
}

/// The living entities that have a [`Cell`].
#[derive(Resource, Default)]
pub struct Grid(HashMap<IVec2, Vec<Entity>>);

impl Grid {
    /// Those in the cell of `place` and in the eight around it.
    pub fn near(&self, place: Vec2) -> impl Iterator<Item = Entity> {
        let Cell(middle) = Cell::at(place);
        let cells = (-1..=1).flat_map(move |x| (-1..=1).map(move |y| middle + IVec2::new(x, y)));
        cells
            .filter_map(|cell| self.0.get(&cell))
            .flatten()
            .copied()
    }

    /// Every entry, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, Cell)> {
        (self.0.iter()).flat_map(|(&cell, all)| all.iter().map(move |&entity| (entity, Cell(cell))))
    }

    fn add(&mut self, entity: Entity, cell: Cell) {
        self.0.entry(cell.0).or_default().push(entity);
    }

    /// Returns whether it was there.
    fn remove(&mut self, entity: Entity, cell: Cell) -> bool {
        let Some(all) = self.0.get_mut(&cell.0) else {
            return false;
        };
        let place = all.iter().position(|&listed| listed == entity);
        place.map(|place| all.remove(place)).is_some()
    }
}

/// `Initializing` would miss an enemy that is restored or cloned.
fn join(mut new: Entering<(Entity, &Transform, &mut Cell)>, mut grid: ResMut<Grid>) {
    for (entity, at, mut cell) in &mut new {
        *cell = Cell::at(at.translation.xy());
        grid.add(entity, *cell);
    }
}

fn follow(
    mut moved: Query<(Entity, &Transform, &mut Cell), Changed<Transform>>,
    mut grid: ResMut<Grid>,
) {
    for (entity, at, mut cell) in &mut moved {
        let now = Cell::at(at.translation.xy());
        // Remains are no longer listed, and what `Commands` has just spawned is not yet.
        if now != *cell && grid.remove(entity, *cell) {
            *cell = now;
            grid.add(entity, now);
        }
    }
}

/// `Destroying` would miss an enemy that someone despawns directly.
fn leave(gone: Leaving<Cell>, mut grid: ResMut<Grid>) {
    for (entity, &cell) in &gone {
        grid.remove(entity, cell);
    }
}
