//! A registered type of behavior, with its Rust type erased.

use std::sync::Mutex;

use bevy_ecs::{component::ComponentId, prelude::*, system::BoxedSystem};

use crate::{
    attach::Reply,
    behavior::{Kind, Options, Step, Tier},
    binding::{Slot, Target},
    flags::TickLevel,
};

/// The entities to call a step for, and how each call went.
#[derive(Default)]
pub(crate) struct Batch {
    pub entities: Vec<Entity>,
    pub replies: Vec<Reply>,
}

pub(crate) type BatchSystem = BoxedSystem<InMut<'static, Batch>>;

pub(crate) struct BehaviorType {
    pub name: &'static str,
    pub component: ComponentId,
    pub options: Options,
    /// How many types were registered before it.
    pub index: usize,
    pub slots: Vec<Slot>,
    /// For a service or a scene manager, what finds the others of its type.
    pub peers: Option<Target>,
    pub callbacks: Vec<(Step, Mutex<BatchSystem>)>,
    pub is_enabled: fn(EntityRef) -> bool,
    pub set_tick_level: fn(&mut EntityWorldMut, TickLevel),
    pub remove: fn(&mut EntityWorldMut),
}

impl BehaviorType {
    pub fn tier(&self) -> Tier {
        match self.options.kind {
            Kind::Service => Tier::Services,
            Kind::SceneManager => Tier::SceneManagers,
            Kind::Actor | Kind::Component => Tier::Entities,
        }
    }

    /// Its place among the types of one depth.
    pub fn rank(&self) -> (Kind, i32, usize) {
        (self.options.kind, self.options.order, self.index)
    }
}
