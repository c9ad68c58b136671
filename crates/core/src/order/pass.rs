use core::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bevy_ecs::{
    prelude::*,
    schedule::{
        BoxedCondition, FlattenedDependencies, InternedScheduleLabel, NodeId, ScheduleBuildError,
        ScheduleBuildPass, ScheduleGraph, SystemKey, SystemSetKey, graph::DiGraph,
    },
};

use super::{
    Place, Probe, ScheduleClock, SystemLabel,
    build::{Build, Edge, Keys, order_conflicts},
    levels,
    precedence::Precedence,
    sync_points::{inserts_sync_points, replace_edges},
};

/// The build pass that applies [`Priority`](super::Priority) and ranks systems for the phase buffers.
///
/// Schedules in [`Schedules`] get it by themselves. Add it only to a [`Schedule`] that you keep
/// elsewhere: `schedule.add_build_pass(SystemOrderPass::new(&schedule))`.
#[derive(Debug)]
pub struct SystemOrderPass {
    schedule: InternedScheduleLabel,
    /// Whether systems without a priority have priority 0.
    total: bool,
    start: Arc<AtomicU64>,
    start_marker: Option<SystemKey>,
    /// The systems in the order in which they were added. Keys do not tell: Bevy reuses them.
    registered: Keys,
    /// The nodes of [`Self::protect_weak_edges`], kept because Bevy cannot remove one.
    link_nodes: BTreeMap<(SystemKey, SystemKey), SystemKey>,
    has_parallel_systems: Arc<AtomicBool>,
}

impl SystemOrderPass {
    /// A pass for `schedule`.
    pub fn new(schedule: &Schedule) -> Self {
        Self {
            schedule: schedule.label(),
            total: false,
            start: Arc::default(),
            start_marker: None,
            registered: Keys::default(),
            link_nodes: BTreeMap::new(),
            has_parallel_systems: Arc::default(),
        }
    }

    pub(super) fn total(schedule: &Schedule) -> Self {
        Self {
            total: true,
            ..Self::new(schedule)
        }
    }

    pub(super) fn has_parallel_systems(&self) -> Arc<AtomicBool> {
        self.has_parallel_systems.clone()
    }

    /// Reads the order that the user wrote, without the sync points that Bevy has put into it.
    fn read(
        &mut self,
        graph: &ScheduleGraph,
        flat: &FlattenedDependencies<'_>,
    ) -> Result<Build, ScheduleBuildError> {
        let written = graph
            .hierarchy()
            .clone()
            .group_by_key::<SystemSetKey, SystemKey>(graph.system_sets.len())
            .map_err(ScheduleBuildError::HierarchySort)?
            .flatten(graph.dependency().clone(), |_, _, _, _| {});
        self.registered.retain(|&key| written.contains_node(key));
        (self.registered).extend(
            graph
                .dependency()
                .nodes()
                .filter_map(|node| node.as_system()),
        );
        let systems = self.registered.clone();
        let label = |(index, &key): (usize, &SystemKey)| {
            SystemLabel::new(self.schedule, key, index, &graph.systems[key].name())
        };
        let mut build = Build {
            labels: systems.iter().enumerate().map(label).collect(),
            precedence: Precedence::new(systems.len()),
            edges: Vec::new(),
            systems,
        };
        for (from, to) in written.all_edges() {
            // Bevy cuts the edges that need a sync point, and leaves the others.
            let was_cut = !flat.contains_edge(from, to);
            build.add_edge(build.index_of(from), build.index_of(to), was_cut);
        }
        Ok(build)
    }

