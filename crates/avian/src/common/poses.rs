//! Whether `Position` and `Rotation` or `Transform` says where a saved entity is.
//!
//! An entity that enters with both is put where the first two say. So those are left out while
//! they lag behind.

use std::mem;

use bevy::{ecs::component::Mutable, prelude::*};
use bevy_lifespan::prelude::*;

use super::{
    avian::{physics_transform::PhysicsTransformConfig, prelude::*, schedule::LastPhysicsTick},
    links::{ancestry, is_attached_by_hierarchy},
};

/// Avian ignores a change of `Transform` that is smaller than these: a distance in units of
/// length, and the cosine of an angle.
const LEAST_MOVE: f32 = 1e-5;
const LEAST_TURN: f32 = 0.999_998_5;

/// Avian takes the pose of a new entity from its transform in its first step, whatever the game has
/// written since. One that is restored or remembered is not new to the game, so what it wrote is
/// put back.
#[derive(Resource, Default)]
struct Unstepped {
    restored: Vec<Entity>,
    positions: Vec<(Entity, Position)>,
    rotations: Vec<(Entity, Rotation)>,
}

pub(super) fn build(app: &mut App) {
    app.never_save_if::<Position>(follows_transform)
        .never_save_if::<Rotation>(follows_transform)
        .init_resource::<Unstepped>()
        .add_observer(note_restored)
        .add_observer(note_member);
}

fn note_restored(
    restored: On<Restored>,
    poses: Query<(), With<Position>>,
    mut new: ResMut<Unstepped>,
) {
    new.restored.extend(&restored.entities);
    new.restored.retain(|&entity| poses.contains(entity));
}

/// No event tells which members are remembered, so this holds for all of them.
fn note_member(
    added: On<Add<Position>>,
    members: Query<(), With<InSubScene>>,
    mut new: ResMut<Unstepped>,
) {
    if members.contains(added.entity) {
        new.restored.push(added.entity);
    }
}

pub(super) fn note_written(world: &mut World) {
    fn written<T: Component + Copy>(world: &World, entities: &[Entity]) -> Vec<(Entity, T)> {
        let values = entities
            .iter()
            .filter_map(|&entity| Some((entity, *world.get::<T>(entity)?)));
        values
            .filter(|&(entity, _)| was_written::<T>(world, entity))
            .collect()
    }
    let restored = mem::take(&mut world.resource_mut::<Unstepped>().restored);
    let (positions, rotations) = (written(world, &restored), written(world, &restored));
    let mut new = world.resource_mut::<Unstepped>();
    (new.positions, new.rotations) = (positions, rotations);
}

pub(super) fn put_written_back(world: &mut World) {
    fn put<T: Component<Mutability = Mutable>>(world: &mut World, values: Vec<(Entity, T)>) {
        for (entity, value) in values {
            if let Some(mut current) = world.get_mut::<T>(entity) {
                *current = value;
            }
        }
    }
    let mut new = world.resource_mut::<Unstepped>();
    let (positions, rotations) = (mem::take(&mut new.positions), mem::take(&mut new.rotations));
    put(world, positions);
    put(world, rotations);
}

fn follows_transform(world: &World, entity: Entity) -> bool {
    // Its pose is from the start of the last step, and its body has moved since.
    let is_child_collider =
        world.get::<RigidBody>(entity).is_none() && is_attached_by_hierarchy(world, entity);
    is_child_collider || was_moved_by_transform(world, entity)
}

/// Whether the next step would copy the entity's transform to its pose.
pub(super) fn was_moved_by_transform(world: &World, entity: Entity) -> bool {
    let parts = world.entity(entity);
    let (Some(position), Some(&rotation)) = (parts.get::<Position>(), parts.get::<Rotation>())
    else {
        return false;
    };
    let config = world.get_resource::<PhysicsTransformConfig>();
    // An eased transform lies between two steps, and is not where the body is.
    let is_eased = parts.contains::<TranslationInterpolation>()
        || parts.contains::<RotationInterpolation>()
        || parts.contains::<TranslationExtrapolation>()
        || parts.contains::<RotationExtrapolation>();
    if is_eased
        || !config.is_some_and(|config| config.transform_to_position)
        || was_written::<Position>(world, entity)
        || was_written::<Rotation>(world, entity)
        || !ancestry(world, entity).any(|entity| is_newer_than_step::<Transform>(world, entity))
    {
        return false;
    }

    let global = ancestry(world, entity)
        .filter_map(|entity| world.get::<Transform>(entity))
        .fold(GlobalTransform::IDENTITY, |below, above| *above * below);
    let unit = world.get_resource::<PhysicsLengthUnit>();
    let least_move = LEAST_MOVE * unit.map_or(1.0, |unit| unit.0);
    let alignment = Quat::from(rotation).dot(Rotation::from(global).into());
    f64::from(position.distance(*Position::from(global))) > f64::from(least_move)
        || 2.0 * alignment * alignment - 1.0 < LEAST_TURN
}

/// Whether the game has written `T` since it was added, and since the last step.
pub(super) fn was_written<T: Component>(world: &World, entity: Entity) -> bool {
    let ticks = world.entity(entity).get_change_ticks::<T>();
    ticks.is_some_and(|ticks| ticks.changed != ticks.added)
        && is_newer_than_step::<T>(world, entity)
}

fn is_newer_than_step<T: Component>(world: &World, entity: Entity) -> bool {
    let ticks = (world.get_entity(entity).ok()).and_then(|parts| parts.get_change_ticks::<T>());
    (ticks.zip(world.get_resource::<LastPhysicsTick>()))
        .is_some_and(|(ticks, step)| ticks.is_changed(step.0, world.read_change_tick()))
}
