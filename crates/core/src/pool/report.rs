//! What each pool has done, for the doctor.

use bevy_ecs::{component::ComponentId, prelude::*};

/// Why a pool spawned, though an entity of its kind had just died.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PoolObstacle {
    /// This component has a hook or an observer for its adding, removal or despawn.
    Hooks(ComponentId),
    /// `never_reuse` has named this component.
    NeverReused(ComponentId),
    /// The dead entity had this component, which a new one lacks.
    Gained(ComponentId),
    /// The dead entity lacked this component.
    Lost(ComponentId),
    /// The dead entity owned other entities than a new one does.
    Members,
    /// The dead entity had lingered.
    Remains,
    /// The dead entity was a server's.
    Ghost,
}

/// The totals of one type of bundle, or of the prefabs with one type of overrides.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PoolReport {
    /// The type name of the bundle, or of the prefab's root bundle.
    pub name: &'static str,
    /// The instances that took over dead entities.
    pub reused: u64,
    /// The instances that were spawned.
    pub spawned: u64,
    /// The latest reason for passing over a dead entity.
    pub obstacle: Option<PoolObstacle>,
}

#[derive(Resource, Default)]
pub(super) struct Reports(Vec<PoolReport>);

impl Reports {
    pub fn of<'w>(world: &'w mut World, name: &'static str) -> &'w mut PoolReport {
        let all = &mut world.get_resource_or_init::<Self>().into_inner().0;
        let position = all.iter().position(|report| report.name == name);
        let position = position.unwrap_or_else(|| {
            all.push(PoolReport {
                name,
                reused: 0,
                spawned: 0,
                obstacle: None,
            });
            all.len() - 1
        });
        &mut all[position]
    }
}

/// Each pool of the world, oldest first.
pub fn pool_reports(world: &World) -> &[PoolReport] {
    world.get_resource::<Reports>().map_or(&[], |all| &all.0)
}
