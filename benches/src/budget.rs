//! Limits that need no peer: memory, scaling, threads and the recorder.

use serde::{Deserialize, Serialize};

use crate::table::{figure, markdown, verdict};

/// One figure and its limit. It serializes to a line of `budgets --json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Budget {
    /// What was measured.
    pub name: String,
    /// The figure.
    pub value: f64,
    /// What it should be.
    pub limit: Limit,
}

/// The limit of a [`Budget`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// The highest good value.
    AtMost(f64),
    /// The lowest good value.
    AtLeast(f64),
}

impl Budget {
    /// A figure beside its limit.
    pub fn new(name: impl Into<String>, value: f64, limit: Limit) -> Self {
        let name = name.into();
        Self { name, value, limit }
    }

    /// Whether the figure is within its limit.
    pub fn is_met(&self) -> bool {
        match self.limit {
            Limit::AtMost(most) => self.value <= most,
            Limit::AtLeast(least) => self.value >= least,
        }
    }

    /// A table of `budgets`.
    pub fn table(budgets: &[Self]) -> String {
        let rows = budgets.iter().map(|budget| {
            let limit = match budget.limit {
                Limit::AtMost(most) => format!("at most {most}"),
                Limit::AtLeast(least) => format!("at least {least}"),
            };
            [
                budget.name.clone(),
                figure(budget.value),
                limit,
                verdict(budget.is_met()),
            ]
        });
        markdown(["What", "Measured", "Target", "Met"], rows)
    }
}
