//! Costs that must not outgrow their job: one change in a larger world, and more changes.

mod behaviors;
mod case;
mod scenes;
mod watches;

use benches::budget::Budget;

pub fn budgets() -> Vec<Budget> {
    let cases = [scenes::cases(), behaviors::cases(), watches::cases()];
    cases.iter().flatten().map(case::Case::budget).collect()
}
