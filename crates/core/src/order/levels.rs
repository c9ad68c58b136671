use core::{any::Any, fmt};
use std::collections::BTreeMap;

use bevy_ecs::schedule::{ScheduleGraph, SystemSetKey};

use super::{
    OrderFirst, OrderLast, Priority,
    build::{Build, systems_in},
};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    First,
    #[default]
    Middle,
    Last,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Level {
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

/// The systems of each level. If `total`, those without a priority have priority 0.
pub(super) fn of(graph: &ScheduleGraph, build: &Build, total: bool) -> BTreeMap<Level, Vec<usize>> {
    let mut tiers = vec![None; build.systems.len()];
    let mut priorities = vec![None; build.systems.len()];
    for (key, set, _) in graph.system_sets.iter() {
        let set: &dyn Any = set;
        if let Some(priority) = set.downcast_ref::<Priority>() {
            assign(build, graph, key, priority.0, &mut priorities);
        } else if set.is::<OrderFirst>() {
            assign(build, graph, key, Tier::First, &mut tiers);
        } else if set.is::<OrderLast>() {
            assign(build, graph, key, Tier::Last, &mut tiers);
        }
    }
    let mut levels = BTreeMap::<_, Vec<_>>::new();
    for (index, (tier, priority)) in tiers.into_iter().zip(priorities).enumerate() {
        if total || tier.is_some() || priority.is_some() {
            let level = Level {
                tier: tier.unwrap_or_default(),
                priority: priority.unwrap_or_default(),
            };
            levels.entry(level).or_default().push(index);
        }
    }
    levels
}

/// Runs each level before the next.
pub(super) fn order(build: &mut Build, levels: &BTreeMap<Level, Vec<usize>>) {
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
                build.add_edge(from, to, true);
            }
        }
    }
}

/// Gives `value` to the systems in `set`, each of which may have only one.
fn assign<T: PartialEq + Copy>(
    build: &Build,
    graph: &ScheduleGraph,
    set: SystemSetKey,
    value: T,
    values: &mut [Option<T>],
) {
    for index in systems_in(graph, set)
        .into_iter()
        .map(|key| build.index_of(key))
    {
        assert!(
            values[index].replace(value).is_none_or(|old| old == value),
            "{} is in {:?} and in another set of that kind. Keep one `Priority`, and at most \
                 one of `OrderFirst` and `OrderLast`",
            build.labels[index],
            &graph.system_sets[set],
        );
    }
}
