//! A game beside its restored copy.

mod comparison;
mod components;
mod difference;
mod pairs;
mod values;

pub use comparison::Comparison;
pub use difference::Difference;
