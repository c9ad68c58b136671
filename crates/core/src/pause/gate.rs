use std::collections::BTreeSet;

use bevy_ecs::{
    prelude::*,
    schedule::{
        ConditionWithAccess, FlattenedDependencies, NodeId, ScheduleBuildError, ScheduleBuildPass,
        ScheduleGraph, SystemKey, SystemSetKey, graph::DiGraph,
    },
};
use bevy_platform::hash::FixedHasher;
use indexmap::IndexSet;

use super::holds::{IgnorePause, PauseGame, PauseMode};
use crate::order::systems_in;

/// A build pass that stops a schedule's systems in a full pause, unless they opt out.
#[derive(Debug, Default)]
pub(crate) struct FullPauseGate {
    gated: BTreeSet<SystemKey>,
}

fn not_fully_paused(pause: Option<Res<PauseGame>>) -> bool {
    pause.is_none_or(|pause| pause.mode() != Some(PauseMode::Full))
}

impl ScheduleBuildPass for FullPauseGate {
    type EdgeOptions = ();

    fn add_dependency(&mut self, _: NodeId, _: NodeId, _: Option<&()>) {}

    fn collapse_set(
        &mut self,
        _: SystemSetKey,
        _: &IndexSet<SystemKey, FixedHasher>,
        _: &DiGraph<NodeId>,
    ) -> impl Iterator<Item = (NodeId, NodeId)> {
        core::iter::empty()
    }

    fn build(
        &mut self,
        world: &mut World,
        graph: &mut ScheduleGraph,
        _: FlattenedDependencies<'_>,
    ) -> Result<(), ScheduleBuildError> {
        let exempt = (graph.system_sets.get_key(IgnorePause.intern()))
            .map_or_else(Vec::new, |set| systems_in(graph, set));
        let systems: Vec<_> = graph
            .hierarchy()
            .nodes()
            .filter_map(|n| n.as_system())
            .collect();
        for key in systems {
            if !exempt.contains(&key)
                && self.gated.insert(key)
                && let Some(conditions) = graph.systems.get_conditions_mut(key)
            {
                let condition = Box::new(IntoSystem::into_system(not_fully_paused));
                let mut condition = ConditionWithAccess::new(condition);
                condition.access = condition.initialize(world);
                conditions.push(condition);
            }
        }
        Ok(())
    }
}
