//! A job that several subjects do.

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

impl Workload {
    /// The targets for which `measurements` has both sides.
    pub fn ratios<'a>(&self, measurements: &'a [Measurement]) -> impl Iterator<Item = Ratio<'a>> {
        (self.targets.iter()).filter_map(|target| target.ratio(self.name, measurements))
    }

    pub(crate) fn new(name: &'static str, entities: usize, plan: Plan) -> Self {
        Self {
            name,
            subjects: Vec::new(),
            plan,
            entities,
            targets: Vec::new(),
        }
    }

    pub(crate) fn subject(
        mut self,
        name: &'static str,
        build: impl Fn(usize) -> Trial + 'static,
    ) -> Self {
        (self.subjects).push(Subject::new(self.name, self.entities, name, build));
        self
    }

    /// Holds the subject `ours` to `bound`.
    pub(crate) fn target(self, peers: &'static [&'static str], bound: Bound) -> Self {
        self.with_target(Target::new("ours", peers, bound))
    }

    pub(crate) fn with_target(mut self, target: Target) -> Self {
        self.targets.push(target);
        self
    }
}
