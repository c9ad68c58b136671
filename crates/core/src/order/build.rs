use bevy_ecs::schedule::{NodeId, ScheduleGraph, SystemKey, SystemSetKey, graph::Direction};
use bevy_platform::hash::FixedHasher;
use indexmap::IndexSet;

use super::{SystemLabel, precedence::Precedence};

pub(super) type Keys = IndexSet<SystemKey, FixedHasher>;

/// An order between two systems.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: SystemKey,
    pub to: SystemKey,
    pub applies_commands: bool,
}

/// The systems of one build, in registration order, and the order among them so far.
pub(super) struct Build {
    pub systems: Keys,
    pub labels: Vec<SystemLabel>,
    pub precedence: Precedence,
    pub edges: Vec<Edge>,
}

impl Build {
    pub fn add_edge(&mut self, from: usize, to: usize, applies_commands: bool) {
        self.precedence.add(from, to);
        self.edges.push(Edge {
            from: self.systems[from],
            to: self.systems[to],
            applies_commands,
        });
    }

    pub fn index_of(&self, key: SystemKey) -> usize {
        (self.systems.get_index_of(&key)).expect("every system of the schedule is in the build")
    }
}

/// Orders by registration the conflicting systems that nothing else orders.
pub(super) fn order_conflicts(graph: &ScheduleGraph, build: &mut Build) {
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
