//! The systems that call one callback of one type.

mod argument;
mod conflict;
mod overlap;

use bevy_ecs::{
    change_detection::Tick,
    error::{ErrorContext, ErrorHandler, FallbackErrorHandler},
    prelude::*,
    query::{QueryItem, SingleEntityQueryData},
    system::{BoxedSystem, StaticSystemParam},
};
use bevy_utils::prelude::DebugName;

pub use argument::{Argument, Fresh, Shared, SlotId, is_argument, is_system_param};
use argument::{Caller, Checked, Miss};
use conflict::{Bindings, Explained, OwnComponents, SystemParams};
use overlap::Overlap;

use crate::{
    attach::Reply,
    behavior::Behavior,
    element::Behaviors,
    flags::{Duty, OnDuty},
};

/// Stands for one callback of one type, in messages.
pub trait CallbackName: 'static {
    /// Such as `Door::update`.
    const NAME: &'static str;
}

/// What a callback takes from its own entity.
pub trait OwnData: SingleEntityQueryData + 'static {}

impl<D: SingleEntityQueryData + 'static> OwnData for D {}

/// A callback, with its own entity's data in `D` and its other arguments in `A`.
pub trait Callback<T, D: OwnData, A: Argument>:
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

/// The entities to call a step for, and how each call went.
#[derive(Default)]
pub(crate) struct Batch {
    pub entities: Vec<Entity>,
    pub replies: Vec<Reply>,
}

pub(crate) type BatchSystem = BoxedSystem<InMut<'static, Batch>>;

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
                    rows.get_mut(entity).map_err(|_| Miss::Binding)?;
                let params = params.as_mut().map_err(|error| Miss::param(error))?;
                let arguments = A::fetch(plan, params, &mut bound, Caller { entity, behaviors })?;
                Ok(callback(behavior, D::shrink(own), arguments))
            };
            // A panic must not leave the rest of the batch between two states.
            let reply = match std::panic::catch_unwind(core::panic::AssertUnwindSafe(call)) {
                Ok(called) => called.unwrap_or_else(Miss::into_reply),
                Err(payload) => panicked(N::NAME, payload),
            };
            batch.replies.push(reply);
        }
    };
    Box::new(IntoSystem::into_system(system).with_name(N::NAME))
}

/// Calls `callback` for each element that is on `duty`, in a plain query loop.
pub(crate) fn stage_system<N: CallbackName, T: Behavior, D: OwnData, A: Argument>(
    duty: Duty,
    plan: A::Plan,
    callback: impl Callback<T, D, A>,
) -> BoxedSystem {
    let system =
        move |both: StaticSystemParam<Both<N, T, D, &'static OnDuty<T>, A::Bound, false>>,
              handler: Option<Res<FallbackErrorHandler>>,
              params: StaticSystemParam<Params<N, A::Param>>| {
            let (mut rows, mut bound) = both.into_inner().into_inner();
            let handler = handler.as_deref().copied().unwrap_or_default().0;
            let mut params = match params.into_inner() {
                Ok(params) => params,
                Err(_) if rows.iter_mut().all(|row| row.3.0 < duty) => return,
                Err(error) => return report_miss(handler, N::NAME, Miss::param(&error)),
            };
            rows.iter_mut()
                .for_each(|(entity, behavior, behaviors, on_duty, own)| {
                    if on_duty.0 < duty {
                        return;
                    }
                    // All but success stays out of line, or the body is too large to inline.
                    match A::fetch(plan, &mut params, &mut bound, Caller { entity, behaviors }) {
                        Ok(arguments) => match callback(behavior, D::shrink(own), arguments) {
                            // It holds nothing, and dropping it would be a call.
                            done @ Reply::Done => core::mem::forget(done),
                            reply => report_reply(handler, N::NAME, reply),
                        },
                        Err(miss) => report_miss(handler, N::NAME, miss),
                    }
                });
        };
    Box::new(IntoSystem::into_system(system).with_name(N::NAME))
}

impl Miss {
    #[cold]
    fn into_reply(self) -> Reply {
        match self {
            Self::Binding => Reply::NotCalled,
            Self::Param(error) if error.skipped => Reply::Done,
            Self::Param(error) => Reply::Failed((*error).into()),
        }
    }
}

#[cold]
#[inline(never)]
fn report_miss(handler: ErrorHandler, name: &'static str, miss: Miss) {
    report_reply(handler, name, miss.into_reply());
}

#[cold]
#[inline(never)]
fn report_reply(handler: ErrorHandler, name: &'static str, reply: Reply) {
    if let Reply::Failed(error) = reply {
        fail(handler, name, error);
    }
}

#[cold]
pub(crate) fn panicked(name: &str, payload: Box<dyn core::any::Any + Send>) -> Reply {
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
