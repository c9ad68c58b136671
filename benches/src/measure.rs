//! Times subjects in turns, so that a change in the machine's speed touches them all.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::trial::Trial;

/// One way to do one workload.
#[derive(Clone)]
pub struct Subject {
    /// The workload's name.
    pub workload: &'static str,
    /// The subject's name.
    pub name: &'static str,
    /// How many entities the workload has.
    pub entities: usize,
    build: Rc<dyn Fn(usize) -> Trial>,
}

impl Subject {
    /// `build` sets the subject up for a number of entities.
    pub fn new(
        workload: &'static str,
        entities: usize,
        name: &'static str,
        build: impl Fn(usize) -> Trial + 'static,
    ) -> Self {
        Self {
            workload,
            name,
            entities,
            build: Rc::new(build),
        }
    }

    /// The same with `divisor` times fewer entities.
    pub fn shrunk(&self, divisor: usize) -> Self {
        Self {
            entities: self.entities / divisor,
            ..self.clone()
        }
    }

    /// Sets the subject up, and does a first step to warm it.
    pub fn build(&self) -> Trial {
        let mut trial = (self.build)(self.entities);
        trial.time_step();
        trial
    }
}

/// How many steps are timed.
#[derive(Clone, Copy)]
pub struct Plan {
    /// How many turns each subject gets.
    pub turns: usize,
    /// The steps in a turn. With several, the median is one that found its data in the cache.
    pub steps: usize,
}

/// One subject's result. It serializes to a line of `ratios --json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurement {
    /// The workload's name.
    pub workload: String,
    /// The subject's name.
    pub subject: String,
    /// The median time of a step.
    pub median_us: f64,
    /// The same for all subjects that did the same work.
    pub checksum: Option<u64>,
    /// The median of each turn.
    #[serde(skip)]
    pub turns_us: Vec<f64>,
}

impl Measurement {
    /// The line of `ratios --json`.
    pub fn json(&self) -> String {
        format!(
            r#"{{"workload": "{}", "subject": "{}", "median_us": {:.2}, "checksum": {}}}"#,
            self.workload,
            self.subject,
            self.median_us,
            serde_json::json!(self.checksum),
        )
    }
}

/// Measures `subjects`, interleaved.
pub fn measure(subjects: &[Subject], plan: Plan) -> Vec<Measurement> {
    let mut trials: Vec<_> = subjects.iter().map(|s| (s.build(), Vec::new())).collect();
    for _ in 0..plan.turns {
        for (trial, times) in &mut trials {
            times.extend((0..plan.steps).map(|_| trial.time_step().as_secs_f64() * 1e6));
        }
    }
    let results = subjects.iter().zip(trials);
    results
        .map(|(subject, (trial, times))| Measurement {
            workload: subject.workload.into(),
            subject: subject.name.into(),
            median_us: median(&times),
            checksum: trial.finish(),
            turns_us: times.chunks(plan.steps).map(median).collect(),
        })
        .collect()
}

/// Names two subjects of one workload whose checksums differ.
pub fn compare_checksums(measurements: &[Measurement]) -> Result<(), String> {
    let proved = || measurements.iter().filter_map(|m| Some((m, m.checksum?)));
    for (a, a_sum) in proved() {
        let mut others = proved().filter(|(b, _)| b.workload == a.workload);
        if let Some((b, b_sum)) = others.find(|&(_, b_sum)| b_sum != a_sum) {
            return Err(format!(
                "in {}, the checksum of {} is {a_sum} and that of {} is {b_sum}",
                a.workload, a.subject, b.subject
            ));
        }
    }
    Ok(())
}

/// The middle one of `values`.
pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

/// The value that `share` of `values` lie below.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}
