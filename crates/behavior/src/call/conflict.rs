//! Says which callback has arguments that conflict, and what to change.

#![expect(
    unsafe_code,
    reason = "Bevy checks access while it builds a parameter, and `SystemParam` is unsafe to implement"
)]

use core::{marker::PhantomData, panic::AssertUnwindSafe};

use bevy_ecs::{
    change_detection::Tick,
    prelude::*,
    system::{SystemAccess, SystemMeta, SystemParam, SystemParamValidationError},
    world::{DeferredWorld, unsafe_world_cell::UnsafeWorldCell},
};

/// Stands for one callback of one type, in messages.
pub trait CallbackName: 'static {
    /// Such as `Door::update`.
    const NAME: &'static str;
}

/// One kind of argument.
pub(super) trait Part {
    /// What a conflict in it means, and the cure.
    const ADVICE: &str;
}

pub(super) struct OwnComponents;

impl Part for OwnComponents {
    const ADVICE: &str = "it takes a component of its own entity twice, and writes it. Take each \
        one once. The behavior itself is `self`, and its `Behaviors` can only be read";
}

pub(super) struct Bindings;

impl Part for Bindings {
    const ADVICE: &str = "two bindings name one component, and one of them writes it. Take both \
        as `&T`, and write to the binding's `entity()` through `Commands`";
}

pub(super) struct SystemParams;

impl Part for SystemParams {
    const ADVICE: &str = "a system parameter shares data with `self` or another argument, and one \
        of them writes it. Give a `Query` the filter `Without<Self>`. Put parameters that conflict \
        with each other in a `ParamSet`. Reach a component through a binding or through a `Query`, \
        not both";
}

/// The parameter `P`, which is the part `K` of the arguments of the callback `N`.
///
/// Bevy's own message knows nothing of callbacks, and without its `debug` feature names nothing.
pub(super) struct Explained<N, K, P>(PhantomData<(N, K, P)>);

impl<N: CallbackName, K: Part, P> Explained<N, K, P> {
    fn explaining<R>(build: impl FnOnce() -> R) -> R {
        std::panic::catch_unwind(AssertUnwindSafe(build)).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied());
            // Users' code runs here too, such as the `FromWorld` of a `Local`.
            if !text.is_some_and(|text| text.contains("conflicts with a previous")) {
                std::panic::resume_unwind(payload);
            }
            panic!("the arguments of `{}` conflict: {}", N::NAME, K::ADVICE)
        })
    }
}

// SAFETY: each method is that of `P`, and a panic in one is never swallowed.
unsafe impl<N: CallbackName, K: Part, P: SystemParam> SystemParam for Explained<N, K, P> {
    type State = P::State;
    type Item<'w, 's> = P::Item<'w, 's>;

    fn init_state(world: &mut World) -> Self::State {
        Self::explaining(|| P::init_state(world))
    }

    fn init_access(
        state: &Self::State,
        meta: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        Self::explaining(|| P::init_access(state, meta, access, world));
    }

    fn apply(state: &mut Self::State, meta: &SystemMeta, world: &mut World) {
        P::apply(state, meta, world);
    }

    fn queue(state: &mut Self::State, meta: &SystemMeta, world: DeferredWorld) {
        P::queue(state, meta, world);
    }

    #[inline]
    unsafe fn get_param<'w, 's>(
        state: &'s mut Self::State,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        // SAFETY: the caller's promises are those that `P` asks for.
        unsafe { P::get_param(state, meta, world, tick) }
    }
}
