use core::{
    any::Any,
    fmt,
    sync::atomic::{AtomicBool, AtomicU64, Ordering},
};
use std::{collections::BTreeMap, sync::Arc};

use bevy_ecs::{
    prelude::*,
    schedule::{
        FlattenedDependencies, InternedScheduleLabel, NodeId, ScheduleBuildError,
        ScheduleBuildPass, ScheduleGraph, SystemKey, SystemSetKey,
        graph::{DiGraph, Direction},
    },
};
use bevy_platform::hash::FixedHasher;
use indexmap::IndexSet;

use super::{
    OrderFirst, OrderLast, Place, Priority, Probe, ScheduleClock, SystemLabel,
    precedence::Precedence,
    sync_points::{Edge, replace_edges},
};

/// The build pass that serves [`Priority`] and ranks systems for the phase buffers.
///
/// Schedules in [`Schedules`] get it by themselves. Add it only to a [`Schedule`] that you keep
/// elsewhere: `schedule.add_build_pass(SystemOrderPass::new(&schedule))`.
#[derive(Debug)]
pub struct SystemOrderPass {
    schedule: InternedScheduleLabel,
    /// Whether systems without a priority have priority 0.
    total: bool,
    inserts_sync_points: bool,
    start: Arc<AtomicU64>,
    start_marker: Option<SystemKey>,
    has_parallel_systems: Arc<AtomicBool>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    First,
    #[default]
    Middle,
    Last,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Level {
    tier: Tier,
    priority: i32,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tier {
            Tier::First => write!(f, "OrderFirst, priority {}", self.priority),
            Tier::Middle => write!(f, "priority {}", self.priority),
            Tier::Last => write!(f, "OrderLast, priority {}", self.priority),
        }
    }
}

/// The systems of one build, in registration order, and the order among them so far.
struct Build {
    systems: Vec<SystemKey>,
    labels: Vec<SystemLabel>,
    precedence: Precedence,
    edges: Vec<Edge>,
}

impl Build {
    fn add_edge(&mut self, from: usize, to: usize, applies_commands: bool) {
        self.precedence.add(from, to);
        self.edges.push(Edge {
            from: self.systems[from],
            to: self.systems[to],
            applies_commands,
        });
    }

    fn index_of(&self, key: SystemKey) -> usize {
        self.systems.partition_point(|&system| system < key)
    }

    /// Gives `value` to the systems in `set`, each of which may have only one.
    fn assign<T: PartialEq + Copy>(
        &self,
        graph: &ScheduleGraph,
        set: SystemSetKey,
        value: T,
        values: &mut [Option<T>],
    ) {
        for index in systems_in(graph, set)
            .into_iter()
            .map(|key| self.index_of(key))
        {
            assert!(
                values[index].replace(value).is_none_or(|old| old == value),
                "{} is in {:?} and in another set of that kind. Keep one `Priority`, and at most \
                 one of `OrderFirst` and `OrderLast`",
                self.labels[index],
                &graph.system_sets[set],
            );
        }
    }
}

