//! The workloads, each with its subjects and targets.

mod behavior;
mod buffer;
pub mod churn;
pub mod components;
#[cfg(feature = "flecs")]
mod flecs;
mod hierarchy;
mod idle;
mod prefab;
mod timer;
mod toggle;
pub mod unload;

use crate::{
    measure::{Measurement, Plan, Subject},
    target::{Bound, Ratio, Target},
    trial::Trial,
};

/// Subjects that are measured in turns, and what `ours` should reach among them.
pub struct Workload {
    /// Its name.
    pub name: &'static str,
    /// Its subjects, `ours` first.
    pub subjects: Vec<Subject>,
    /// How many steps are timed.
    pub plan: Plan,
    entities: usize,
    targets: Vec<Target>,
}

/// Every workload, in the order of the table.
pub fn all() -> Vec<Workload> {
    let mut all = churn::workloads();
    all.extend([
        idle::workload(),
        toggle::workload(),
        timer::workload(),
        prefab::workload(),
        buffer::workload(),
        hierarchy::siblings(),
        hierarchy::tree(),
        unload::workload(),
        behavior::workload(),
    ]);
    all
}

impl Workload {
    /// The targets for which `measurements` has both sides.
    pub fn ratios<'a>(&self, measurements: &'a [Measurement]) -> impl Iterator<Item = Ratio<'a>> {
        (self.targets.iter()).filter_map(|target| target.ratio(self.name, measurements))
    }

    fn new(name: &'static str, entities: usize, plan: Plan) -> Self {
        Self {
            name,
            subjects: Vec::new(),
            plan,
            entities,
            targets: Vec::new(),
        }
    }

    fn subject(mut self, name: &'static str, build: impl Fn(usize) -> Trial + 'static) -> Self {
        (self.subjects).push(Subject::new(self.name, self.entities, name, build));
        self
    }

    fn target(mut self, peers: &'static [&'static str], bound: Bound) -> Self {
        self.targets.push(Target::new(peers, bound));
        self
    }
}
