//! Pooled shots, whose ids repeat: each life is fresh, and leaves before the next one enters.

use std::collections::BTreeSet;

use bevy_ecs::{entity::EntityHashMap, prelude::*, system::RunSystemOnce};
use bevy_lifespan::{Harness, prelude::*};
use bevy_reflect::Reflect;

use super::{operation::ShotChange, requests::Faults};

#[derive(Component, Reflect, Clone, Copy, Debug)]
#[reflect(Component)]
pub struct Shot {
    serial: u32,
    /// Whether gameplay has given it a parent and a subscene.
    has_joined: bool,
}

#[derive(Resource, Default)]
pub struct Shots {
    fired: u32,
    /// The serials of the spawns that have not come yet.
    pub awaited: BTreeSet<u32>,
    /// The serial of each life that has entered and has not left.
    pub present: EntityHashMap<u32>,
}

pub fn install(game: &mut Harness) {
    game.init_resource::<Shots>()
        .register_type::<Shot>()
        .add_systems(InitializeSystemGroup, enter)
        .add_systems(DestroySystemGroup, leave);
}

fn enter(
    new: Entering<(Entity, &Shot, Has<InSubScene>, Has<ChildOf>)>,
    mut shots: ResMut<Shots>,
    mut faults: ResMut<Faults>,
) {
    for (entity, shot, is_member, has_parent) in &new {
        shots.awaited.remove(&shot.serial);
        if let Some(old) = shots.present.insert(entity, shot.serial) {
            (faults.0).push(format!(
                "{shot:?} entered as {entity} before shot {old} left"
            ));
        }
        if !shot.has_joined && (is_member || has_parent) {
            (faults.0).push(format!("{shot:?} has the links of an old life of {entity}"));
        }
    }
}

fn leave(gone: Leaving<Shot>, mut shots: ResMut<Shots>, mut faults: ResMut<Faults>) {
    for (entity, shot) in &gone {
        if shots.present.remove(&entity) != Some(shot.serial) {
            (faults.0).push(format!("{shot:?} left as {entity}, and had not entered"));
        }
    }
}

pub fn fire(world: &mut World, as_prefab: bool) {
    let mut shots = world.resource_mut::<Shots>();
    shots.fired += 1;
    let shot = Shot {
        serial: shots.fired,
        has_joined: false,
    };
    shots.awaited.insert(shot.serial);
    let fire = move |mut buffer: InstantiateCommands| match as_prefab {
        true => buffer.instantiate_pooled(&Prefab::new(shot).with_child(Prefab::new(())), ()),
        false => buffer.spawn_pooled(shot),
    };
    world.run_system_once(fire).unwrap();
}

pub fn change(world: &mut World, entity: Entity, change: ShotChange) -> Option<()> {
    let serial = world.get::<Shot>(entity)?.serial;
    // In a full pause it has not entered, and now it may never.
    world.resource_mut::<Shots>().awaited.remove(&serial);
    match change {
        ShotChange::Despawn => _ = world.despawn(entity),
        ShotChange::JoinLevel => {
            world.get_mut::<Shot>(entity)?.has_joined = true;
            world.entity_mut(entity).insert(InLevel);
        }
        ShotChange::KillAndFire => {
            let as_prefab = world.entity_mut(entity).destroy().contains::<Children>();
            fire(world, as_prefab);
        }
    }
    Some(())
}
