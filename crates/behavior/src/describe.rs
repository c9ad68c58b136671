//! What the `behavior` macro tells about a type.

use core::marker::PhantomData;
use std::sync::Mutex;

use bevy_ecs::{component::ComponentId, prelude::*, query::QueryItem, system::BoxedSystem};
use bevy_reflect::TypePath;

use crate::{
    attach::Reply,
    behavior::{Behavior, Step},
    binding::{BindingKind, Named, Slot, Target},
    call::{Argument, BatchSystem, CallbackName, OwnData, SlotId, batch_system, stage_system},
    flags::BehaviorEnabled,
    stage::Stage,
};

/// Collects the bindings of a type, from the arguments of its callbacks.
pub struct Declarations<'w> {
    world: &'w mut World,
    pub(crate) behavior: ComponentId,
    pub(crate) slots: Vec<Slot>,
    /// `None` for a per-frame callback.
    step: Option<Step>,
}

impl Declarations<'_> {
    pub(crate) fn is_outside_attachment(&self) -> bool {
        matches!(self.step, Some(Step::Loaded | Step::Destroyed))
    }

    pub(crate) fn bind(
        &mut self,
        target: fn(&mut World) -> Target,
        is_many: bool,
        is_required: bool,
    ) -> SlotId {
        let target = target(self.world);
        let same = |slot: &Slot| slot.target == target && slot.is_many == is_many;
        let index = self.slots.iter().position(same).unwrap_or_else(|| {
            self.slots.push(Slot {
                target,
                is_many,
                is_required: false,
                is_needed_to_load: false,
            });
            self.slots.len() - 1
        });
        self.slots[index].is_required |= is_required;
        self.slots[index].is_needed_to_load |= self.step == Some(Step::Loaded);
        SlotId(self.behavior, index)
    }
}

/// Collects the callbacks of `T`.
pub struct Description<'w, T> {
    pub(crate) declarations: Declarations<'w>,
    pub(crate) steps: Vec<(Step, Mutex<BatchSystem>)>,
    pub(crate) stages: Vec<(Stage, BoxedSystem)>,
    behavior: PhantomData<T>,
}

impl<'w, T: Behavior> Description<'w, T> {
    pub(crate) fn of(world: &'w mut World) -> Self {
        let mut description = Self {
            declarations: Declarations {
                behavior: world.register_component::<T>(),
                world,
                slots: Vec::new(),
                step: None,
            },
            steps: Vec::new(),
            stages: Vec::new(),
            behavior: PhantomData,
        };
        T::describe(&mut description);
        description
    }

    /// Requires a `C` on the behavior's own entity, for the callback that was added last.
    pub fn require<C: Component>(&mut self) {
        let target = |world: &mut World| Target {
            kind: BindingKind::Own,
            component: Some(Named::of::<C>(world)),
            tag: None,
        };
        self.declarations.bind(target, false, true);
    }

    /// Adds a callback that changes state.
    pub fn step<N: CallbackName, D: OwnData, A: Argument>(
        &mut self,
        step: Step,
        callback: impl for<'a, 's> Fn(Mut<'a, T>, QueryItem<'a, 's, D>, A::Item<'a>) -> Reply
        + Send
        + Sync
        + 'static,
    ) {
        self.declarations.step = Some(step);
        let plan = A::declare(&mut self.declarations);
        let mut system = batch_system::<N, T, D, A>(plan, callback);
        system.initialize(self.declarations.world);
        self.steps.push((step, Mutex::new(system)));
    }

    /// Adds a per-frame callback.
    pub fn stage<N: CallbackName, D: OwnData, A: Argument>(
        &mut self,
        stage: Stage,
        callback: impl for<'a, 's> Fn(Mut<'a, T>, QueryItem<'a, 's, D>, A::Item<'a>) -> Reply
        + Send
        + Sync
        + 'static,
    ) {
        self.declarations.step = None;
        let plan = A::declare(&mut self.declarations);
        let system = stage_system::<N, T, D, A>(stage.duty(), plan, callback);
        self.stages.push((stage, system));
    }
}

/// Picks [`ReflectedFlag`] where `T` has a type path, and [`UnreflectedFlag`] where it has none.
pub struct FlagProbe<T>(pub PhantomData<T>);

/// Has the flag of a reflected behavior saved with it.
pub trait ReflectedFlag<T> {
    /// Registers the flag's type.
    fn register_flag(&self, description: &mut Description<T>);
}

impl<T: Behavior + TypePath> ReflectedFlag<T> for FlagProbe<T> {
    fn register_flag(&self, description: &mut Description<T>) {
        if let Some(types) = (description.declarations.world).get_resource::<AppTypeRegistry>() {
            types.write().register::<BehaviorEnabled<T>>();
        }
    }
}

/// What method lookup falls back to.
pub trait UnreflectedFlag<T> {
    /// Does nothing.
    fn register_flag(&self, _: &mut Description<T>) {}
}

impl<T> UnreflectedFlag<T> for &FlagProbe<T> {}
