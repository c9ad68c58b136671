//! The systems that call one callback of one type.

mod argument;
mod overlap;

use bevy_ecs::{
    change_detection::Tick,
    error::{ErrorContext, ErrorHandler, FallbackErrorHandler},
    prelude::*,
    query::{IterQueryData, QueryItem},
    system::{BoxedSystem, StaticSystemParam},
};
use bevy_utils::prelude::DebugName;

pub use argument::{Argument, Fresh, Shared, SlotId};
use argument::{Caller, Miss};
use overlap::Overlap;

use crate::{
    attach::Reply,
    behavior::Behavior,
    element::Behaviors,
    flags::{Duty, OnDuty},
};

/// What a callback takes from its own entity.
pub trait OwnData: IterQueryData + 'static {}

impl<D: IterQueryData + 'static> OwnData for D {}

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

type Rows<T, D, X> = Query<'static, 'static, (Entity, &'static mut T, &'static Behaviors, X, D)>;

/// Calls `callback` for the entities of a batch, hidden ones too, in the batch's order.
pub(crate) fn batch_system<T: Behavior, D: OwnData, A: Argument>(
    name: &'static str,
    plan: A::Plan,
    callback: impl Callback<T, D, A>,
) -> BatchSystem {
    let system = move |InMut(batch): InMut<Batch>,
                       both: StaticSystemParam<Overlap<Rows<T, D, ()>, A::Bound, true>>,
                       params: StaticSystemParam<A::Param>| {
        let (mut rows, mut bound) = both.into_inner().into_inner();
        let mut params = params.into_inner();
        for &entity in &batch.entities {
            let call = || {
                let Ok((_, behavior, behaviors, (), own)) = rows.get_mut(entity) else {
                    return Reply::NotCalled;
                };
                let caller = Caller { entity, behaviors };
                match A::fetch(plan, &mut params, &mut bound, caller) {
                    Ok(arguments) => callback(behavior, D::shrink(own), arguments),
                    Err(miss) => miss.into_reply(),
                }
            };
            // A panic must not leave the rest of the batch between two states.
            let reply = std::panic::catch_unwind(core::panic::AssertUnwindSafe(call));
            batch
                .replies
                .push(reply.unwrap_or_else(|payload| panicked(name, payload)));
        }
    };
    Box::new(IntoSystem::into_system(system).with_name(name))
}

/// Calls `callback` for each element that is on `duty`, in a plain query loop.
pub(crate) fn stage_system<T: Behavior, D: OwnData, A: Argument>(
    name: &'static str,
    duty: Duty,
    plan: A::Plan,
    callback: impl Callback<T, D, A>,
) -> BoxedSystem {
    type Both<T, D, B> = Overlap<Rows<T, D, &'static OnDuty<T>>, B, false>;
    let system = move |both: StaticSystemParam<Both<T, D, A::Bound>>,
                       params: StaticSystemParam<A::Param>,
                       duties: Query<&OnDuty<T>, With<T>>,
                       handler: Option<Res<FallbackErrorHandler>>| {
        let (mut rows, mut bound) = both.into_inner().into_inner();
        let mut params = params.into_inner();
        let handler = handler.as_deref().copied().unwrap_or_default().0;
        let tests_rows = !all_on_duty(&duties, duty);
        rows.iter_mut()
            .for_each(|(entity, behavior, behaviors, on_duty, own)| {
                // The compiler makes a second loop without this test, which can be vectorised.
                if tests_rows && on_duty.0 < duty {
                    return;
                }
                let caller = Caller { entity, behaviors };
                // All but success stays out of line, or the loop's body is too large to inline.
                match A::fetch(plan, &mut params, &mut bound, caller) {
                    Ok(arguments) => match callback(behavior, D::shrink(own), arguments) {
                        // It holds nothing, and dropping it would be a call.
                        done @ Reply::Done => core::mem::forget(done),
                        reply => report_reply(handler, name, reply),
                    },
                    Err(miss) => report_miss(handler, name, miss),
                }
            });
    };
    Box::new(IntoSystem::into_system(system).with_name(name))
}

fn all_on_duty<T: Behavior>(duties: &Query<&OnDuty<T>, With<T>>, duty: Duty) -> bool {
    // `all` would stop early, and so not vectorise.
    let is_full = |table: &[OnDuty<T>]| table.iter().fold(true, |all, row| all & (row.0 >= duty));
    (duties.contiguous_iter()).is_ok_and(|mut tables| tables.all(is_full))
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
