//! The workloads' components, as flecs has them.

use flecs_ecs::prelude::*;

use super::components::body;

#[derive(Component, Clone, Copy)]
pub struct Position(#[expect(dead_code, reason = "it is only moved")] [f32; 3]);

#[derive(Component, Clone, Copy)]
pub struct Velocity(#[expect(dead_code, reason = "it is only moved")] [f32; 3]);

#[derive(Component, Clone, Copy)]
pub struct Health(pub u32);

/// Creates an entity for each serial number in one call, with a tag and one more column.
pub fn spawn_bodies<T: ComponentId + DataComponent>(
    world: &World,
    serials: impl Iterator<Item = usize>,
    tag: Entity,
    column: &[T],
) -> Vec<Entity> {
    if column.is_empty() {
        return Vec::new();
    }
    let (positions, velocities, healths): (Vec<_>, Vec<_>, Vec<_>) = serials
        .map(body)
        .map(|(p, v, h)| (Position(p.0), Velocity(v.0), Health(h.0)))
        .collect();
    (world.entity_bulk(column.len() as u32))
        .add_id(tag)
        .set(&positions)
        .set(&velocities)
        .set(&healths)
        .set(column)
        .build()
}
