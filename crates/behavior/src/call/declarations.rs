use bevy_ecs::{component::ComponentId, prelude::*};

use crate::{
    behavior::Step,
    binding::{Slot, Target},
    timers::Timers,
};

/// A slot of a behavior type.
#[derive(Clone, Copy)]
pub struct SlotId(pub(super) ComponentId, pub(super) usize);

/// Collects the bindings of a type, from the arguments of its callbacks.
pub struct Declarations<'w> {
    pub(crate) world: &'w mut World,
    pub(crate) behavior: ComponentId,
    pub(crate) slots: Vec<Slot>,
    /// `None` for a per-frame callback.
    pub(crate) step: Option<Step>,
}

impl Declarations<'_> {
    /// The type, and whether the callback gets the scope of the element's whole life.
    pub(super) fn scope(&mut self) -> (ComponentId, bool) {
        Timers::install(self.world);
        let is_for_life = matches!(self.step, Some(Step::Loaded | Step::Destroyed));
        (self.behavior, is_for_life)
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
