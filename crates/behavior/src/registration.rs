//! Registers a type, from what the `behavior` macro tells about it.

use core::{any::type_name, marker::PhantomData};
use std::sync::{Arc, Mutex};

use bevy_ecs::{prelude::*, query::QueryItem, system::BoxedSystem};
use bevy_lifespan_core::{DestroyEntity, Enableable, internal::flag_writes};
use bevy_reflect::TypePath;

use crate::{
    attach::Reply,
    behavior::{Behavior, Kind, Step},
    behavior_type::{BatchSystem, BehaviorType},
    binding::{BindingKind, Named, Target},
    call::{Argument, CallbackName, Declarations, OwnData, batch_system, stage_system},
    deferred::DeferredActions,
    flags::{BehaviorEnabled, TickLevel, Ticking},
    interests::Interests,
    registry::Registry,
    stage::{self, Stage},
    tracking,
};

/// Collects the callbacks of `T`.
pub struct Registration<'w, T> {
    declarations: Declarations<'w>,
    steps: Vec<(Step, Mutex<BatchSystem>)>,
    stages: Vec<(Stage, BoxedSystem)>,
    behavior: PhantomData<T>,
}

impl<'w, T: Behavior> Registration<'w, T> {
    /// Registers `T` with the callbacks that `describe` adds, unless it is registered already.
    pub fn run(world: &'w mut World, describe: impl FnOnce(&mut Self)) {
        let behavior = world.register_component::<T>();
        if Registry::find(world, behavior).is_some() {
            return;
        }
        if !world.contains_resource::<Registry>() {
            world.init_resource::<DeferredActions>();
            Interests::install(world);
            world.init_resource::<Registry>();
        }
        tracking::require_companions::<T>(world);
        let mut registration = Self {
            declarations: Declarations {
                world,
                behavior,
                slots: Vec::new(),
                step: None,
            },
            steps: Vec::new(),
            stages: Vec::new(),
            behavior: PhantomData,
        };
        describe(&mut registration);
        registration.finish();
    }

    fn finish(self) {
        let Declarations {
            world,
            behavior,
            slots,
            ..
        } = self.declarations;
        let peers = peers_of::<T>(world);
        let bindings = slots.iter().map(|slot| (slot.target, slot.is_many));
        for (target, wants_all) in bindings.chain(peers.map(|peers| (peers, false))) {
            Interests::add(world, target, wants_all);
        }
        for (stage, system) in self.stages {
            stage::add_callback(world, stage, T::OPTIONS, system);
        }
        let own_flag = flag_writes::<BehaviorEnabled<T>>(world);
        let mut registry = world.resource_mut::<Registry>();
        let ty = Arc::new(BehaviorType {
            name: type_name::<T>(),
            component: behavior,
            options: T::OPTIONS,
            index: registry.types.len(),
            slots,
            peers,
            callbacks: self.steps,
            is_enabled: |entity| {
                (entity.get::<BehaviorEnabled<T>>()).is_none_or(Enableable::is_enabled)
            },
            set_tick_level: |entity, level| {
                if let Some(mut ticking) = entity.get_mut::<Ticking<T>>() {
                    ticking.0 = level;
                }
            },
            remove: |entity| _ = entity.remove::<(T, BehaviorEnabled<T>, Ticking<T>)>(),
        });
        registry.types.push(ty.clone());
        registry.own_flags.push(own_flag);
        tracking::track::<T>(world, ty);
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
        let system = stage_system::<N, T, D, A>(stage.tick_level(), plan, callback);
        if stage == Stage::FixedUpdate && T::OPTIONS.skip_fixed_when_marked {
            let gate = IntoSystem::into_system(gate_fixed_steps::<T>);
            self.stages.push((stage, Box::new(gate)));
        }
        self.stages.push((stage, system));
    }
}

/// A system of its own, so that the callback is free to take `&mut DestroyEntity`.
fn gate_fixed_steps<T: Behavior>(mut elements: Query<(&mut Ticking<T>, &DestroyEntity)>) {
    for (mut ticking, flag) in &mut elements {
        match (ticking.0, flag.is_enabled()) {
            (TickLevel::FixedUpdate, true) => ticking.0 = TickLevel::Update,
            (TickLevel::Update, false) => ticking.0 = TickLevel::FixedUpdate,
            _ => {}
        }
    }
}

fn peers_of<T: Behavior>(world: &mut World) -> Option<Target> {
    let kind = match T::OPTIONS.kind {
        Kind::Service => BindingKind::Service,
        Kind::SceneManager => BindingKind::SceneManager,
        Kind::Actor | Kind::Component => return None,
    };
    Some(Target {
        kind,
        component: Some(Named::of::<T>(world)),
        tag: None,
    })
}

/// Picks [`ReflectedFlag`] where `T` has a type path, and [`UnreflectedFlag`] where it has none.
pub struct FlagProbe<T>(pub PhantomData<T>);

/// Has the flag of a reflected behavior saved with it.
pub trait ReflectedFlag<T> {
    /// Registers the flag's type.
    fn register_flag(&self, registration: &mut Registration<T>);
}

impl<T: Behavior + TypePath> ReflectedFlag<T> for FlagProbe<T> {
    fn register_flag(&self, registration: &mut Registration<T>) {
        if let Some(types) = (registration.declarations.world).get_resource::<AppTypeRegistry>() {
            types.write().register::<BehaviorEnabled<T>>();
        }
    }
}

/// What method lookup falls back to.
pub trait UnreflectedFlag<T> {
    /// Does nothing.
    fn register_flag(&self, _: &mut Registration<T>) {}
}

impl<T> UnreflectedFlag<T> for &FlagProbe<T> {}
