//! Finds the ship at a point, without testing every ship.

use bevy_ecs::prelude::*;
use bevy_math::{UVec2, Vec2};

use crate::{
    motion::{Arena, Position},
    ships::{Hull, Team},
};

const SHIP_RADIUS: f32 = 2.0;
const CELL_SIDE: f32 = 16.0;

/// For each square cell of the arena, the ships that reach into it.
#[derive(Resource, Default)]
pub struct Grid {
    columns: u32,
    cells: Vec<Vec<(Entity, Vec2, Team)>>,
}

impl Grid {
    /// A ship at `point` that is not on `team`.
    pub fn enemy_at(&self, point: Vec2, team: Team) -> Option<Entity> {
        self.cells[self.index(self.cell_of(point))]
            .iter()
            .find(|(_, center, other)| {
                *other != team && center.distance_squared(point) <= SHIP_RADIUS * SHIP_RADIUS
            })
            .map(|&(ship, ..)| ship)
    }

    fn cell_of(&self, point: Vec2) -> UVec2 {
        (point / CELL_SIDE)
            .as_uvec2()
            .min(UVec2::splat(self.columns - 1))
    }

    fn index(&self, cell: UVec2) -> usize {
        (cell.y * self.columns + cell.x) as usize
    }
}

pub fn rebuild(
    mut grid: ResMut<Grid>,
    arena: Res<Arena>,
    ships: Query<(Entity, &Position, &Team), With<Hull>>,
) {
    let columns = (arena.side / CELL_SIDE).ceil() as u32;
    grid.columns = columns;
    grid.cells.iter_mut().for_each(Vec::clear);
    grid.cells.resize(columns.pow(2) as usize, Vec::new());
    for (ship, position, &team) in &ships {
        let first = grid.cell_of(position.0 - SHIP_RADIUS);
        let last = grid.cell_of(position.0 + SHIP_RADIUS);
        for y in first.y..=last.y {
            for x in first.x..=last.x {
                let index = grid.index(UVec2::new(x, y));
                grid.cells[index].push((ship, position.0, team));
            }
        }
    }
}
