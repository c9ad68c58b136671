//! What the trace recorder adds to churn.

use benches::{
    budget::{Budget, Limit},
    measure::{Plan, Subject, compare_checksums, measure},
    workloads::churn,
};
use bevy_lifespan::TracePlugin;

pub fn budgets() -> Result<Vec<Budget>, String> {
    let subject = |name, is_on| {
        Subject::new("churn-100k-1", 100_000, name, move |live| {
            let mut app = churn::ours::app();
            if is_on {
                app.add_plugins(TracePlugin::default());
            }
            // Long enough for the recorder to fill and begin to drop events.
            churn::trial(app, live, 100).settle(200)
        })
    };
    let plan = Plan {
        turns: 15,
        steps: 21,
    };
    let times = measure(&[subject("off", false), subject("on", true)], plan);
    compare_checksums(&times)?;
    Ok(vec![Budget::new(
        "Time of churn-100k-1 with the recorder, over without",
        times[1].median_us / times[0].median_us,
        Limit::AtMost(1.5),
    )])
}
