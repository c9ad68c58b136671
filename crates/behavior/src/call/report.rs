//! Hands what went wrong in a callback to Bevy's error handler.

use core::any::Any;

use bevy_ecs::{
    change_detection::Tick,
    error::{ErrorContext, ErrorHandler},
    prelude::*,
};
use bevy_utils::prelude::DebugName;

use super::argument::FetchError;
use crate::attach::Reply;

impl FetchError {
    #[cold]
    pub(super) fn into_reply(self) -> Reply {
        match self {
            Self::Binding => Reply::NotCalled,
            Self::Param(error) if error.skipped => Reply::Done,
            Self::Param(error) => Reply::Failed((*error).into()),
        }
    }
}

#[cold]
#[inline(never)]
pub(super) fn report_fetch_error(handler: ErrorHandler, name: &'static str, error: FetchError) {
    report_reply(handler, name, error.into_reply());
}

#[cold]
#[inline(never)]
pub(super) fn report_reply(handler: ErrorHandler, name: &'static str, reply: Reply) {
    if let Reply::Failed(error) = reply {
        fail(handler, name, error);
    }
}

#[cold]
pub(crate) fn panicked(name: &str, payload: Box<dyn Any + Send>) -> Reply {
    Reply::Failed(BevyError::panic(format!("`{name}` panicked"), payload))
}

#[cold]
pub(crate) fn fail(handler: ErrorHandler, name: &'static str, error: BevyError) {
    let context = ErrorContext::System {
        name: DebugName::borrowed(name),
        last_run: Tick::default(),
    };
    handler(error, context);
}
