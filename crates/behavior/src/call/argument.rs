use core::marker::PhantomData;

use bevy_ecs::{
    component::ComponentId,
    prelude::*,
    system::{SystemParam, SystemParamItem, SystemParamValidationError},
};

use super::declarations::{Declarations, SlotId};
use crate::{
    binding::{AtLeastOne, Binding, Borrowed, Link},
    deferred::DeferredActions,
    element::Behaviors,
    scope::CleanupScope,
};

/// The element whose callback is about to run.
#[derive(Clone, Copy)]
pub struct Callee<'a> {
    pub(super) entity: Option<Entity>,
    pub(super) behaviors: &'a Behaviors,
}

impl<'a> Callee<'a> {
    fn link(self, SlotId(behavior, index): SlotId) -> Option<&'a Link> {
        let link = self.behaviors.by_id(behavior)?.links.get(index)?;
        let own = self.entity?;
        // `Overlap` is sound because of this. The resolver never makes such a link, but users can
        // move a `Behaviors` to another entity.
        link.iter().all(|other| other != own).then_some(link)
    }
}

/// Why an argument could not be fetched.
pub enum FetchError {
    Binding,
    Param(Box<SystemParamValidationError>),
}

impl FetchError {
    #[cold]
    #[inline(never)]
    pub(super) fn param(error: &SystemParamValidationError) -> Self {
        Self::Param(Box::new(error.clone()))
    }
}

/// An argument of a callback that is not a component of its own entity.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of a callback",
    note = "a binding takes a reference, as in `Ancestor<&T>`. The `T` of `Service<&T>` needs `#[behavior(service)]`"
)]
pub trait Argument: 'static {
    /// What it needs that is checked against everything else.
    type Param: SystemParam + 'static;
    /// The queries of its bindings.
    type Bound: SystemParam + 'static;
    type Plan: Copy + Send + Sync + 'static;
    type Item<'a>;

    /// Whether [`Self::fetch`] ever returns an error.
    const CAN_FAIL: bool = true;

    fn declare(declarations: &mut Declarations) -> Self::Plan;

    fn fetch<'a>(
        plan: Self::Plan,
        param: &'a mut SystemParamItem<Self::Param>,
        bound: &'a mut SystemParamItem<Self::Bound>,
        caller: Callee<'a>,
    ) -> Result<Self::Item<'a>, FetchError>;
}

/// Writes an impl of [`Argument`] without repeating its signatures.
macro_rules! argument {
    (
        [$($generics:tt)*] $ty:ty => $item:ty;
        Param = $param:ty, Bound = $bound:ty, Plan = $plan:ty;
        $(CAN_FAIL = $can_fail:expr;)?
        declare |$declarations:pat_param| $declare:expr;
        fetch |$p:pat_param, $params:pat_param, $bounds:pat_param, $caller:pat_param| $fetch:expr
    ) => {
        impl<$($generics)*> Argument for $ty {
            type Param = $param;
            type Bound = $bound;
            type Plan = $plan;
            type Item<'a> = $item;

            $(const CAN_FAIL: bool = $can_fail;)?

            fn declare($declarations: &mut Declarations) -> Self::Plan {
                $declare
            }

            #[inline(always)]
            fn fetch<'a>(
                $p: Self::Plan,
                $params: &'a mut SystemParamItem<Self::Param>,
                $bounds: &'a mut SystemParamItem<Self::Bound>,
                $caller: Callee<'a>,
            ) -> Result<Self::Item<'a>, FetchError> {
                $fetch
            }
        }
    };
}

argument! {
    [] () => ();
    Param = (), Bound = (), Plan = ();
    CAN_FAIL = false;
    declare |_| {};
    fetch |(), _, _, _| Ok(())
}

argument! {
    [A: Argument, Rest: Argument] (A, Rest) => (A::Item<'a>, Rest::Item<'a>);
    Param = (A::Param, Rest::Param), Bound = (A::Bound, Rest::Bound), Plan = (A::Plan, Rest::Plan);
    CAN_FAIL = A::CAN_FAIL || Rest::CAN_FAIL;
    declare |declarations| (A::declare(declarations), Rest::declare(declarations));
    fetch |plan, param, bound, callee| Ok((
        A::fetch(plan.0, &mut param.0, &mut bound.0, callee)?,
        Rest::fetch(plan.1, &mut param.1, &mut bound.1, callee)?,
    ))
}