    /// After our pass, Bevy drops an edge that was written with `chain_weak`, even if a priority
    /// asks for it too. So each such pair also gets a path through a node of ours.
    fn protect_weak_edges(&mut self, graph: &mut ScheduleGraph, build: &mut Build, written: usize) {
        let (written, ours) = build.edges.split_at(written);
        let ends = |edge: &Edge| (edge.from, edge.to);
        let written: BTreeSet<_> = written.iter().map(ends).collect();
        let doubled: Vec<_> = (ours.iter().map(ends))
            .filter(|ends| written.contains(ends))
            .collect();
        for (from, to) in doubled {
            let node = *(self.link_nodes.entry((from, to))).or_insert_with(|| {
                add_idle_node(graph, Box::new(IntoSystem::into_system(|| false)))
            });
            build
                .edges
                .extend([(from, node), (node, to)].map(|(from, to)| Edge {
                    from,
                    to,
                    applies_commands: false,
                }));
        }
    }

    /// Tells each system its place, and returns the systems that record into phase buffers.
    fn assign_places(
        &self,
        world: &mut World,
        graph: &mut ScheduleGraph,
        build: &Build,
    ) -> Vec<SystemKey> {
        Probe::forget(world, self.schedule);
        let mut recorders = Vec::new();
        for (rank, index) in (0..).zip(build.precedence.linear()) {
            let key = build.systems[index];
            let place = Place {
                schedule_start: self.start.clone(),
                rank,
            };
            if Probe::ask(
                world,
                &mut graph.systems[key],
                build.labels[index].clone(),
                place,
            ) {
                recorders.push(key);
            }
        }
        recorders
    }

    /// A node that numbers the schedule's runs.
    fn start_marker(&mut self, world: &mut World, graph: &mut ScheduleGraph) -> SystemKey {
        let start = self.start.clone();
        *self.start_marker.get_or_insert_with(|| {
            let clock = world.get_resource_or_init::<ScheduleClock>().clone();
            let number_the_run = IntoSystem::into_system(move || {
                start.store(clock.advance(), Ordering::Relaxed);
                false
            });
            add_idle_node(graph, Box::new(number_the_run))
        })
    }
}

/// A node whose `condition` never holds. That runs inline, where a system would cost a task and its
/// allocation.
fn add_idle_node(graph: &mut ScheduleGraph, condition: BoxedCondition) -> SystemKey {
    let never_runs = Box::new(IntoSystem::into_system(|| {}));
    let key = graph.systems.insert(never_runs, vec![condition]);
    graph.ambiguous_with_all.insert(NodeId::System(key));
    key
}

impl ScheduleBuildPass for SystemOrderPass {
    type EdgeOptions = ();

    fn add_dependency(&mut self, _: NodeId, _: NodeId, _: Option<&()>) {}

    fn collapse_set(
        &mut self,
        _: SystemSetKey,
        _: &Keys,
        _: &DiGraph<NodeId>,
    ) -> impl Iterator<Item = (NodeId, NodeId)> {
        core::iter::empty()
    }

    fn build(
        &mut self,
        world: &mut World,
        graph: &mut ScheduleGraph,
        mut flat: FlattenedDependencies<'_>,
    ) -> Result<(), ScheduleBuildError> {
        flat.toposort()
            .map_err(ScheduleBuildError::FlatDependencySort)?;
        let mut build = self.read(graph, &flat)?;
        let written_edges = build.edges.len();
        let levels = levels::of(graph, &build, self.total);
        levels::order(&mut build, &levels);
        self.protect_weak_edges(graph, &mut build, written_edges);
        if self.total {
            order_conflicts(graph, &mut build);
            let is_parallel = !build.precedence.is_total();
            self.has_parallel_systems
                .store(is_parallel, Ordering::Relaxed);
        }

        let recorders = self.assign_places(world, graph, &build);
        if !recorders.is_empty() {
            let marker = self.start_marker(world, graph);
            for recorder in recorders {
                flat.add_edge(marker, recorder);
            }
        }
        if build.edges.len() == written_edges {
            return Ok(());
        }
        if inserts_sync_points(graph, self.schedule) {
            return replace_edges(world, graph, flat, &build.systems, &build.edges);
        }
        for edge in &build.edges[written_edges..] {
            flat.add_edge(edge.from, edge.to);
        }
        Ok(())
    }
}
