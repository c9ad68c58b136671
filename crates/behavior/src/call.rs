//! The systems that call one callback of one type.

mod argument;
mod conflict;
mod declarations;
mod overlap;
mod report;
mod systems;

pub use argument::{Argument, Fresh, Shared, is_argument, is_system_param};
pub use conflict::CallbackName;
pub use declarations::Declarations;
pub(crate) use report::{fail, panicked};
pub use systems::OwnData;
pub(crate) use systems::{batch_system, stage_system};