/// A system parameter that is fetched anew for each call, so that it can be passed by value.
pub struct Fresh<P>(PhantomData<P>);

/// A `Res` that is fetched once for the whole batch.
pub struct Shared<P>(PhantomData<P>);

/// Fails only when an element needs it, and not for a type that has none.
pub(super) type Checked<P> = Result<P, SystemParamValidationError>;

argument! {
    [P: SystemParam + 'static] Fresh<P> => SystemParamItem<'a, 'a, P>;
    Param = ParamSet<'static, 'static, (Checked<P>,)>, Bound = (), Plan = ();
    declare |_| {};
    fetch |(), param, _, _| param.p0().map_err(|error| FetchError::param(&error))
}

argument! {
    [R: Resource] Shared<Res<'static, R>> => Res<'a, R>;
    Param = Res<'static, R>, Bound = (), Plan = ();
    CAN_FAIL = false;
    declare |_| {};
    fetch |(), resource, _, _| Ok(Res::clone(resource))
}

argument! {
    [] CleanupScope<'static> => CleanupScope<'a>;
    Param = Res<'static, DeferredActions>, Bound = (), Plan = (ComponentId, bool);
    declare |declarations| declarations.scope();
    fetch |(behavior, is_for_life), deferred, _, callee| {
        let status = callee.behaviors.by_id(behavior).ok_or(FetchError::Binding)?;
        let cleanups = if is_for_life { &status.life_scope } else { &status.attachment_scope };
        Ok(CleanupScope { cleanups, deferred })
    }
}

type Data<B> = <<B as Binding>::Borrowed as Borrowed>::Data;
type Targets<B> = Query<'static, 'static, (Entity, Data<B>)>;

fn one<'a, B: Binding>(
    link: Option<&Link>,
    targets: &'a mut Query<(Entity, Data<B>)>,
) -> Option<B::Item<'a>> {
    let (entity, data) = targets.get_mut(link?.iter().next()?).ok()?;
    Some(B::bind(entity, B::Borrowed::borrow(data)))
}

fn many<'a, B: Binding>(
    link: Option<&Link>,
    targets: &'a mut Query<(Entity, Data<B>)>,
) -> Vec<B::Item<'a>> {
    let Some(Link::Many(many)) = link else {
        return Vec::new();
    };
    (targets.iter_many_unique_mut(&many.entities).flatten())
        .map(|(entity, data)| B::bind(entity, B::Borrowed::borrow(data)))
        .collect()
}

argument! {
    [B: Binding] B => B::Item<'a>;
    Param = (), Bound = Targets<B>, Plan = SlotId;
    declare |declarations| declarations.bind(B::target, false, true);
    fetch |slot, _, targets, callee| one::<B>(callee.link(slot), targets).ok_or(FetchError::Binding)
}

argument! {
    [B: Binding] Option<B> => Option<B::Item<'a>>;
    Param = (), Bound = Targets<B>, Plan = SlotId;
    declare |declarations| declarations.bind(B::target, false, false);
    fetch |slot, _, targets, callee| Ok(one::<B>(callee.link(slot), targets))
}

argument! {
    [B: Binding] Vec<B> => Vec<B::Item<'a>>;
    Param = (), Bound = Targets<B>, Plan = SlotId;
    declare |declarations| declarations.bind(B::target, true, false);
    fetch |slot, _, targets, callee| Ok(many::<B>(callee.link(slot), targets))
}

argument! {
    [B: Binding] AtLeastOne<B> => AtLeastOne<B::Item<'a>>;
    Param = (), Bound = Targets<B>, Plan = SlotId;
    declare |declarations| declarations.bind(B::target, true, true);
    fetch |slot, _, targets, callee| {
        let all = many::<B>(callee.link(slot), targets);
        if all.is_empty() { Err(FetchError::Binding) } else { Ok(AtLeastOne(all)) }
    }
}

/// Gives an argument that is no system parameter an error at its own type.
pub fn is_system_param<P: SystemParam>() {}

/// Gives a binding that cannot be one an error at its own type.
pub fn is_argument<A: Argument>() {}
