//! What `Entering` and `Leaving` add to churn.

use benches::{
    budget::{Budget, Limit},
    measure::{Plan, Subject, compare_checksums, measure},
    workloads::churn,
};
use bevy_app::App;

pub fn budget() -> Result<Budget, String> {
    let subject = |name, app: fn() -> App| {
        Subject::new("churn-100k-1", 100_000, name, move |live| {
            churn::trial(app(), live, 100)
        })
    };
    let subjects = [
        subject("initializing", churn::ours::app),
        subject("entering", churn::ours::paired_app),
    ];
    let plan = Plan {
        turns: 15,
        steps: 21,
    };
    let times = measure(&subjects, plan);
    compare_checksums(&times)?;
    Ok(Budget::new(
        "Time of churn-100k-1 with `Entering` and `Leaving`, over `Initializing` and `Destroying`",
        times[1].median_us / times[0].median_us,
        Limit::AtMost(1.15),
    ))
}
