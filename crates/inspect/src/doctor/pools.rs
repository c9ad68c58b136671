//! Why a pool spawns where it could reuse.

use bevy_ecs::{component::ComponentId, prelude::*};
use bevy_lifespan_core::internal::{PoolObstacle, pool_reports};

use super::cause::Cause;
use crate::label::{component_path, without_modules};

const OPT_IN: &str = "call `reuse_despite_hooks`";

/// The pools that have passed a dead entity over, and have spawned more than they reused.
pub(super) fn not_reusing(world: &World) -> impl Iterator<Item = Cause> {
    let reports = pool_reports(world).iter();
    (reports.filter(|report| report.spawned > report.reused)).filter_map(|report| {
        Some(Cause::PoolDoesNotReuse {
            pool: without_modules(report.name),
            reason: reason(world, report.obstacle?),
        })
    })
}

fn reason(world: &World, obstacle: PoolObstacle) -> String {
    let name = |id: ComponentId| match component_path(world, id) {
        Some(path) => format!("`{}`", without_modules(&path)),
        None => "a component (the `debug` feature names it)".into(),
    };
    match obstacle {
        PoolObstacle::Hooks(id) => format!(
            "{} has an add, remove or despawn hook or observer, which cannot run for a row that \
             stays. If the game is right without it, {OPT_IN}",
            name(id),
        ),
        PoolObstacle::NeverReused(id) => format!(
            "a plugin has called `never_reuse` for {}. Spawn them unpooled",
            name(id),
        ),
        PoolObstacle::Gained(id) => format!(
            "the dead have gained {}. Put it in the bundle, as an enableable component if need \
             be, or {OPT_IN}",
            name(id),
        ),
        PoolObstacle::Lost(id) => format!(
            "the dead have lost {}. Keep it, as an enableable component if need be",
            name(id),
        ),
        PoolObstacle::Members => "the dead own other entities than a new one does. Make those \
                                  parts of a prefab, and use `instantiate_pooled`"
            .into(),
        PoolObstacle::Remains => {
            "the dead linger as remains. Spawn them unpooled, or without `Linger`".into()
        }
        PoolObstacle::Ghost => "the dead are a server's ghosts. Spawn them unpooled".into(),
    }
}