impl SystemOrderPass {
    /// A pass for `schedule`.
    pub fn new(schedule: &Schedule) -> Self {
        Self {
            schedule: schedule.label(),
            total: false,
            inserts_sync_points: schedule.get_build_settings().auto_insert_apply_deferred,
            start: Arc::default(),
            start_marker: None,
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
        &self,
        graph: &ScheduleGraph,
        flat: &FlattenedDependencies<'_>,
    ) -> Result<Build, ScheduleBuildError> {
        let written = graph
            .hierarchy()
            .clone()
            .group_by_key::<SystemSetKey, SystemKey>(graph.system_sets.len())
            .map_err(ScheduleBuildError::HierarchySort)?
            .flatten(graph.dependency().clone(), |_, _, _, _| {});
        let mut systems: Vec<_> = written.nodes().collect();
        systems.sort_unstable();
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

    fn levels(&self, graph: &ScheduleGraph, build: &Build) -> BTreeMap<Level, Vec<usize>> {
        let mut tiers = vec![None; build.systems.len()];
        let mut priorities = vec![None; build.systems.len()];
        for (key, set, _) in graph.system_sets.iter() {
            let set: &dyn Any = set;
            if let Some(priority) = set.downcast_ref::<Priority>() {
                build.assign(graph, key, priority.0, &mut priorities);
            } else if set.is::<OrderFirst>() {
                build.assign(graph, key, Tier::First, &mut tiers);
            } else if set.is::<OrderLast>() {
                build.assign(graph, key, Tier::Last, &mut tiers);
            }
        }
        let mut levels = BTreeMap::<_, Vec<_>>::new();
        for (index, (tier, priority)) in tiers.into_iter().zip(priorities).enumerate() {
            if self.total || tier.is_some() || priority.is_some() {
                let level = Level {
                    tier: tier.unwrap_or_default(),
                    priority: priority.unwrap_or_default(),
                };
                levels.entry(level).or_default().push(index);
            }
        }
        levels
    }

    fn order_levels(&self, build: &mut Build, levels: &BTreeMap<Level, Vec<usize>>) {
        let ranked = || {
            levels
                .iter()
                .flat_map(|(level, systems)| systems.iter().map(move |&system| (level, system)))
        };
        for (low, first) in ranked() {
            for (high, second) in ranked().filter(|(high, _)| low < high) {
                assert!(
                    !build.precedence.precedes(second, first),
                    "{} ({low}) must run before {} ({high}), but a `before`, `after` or `chain` \
                     orders them the other way. Remove that ordering, or change a priority",
                    build.labels[first],
                    build.labels[second],
                );
            }
        }
        for (earlier, later) in levels.values().zip(levels.values().skip(1)) {
            for &from in earlier {
                for &to in later {
                    build.add_edge(from, to, self.inserts_sync_points);
                }
            }
        }
    }

    /// Tells each system its place, and returns the systems that record into phase buffers.
    fn hand_out_places(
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
            // A condition runs inline, where a system would cost a task and its allocation.
            let number_the_run = IntoSystem::into_system(move || {
                start.store(clock.advance(), Ordering::Relaxed);
                false
            });
            let never_runs = Box::new(IntoSystem::into_system(|| {}));
            let key = graph
                .systems
                .insert(never_runs, vec![Box::new(number_the_run)]);
            graph.ambiguous_with_all.insert(NodeId::System(key));
            key
        })
    }
}

impl ScheduleBuildPass for SystemOrderPass {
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
        mut flat: FlattenedDependencies<'_>,
    ) -> Result<(), ScheduleBuildError> {
        flat.toposort()
            .map_err(ScheduleBuildError::FlatDependencySort)?;
        let mut build = self.read(graph, &flat)?;
        let written_edges = build.edges.len();
        let levels = self.levels(graph, &build);
        self.order_levels(&mut build, &levels);
        if self.total {
            order_conflicts(graph, &mut build);
            let is_parallel = !build.precedence.is_total();
            self.has_parallel_systems
                .store(is_parallel, Ordering::Relaxed);
        }

        let recorders = self.hand_out_places(world, graph, &build);
        if !recorders.is_empty() {
            let marker = self.start_marker(world, graph);
            for recorder in recorders {
                flat.add_edge(marker, recorder);
            }
        }
        if build.edges.len() == written_edges {
            return Ok(());
        }
        replace_edges(world, graph, flat, &build.systems, &build.edges)
    }
}

/// Orders by registration the conflicting systems that nothing else orders.
fn order_conflicts(graph: &ScheduleGraph, build: &mut Build) {
    let mut accesses: Vec<Vec<_>> = (build.systems.iter())
        .map(|&key| {
            let conditions = graph.systems.get_conditions(key).unwrap_or_default();
            let conditions = conditions.iter().map(|condition| &condition.access);
            conditions.chain([graph.systems[key].access()]).collect()
        })
        .collect();
    // A set's conditions run just before whichever of its systems comes first.
    for (set, _, conditions) in graph.system_sets.iter().filter(|set| !set.2.is_empty()) {
        for key in systems_in(graph, set) {
            accesses[build.index_of(key)].extend(conditions.iter().map(|c| &c.access));
        }
    }
    for later in 0..accesses.len() {
        for earlier in (0..later).rev() {
            let conflict = || {
                accesses[earlier].iter().any(|a| {
                    (accesses[later].iter())
                        .any(|b| a.is_exclusive() || b.is_exclusive() || !a.is_compatible(b))
                })
            };
            if !build.precedence.is_ordered(earlier, later) && conflict() {
                build.add_edge(earlier, later, false);
            }
        }
    }
}

/// The systems in `set` and in the sets inside it. A system may be listed more than once.
pub(crate) fn systems_in(graph: &ScheduleGraph, set: SystemSetKey) -> Vec<SystemKey> {
    let mut systems = Vec::new();
    let mut open = vec![NodeId::Set(set)];
    while let Some(node) = open.pop() {
        systems.extend(node.as_system());
        open.extend(
            graph
                .hierarchy()
                .neighbors_directed(node, Direction::Outgoing),
        );
    }
    systems
}
