use bevy_ecs::{
    prelude::*,
    schedule::{
        FlattenedDependencies, InternedScheduleLabel, NodeId, ScheduleBuildError,
        ScheduleBuildPass, ScheduleGraph,
        passes::{AutoInsertApplyDeferredPass, IgnoreDeferred},
    },
};

use super::build::{Edge, Keys};

/// The present value of `auto_insert_apply_deferred`. Only a schedule shows its graph's settings,
/// and a build pass gets the graph alone, so this lends it to an empty one.
pub(super) fn inserts_sync_points(graph: &mut ScheduleGraph, label: InternedScheduleLabel) -> bool {
    let mut schedule = Schedule::new(label);
    core::mem::swap(schedule.graph_mut(), graph);
    let settings = schedule.get_build_settings();
    core::mem::swap(schedule.graph_mut(), graph);
    settings.auto_insert_apply_deferred
}

/// Makes `edges` the only order among `systems`, with the sync points that they need.
///
/// Bevy's own pass runs before ours and cannot be moved without forgetting the
/// `*_ignore_deferred` edges. Its sync points are shared, so they order unrelated systems, and
/// our edges could close false cycles through them.
pub(super) fn replace_edges(
    world: &mut World,
    graph: &mut ScheduleGraph,
    mut flat: FlattenedDependencies<'_>,
    systems: &Keys,
    edges: &[Edge],
) -> Result<(), ScheduleBuildError> {
    let spare_nodes: Vec<_> = flat
        .nodes()
        .filter(|node| !systems.contains(node))
        .collect();
    for (from, to) in flat.all_edges().collect::<Vec<_>>() {
        flat.remove_edge(from, to);
    }
    // Nodes cannot be removed. At the very start, an old sync point has nothing to apply.
    for node in spare_nodes {
        for &system in systems {
            flat.add_edge(node, system);
        }
    }
    // A new one for each build, since it never forgets an edge that was to have no sync point.
    let mut sync_points = AutoInsertApplyDeferredPass::default();
    for edge in edges {
        flat.add_edge(edge.from, edge.to);
        if !edge.applies_commands {
            let (from, to) = (NodeId::System(edge.from), NodeId::System(edge.to));
            sync_points.add_dependency(from, to, Some(&IgnoreDeferred));
        }
    }
    sync_points.build(world, graph, flat)
}
