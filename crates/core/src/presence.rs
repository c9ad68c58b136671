//! Set-up and clean-up that pair: which entities have entered the world, and how they leave it.

mod copies;
mod data;
mod entering;
mod leaving;
mod record;

pub use data::LeavingData;
pub use entering::{Entering, EnteringPass};
pub use leaving::{Leaving, LeavingIter, LeavingParIter};
pub use record::LeavingPass;
pub(crate) use {copies::Copies, record::Presence};
