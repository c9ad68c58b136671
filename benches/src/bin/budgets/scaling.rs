//! How our time grows with ten times the entities.

use benches::{
    budget::{Budget, Limit},
    measure::{Plan, Subject, measure},
    workloads,
};

pub fn budgets() -> Vec<Budget> {
    let all = workloads::all();
    all.iter().map(|w| growth(&w.subjects[0], w.plan)).collect()
}

/// The time of `subject` over that of a tenth of it.
pub fn growth(subject: &Subject, plan: Plan) -> Budget {
    eprintln!("  {}", subject.workload);
    let times = measure(&[subject.shrunk(10), subject.clone()], plan);
    Budget::new(
        format!("Time of {} over a tenth of its size", subject.workload),
        times[1].median_us / times[0].median_us,
        Limit::AtMost(20.0),
    )
}
