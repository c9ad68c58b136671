//! Brings sleep back.
//!
//! Avian gives a body that enters asleep no island, so nothing could wake it. Such a body is woken
//! for one step, which finds its contacts and joints, and is then put back as it was.

use std::{collections::BTreeMap, mem};

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_lifespan::prelude::*;

use super::{
    avian::{
        dynamics::{
            integrator::VelocityIntegrationData,
            solver::islands::{BodyIslandNode, PhysicsIslands},
        },
        prelude::*,
    },
    poses::{was_moved_by_transform, was_written},
};

/// What one step changes in a body that lies still.
type Rest = (
    Position,
    Rotation,
    LinearVelocity,
    AngularVelocity,
    SleepTimer,
    VelocityIntegrationData,
);

type WithoutIsland = (
    With<Sleeping>,
    Without<BodyIslandNode>,
    Without<RigidBodyDisabled>,
);

/// The bodies that are awake for this step only, as they were before it.
#[derive(Resource, Default)]
struct Sleepers(Vec<(Entity, Rest)>);

/// How long the bodies that are entering awake had been still. Avian resets that with their island.
#[derive(Resource, Default)]
struct EnteringTimers(EntityHashMap<SleepTimer>);

pub(super) fn build(app: &mut App) {
    app.never_save_if::<Sleeping>(was_disturbed)
        .init_resource::<Sleepers>()
        .init_resource::<EnteringTimers>()
        .add_observer(note_timer)
        .add_observer(put_timer_back);
}

/// Whether the game has done something to a sleeping body that wakes it in the next step.
fn was_disturbed(world: &World, body: Entity) -> bool {
    was_written::<Position>(world, body)
        || was_written::<Rotation>(world, body)
        || was_written::<LinearVelocity>(world, body)
        || was_written::<AngularVelocity>(world, body)
        || was_written::<SleepTimer>(world, body)
        || (was_written::<Transform>(world, body) && was_moved_by_transform(world, body))
}

fn note_timer(
    added: On<Add<RigidBody>>,
    bodies: Query<(&RigidBody, &SleepTimer), (Without<Sleeping>, Without<RigidBodyDisabled>)>,
    mut timers: ResMut<EnteringTimers>,
) {
    if let Ok((kind, &timer)) = bodies.get(added.entity)
        && !kind.is_static()
        && timer.0 > 0.0
    {
        timers.0.insert(added.entity, timer);
    }
}

fn put_timer_back(
    inserted: On<Insert<BodyIslandNode>>,
    mut timers: ResMut<EnteringTimers>,
    mut commands: Commands,
) {
    if let Some(timer) = timers.0.remove(&inserted.entity) {
        commands.entity(inserted.entity).try_insert(timer);
    }
}

pub(super) fn wake_for_one_step(
    world: &mut World,
    bodies: &mut QueryState<(Entity, &RigidBody), WithoutIsland>,
) {
    let bodies = bodies.iter(world).filter(|(_, kind)| !kind.is_static());
    let bodies: Vec<_> = bodies.map(|(body, _)| body).collect();
    for body in bodies {
        // An observer of an earlier body's waking may have despawned it.
        let Ok(parts) = world.get_entity(body) else {
            continue;
        };
        let rest =
            parts.get_components::<(&Position, &Rotation, &LinearVelocity, &AngularVelocity)>();
        if let Ok((&position, &rotation, &linear, &angular)) = rest
            && !was_disturbed(world, body)
        {
            let timer = parts.get::<SleepTimer>().copied().unwrap_or_default();
            let forces = parts.get::<VelocityIntegrationData>();
            // It is not `Clone`.
            let forces = forces.and_then(|live| VelocityIntegrationData::from_reflect(live));
            let forces = forces.unwrap_or_default();
            let sleeper = (body, (position, rotation, linear, angular, timer, forces));
            world.resource_mut::<Sleepers>().0.push(sleeper);
        }
        world.entity_mut(body).remove::<Sleeping>();
    }
}

/// An island that something awake has joined stays awake, as it would have woken without a restore.
pub(super) fn put_back_to_sleep(world: &mut World) {
    let mut by_island = BTreeMap::<_, Vec<_>>::new();
    for sleeper in mem::take(&mut world.resource_mut::<Sleepers>().0) {
        if let Some(node) = world.get::<BodyIslandNode>(sleeper.0) {
            by_island.entry(node.island_id()).or_default().push(sleeper);
        }
    }
    let islands = world.resource::<PhysicsIslands>();
    by_island.retain(|&id, sleepers| {
        (islands.get(id)).is_some_and(|island| island.body_count() as usize == sleepers.len())
    });

    let ids = by_island.keys().copied().collect();
    for (body, rest) in by_island.into_values().flatten() {
        // In place, since an insert would run the game's observers.
        let mut body = world.entity_mut(body);
        let parts = body.get_components_mut::<(
            &mut Position,
            &mut Rotation,
            &mut LinearVelocity,
            &mut AngularVelocity,
            &mut SleepTimer,
            &mut VelocityIntegrationData,
        )>();
        if let Ok((mut position, mut rotation, mut linear, mut angular, mut timer, mut forces)) =
            parts
        {
            (*position, *rotation, *linear, *angular, *timer, *forces) = rest;
        }
    }
    SleepIslands(ids).apply(world);
}
