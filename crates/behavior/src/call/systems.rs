use core::{cell::Cell, panic::AssertUnwindSafe};
use std::panic::{catch_unwind, resume_unwind};

use bevy_ecs::{
    error::FallbackErrorHandler,
    prelude::*,
    query::{QueryItem, SingleEntityQueryData},
    system::{BoxedSystem, StaticSystemParam},
};

use super::{
    argument::{Argument, Callee, Checked, FetchError},
    conflict::{Bindings, CallbackName, Explained, OwnComponents, SystemParams},
    overlap::Overlap,
    report::{panicked, report_fetch_error, report_reply},
};
use crate::{
    attach::Reply,
    behavior::Behavior,
    behavior_type::{Batch, BatchSystem},
    element::Behaviors,
    flags::{TickLevel, Ticking},
};

/// What a callback takes from its own entity.
pub trait OwnData: SingleEntityQueryData + 'static {}

impl<D: SingleEntityQueryData + 'static> OwnData for D {}

/// A callback, with its own entity's data in `D` and its other arguments in `A`.
pub(crate) trait Callback<T, D: OwnData, A: Argument>:
    for<'a, 's> Fn(Mut<'a, T>, QueryItem<'a, 's, D>, A::Item<'a>) -> Reply + Send + Sync + 'static
{
}

impl<T, D: OwnData, A: Argument, F> Callback<T, D, A> for F where
    F: for<'a, 's> Fn(Mut<'a, T>, QueryItem<'a, 's, D>, A::Item<'a>) -> Reply
        + Send
        + Sync
        + 'static
{
}

/// `Option` lets the compiler drop the read of each row's entity where no binding needs it.
type Row<T, D, X> = (Option<Entity>, &'static mut T, &'static Behaviors, X, D);
type Rows<N, T, D, X> = Explained<N, OwnComponents, Query<'static, 'static, Row<T, D, X>>>;
type Both<N, T, D, X, B, const HIDDEN: bool> =
    Overlap<Rows<N, T, D, X>, Explained<N, Bindings, B>, HIDDEN>;
type Params<N, P> = Explained<N, SystemParams, Checked<P>>;

/// Calls `callback` for the entities of a batch, hidden ones too, in the batch's order.
pub(crate) fn batch_system<N: CallbackName, T: Behavior, D: OwnData, A: Argument>(
    plan: A::Plan,
    callback: impl Callback<T, D, A>,
) -> BatchSystem {
    let system = move |InMut(batch): InMut<Batch>,
                       both: StaticSystemParam<Both<N, T, D, (), A::Bound, true>>,
                       params: StaticSystemParam<Params<N, A::Param>>| {
        let (mut rows, mut bound) = both.into_inner().into_inner();
        let mut params = params.into_inner();
        for &entity in &batch.entities {
            let call = || {
                let (entity, behavior, behaviors, (), own) =
                    rows.get_mut(entity).map_err(|_| FetchError::Binding)?;
                let params = params.as_mut().map_err(|error| FetchError::param(error))?;
                let arguments = A::fetch(plan, params, &mut bound, Callee { entity, behaviors })?;
                Ok(callback(behavior, D::shrink(own), arguments))
            };
            // A panic must not leave the rest of the batch between two states.
            let reply = match catch_unwind(AssertUnwindSafe(call)) {
                Ok(called) => called.unwrap_or_else(FetchError::into_reply),
                Err(payload) => panicked(N::NAME, payload),
            };
            batch.replies.push(reply);
        }
    };
    Box::new(IntoSystem::into_system(system).with_name(N::NAME))
}

/// Calls `callback` for each element that has `tick_level` or a higher one, in a plain query loop.
pub(crate) fn stage_system<N: CallbackName, T: Behavior, D: OwnData, A: Argument>(
    tick_level: TickLevel,
    plan: A::Plan,
    callback: impl Callback<T, D, A>,
) -> BoxedSystem {
    let system = move |both: StaticSystemParam<
        Both<N, T, D, &'static Ticking<T>, A::Bound, false>,
    >,
                       handler: Option<Res<FallbackErrorHandler>>,
                       params: StaticSystemParam<Params<N, A::Param>>| {
        let (mut rows, mut bound) = both.into_inner().into_inner();
        let handler = handler.as_deref().copied().unwrap_or_default().0;
        let mut params = match params.into_inner() {
            Ok(params) => params,
            Err(_) if rows.iter_mut().all(|row| row.3.0 < tick_level) => return,
            Err(error) => return report_fetch_error(handler, N::NAME, FetchError::param(&error)),
        };
        let (mut rows, panicked_row) = (rows.iter_mut(), Cell::new(None));
        // A catch for each row would make the loop a tenth slower.
        while let Err(payload) = catch_unwind(AssertUnwindSafe(|| {
            let rest = rows.remaining_mut();
            rest.for_each(|(entity, behavior, behaviors, ticking, own)| {
                if ticking.0 < tick_level {
                    return;
                }
                // All but success stays out of line, or the body is too large to inline.
                match A::fetch(plan, &mut params, &mut bound, Callee { entity, behaviors }) {
                    Ok(arguments) => {
                        let on_panic = NoteRow(&panicked_row, behaviors);
                        let reply = callback(behavior, D::shrink(own), arguments);
                        core::mem::forget(on_panic);
                        match reply {
                            // It holds nothing, and dropping it would be a call.
                            done @ Reply::Done => core::mem::forget(done),
                            reply => report_reply(handler, N::NAME, reply),
                        }
                    }
                    Err(error) if A::CAN_FAIL => report_fetch_error(handler, N::NAME, error),
                    // The compiler cannot see this, and a call that returns would push the loop's
                    // values out of the registers.
                    Err(_) => unreachable!("these arguments cannot fail"),
                }
            });
        })) {
            let Some(panicked_row) = panicked_row.take() else {
                // It is the error handler that has panicked.
                resume_unwind(payload);
            };
            rows.find(|row| core::ptr::eq(row.2, panicked_row));
            report_reply(handler, N::NAME, panicked(N::NAME, payload));
        }
    };
    Box::new(IntoSystem::into_system(system).with_name(N::NAME))
}

/// Notes a row when it is dropped, so that the loop need not keep count of where it is.
struct NoteRow<'a>(&'a Cell<Option<*const Behaviors>>, &'a Behaviors);

impl Drop for NoteRow<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.set(Some(self.1));
    }
}
