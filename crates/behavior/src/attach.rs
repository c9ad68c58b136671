//! What callbacks return.

use core::{fmt, marker::PhantomData};
use std::borrow::Cow;

use bevy_ecs::prelude::*;
use bevy_tasks::{AsyncComputeTaskPool, ConditionalSendFuture, Task, TaskPool};

use crate::behavior::Behavior;

/// What `attached` returns when it may refuse, or may take time.
///
/// The frame in which an async set-up ends depends on the task pool, so keep those out of lockstep
/// games. A refusal stands until `attach_behavior` is called.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component, Default)]
/// struct Map {
///     rooms: u32,
/// }
///
/// #[behavior]
/// impl Map {
///     fn attached(&mut self) -> Attach<Self> {
///         Attach::after(async { 12 }, |map: &mut Self, rooms: u32| map.rooms = rooms)
///     }
/// }
///
/// let mut game = Harness::default();
/// let map = game.add_behavior::<Map>().world_mut().spawn(Map::default()).id();
/// game.step_until(Harness::WAIT_FRAMES, |world| world.held_behaviors().is_empty());
/// assert_eq!(game.world().get::<Map>(map).unwrap().rooms, 12);
/// ```
#[must_use = "return it from `attached`"]
pub struct Attach<T: Behavior>(Reply, PhantomData<fn() -> T>);

impl<T: Behavior> Attach<T> {
    /// The element is attached now.
    pub fn done() -> Self {
        Self(Reply::Done, PhantomData)
    }

    /// The element stays detached, with a reason that can be read, until `attach_behavior` asks
    /// again. This is not an error.
    pub fn refuse(reason: impl Into<Cow<'static, str>>) -> Self {
        Self(Reply::Refused(reason.into()), PhantomData)
    }

    /// Runs `set_up` on Bevy's `AsyncComputeTaskPool`, and hands its output to `finish` in the
    /// first round after it ends. Until then the element is attaching.
    ///
    /// `finish` returns what `attached` may: nothing, another `Attach`, or a `Result` of either.
    /// Detaching or destroying the element drops `set_up` at its next `await`.
    pub fn after<V: Send + 'static, O: AttachOutcome<T>>(
        set_up: impl ConditionalSendFuture<Output = V> + 'static,
        finish: impl FnOnce(&mut T, V) -> O + Send + 'static,
    ) -> Self {
        let task = AsyncComputeTaskPool::get_or_init(TaskPool::default).spawn(async move {
            let value = set_up.await;
            Box::new(
                move |mut entity: EntityWorldMut| match entity.get_mut::<T>() {
                    Some(mut behavior) => finish(&mut behavior, value).into_reply(),
                    None => Reply::NotCalled,
                },
            ) as Finish
        });
        Self(Reply::SettingUp(task), PhantomData)
    }
}

impl<T: Behavior> fmt::Debug for Attach<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Reply::Refused(reason) => write!(f, "Attach::refuse({reason:?})"),
            Reply::SettingUp(_) => f.write_str("Attach::after(..)"),
            _ => f.write_str("Attach::done()"),
        }
    }
}

pub(crate) type Finish = Box<dyn FnOnce(EntityWorldMut) -> Reply + Send>;

/// How one call of a callback went. No other crate can name it, which seals [`AttachOutcome`].
pub enum Reply {
    Done,
    Failed(BevyError),
    Refused(Cow<'static, str>),
    SettingUp(Task<Finish>),
    /// Something that it binds to was gone.
    NotCalled,
}

/// What a callback returns.
#[diagnostic::on_unimplemented(
    message = "a callback returns nothing or a `Result`, not `{Self}`",
    label = "this return type",
    note = "only `attached` can return an `Attach<Self>`"
)]
pub trait Outcome {
    /// Erases the type.
    fn into_reply(self) -> Reply;
}

impl Outcome for () {
    #[inline]
    fn into_reply(self) -> Reply {
        Reply::Done
    }
}

impl<E: Into<BevyError>> Outcome for Result<(), E> {
    #[inline]
    fn into_reply(self) -> Reply {
        self.map_or_else(|error| Reply::Failed(error.into()), |()| Reply::Done)
    }
}

/// What `attached` returns: nothing, an [`Attach`], or a `Result` of either. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`attached` returns nothing, an `Attach<Self>` or a `Result` of either, not `{Self}`",
    label = "this return type",
    note = "to refuse, return `Attach::refuse(reason)`"
)]
pub trait AttachOutcome<T> {
    #[doc(hidden)]
    fn into_reply(self) -> Reply;
}

impl<T> AttachOutcome<T> for () {
    fn into_reply(self) -> Reply {
        Reply::Done
    }
}

impl<T: Behavior> AttachOutcome<T> for Attach<T> {
    fn into_reply(self) -> Reply {
        self.0
    }
}

impl<T, O: AttachOutcome<T>, E: Into<BevyError>> AttachOutcome<T> for Result<O, E> {
    fn into_reply(self) -> Reply {
        self.map_or_else(|error| Reply::Failed(error.into()), O::into_reply)
    }
}
